/* A session's description and figures, as the protocol gives them, in words. */
#pragma once

#include "cli/client.h"

struct phrase {
    char string[128];
};

struct phrase events_text(struct json_object *status); /* 1,234 events */
struct phrase lost_text(struct json_object *status);   /* none lost; at most 5 lost */

/* Fails if the figures show an output that is failing, or that has cost events. */
int check_output(struct json_object *status, const char *session, struct error *error);

/* The session's first lines: its name, state and output. */
void show_session_briefly(struct client *client, struct json_object *session);
/* The rest, but for its channels. */
void show_session_details(struct client *client, struct json_object *session);
void show_channel(struct client *client, struct json_object *channel, bool with_totals);
