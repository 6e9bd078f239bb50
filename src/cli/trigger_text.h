/* A trigger's description and counts, as the protocol gives them, in words. */
#pragma once

#include "cli/client.h"

void show_trigger_settings(struct client *client, struct json_object *trigger);
void show_trigger_counts(struct client *client, struct json_object *trigger);

/* Reads --owner-uid into `uid`, and points `owner` at that; or leaves both as they are. */
int read_trigger_owner(struct client *client, uint32_t *uid, const uint32_t **owner);
