/* `eosin record -p` of a process that the daemon holds: a session and a trigger stand in for it. */
#pragma once

#include "cli/record_requests.h"
#include "cli/recording.h"

struct join {
    struct recording *recording;
    struct source *source; /* the process's buffer, as it was at the start */
    struct eosin_ctl *ctl;
    uint32_t daemon_pid;
    uid_t daemon_uid;
    gid_t daemon_gid;
    int folder; /* of -o, or -1. Its path may be changed by the daemon's user. */
    struct stand_in stand_in;
    bool has_trigger;

    struct json_object *status, *notes; /* the session's latest */
    uint64_t heard;                     /* firings */
    struct error failure;               /* of kind 0 while all is well */
    bool is_cut_short;                  /* the session has gone without a last word */
};

/* Returns 0 once the daemon is recording; else an exit status, having said why, or RECORD_AGAIN. */
int join_begin(struct join *join);

/* As ctl_send(), but never over a new connection: what the old one had made has gone with it. */
int join_ask(struct join *join, struct json_object *request);
int join_ask_of_session(struct join *join, const char *op);

/* Keeps the figures of the latest answer, if it has any. */
void join_keep_status(struct join *join);

/* Says each of a list of notes that is not in `said`, which may be NULL. */
void say_new_notes(struct json_object *notes, struct json_object *said);
