/* The options of `record -p` as requests to the daemon, and its answers as record's own data. */
#pragma once

#include <limits.h>

#include "cli/record_summary.h"
#include "control/connection.h"

/* What stands for the recording in the daemon. Its session and its trigger have the same name. */
struct stand_in {
    const struct record_options *options;
    char name[64];
    char folder[PATH_MAX]; /* absolute */
    uint32_t vpid;
};

/* These return requests for ctl_send(). What they make lasts as long as the connection. */
struct json_object *stand_in_session(const struct stand_in *stand_in, struct eosin_ctl *ctl);
struct json_object *stand_in_trigger(const struct stand_in *stand_in, struct eosin_ctl *ctl);

/* Adds a session's figures. The names of losses are borrowed from them. */
void stand_in_read_status(struct json_object *status, struct record_result *result);

/* Takes a trigger's counts and failure from its description. */
void stand_in_read_trigger(struct json_object *trigger, struct record_flight *flight);

/* Each member's name has `prefix`. The path is left to the caller. */
struct snapshot_result stand_in_read_snapshot(struct json_object *tree, const char *prefix);

/* Returns a firing for record's own actions, without its snapshot; NULL if memory is short. */
struct firing *stand_in_read_firing(struct json_object *notification,
                                    const struct rule_set *conditions);
