/* A session to and from the description of docs/control-protocol.md. */
#pragma once

#include "control/tree.h"
#include "session/session.h"

/* Each ends with NULL, and is in the order of its enumeration. */
extern const char *const session_mode_names[], *const tracked_attribute_names[];

/* Makes a session that is not open yet, and says whether it is to be started. */
int description_read(struct session **out, struct session_host *host,
                     struct json_object *description, const struct owner *owner, bool is_flat,
                     bool *is_active, struct error *error);

/* Adds a channel, with its contexts and rules. */
int description_add_channel(struct session *session, struct json_object *description,
                            struct error *error);

/* The strings are borrowed. */
int description_read_output(struct json_object *tree, struct snapshot_output *output,
                            struct error *error);

/* These add members to an object. */
void describe_settings(struct json_object *tree, const struct session *session);
void describe_output(struct json_object *tree, const struct session *session);
void describe_status(struct json_object *tree, const struct session *session,
                     const struct session_channel *channel);

/* The settings, and what the session has done with them. */
void describe_session(struct json_object *tree, struct session *session);
