/* A client's request, from its line to its answer. */
#pragma once

#include "base/arena.h"
#include "base/notes.h"
#include "daemon/peer.h"

struct daemon_session;
struct session_outcome;

struct request {
    struct daemon *daemon;
    struct peer *peer; /* NULL once that has gone */
    struct owner owner;
    struct json_object *in;
    struct json_object *result; /* an object, for the handler to fill */
    bool has_result;            /* though it fails */
    struct notes notes;         /* adds to the answer */
    struct json_object *note_list;
    struct arena arena;
    struct error error;
};

/* A handler returns 0, or -1 with the request's error, or this; and then finishes it later. */
enum {
    REQUEST_LATER = 1
};

/* Answers and frees the request. `result` is 0 or -1. */
void request_finish(struct request *request, int result);

/* For a `session_done` whose context is a request. It adds the outcome's path to the result. */
void request_conclude(void *context, const struct session_outcome *outcome);

/* Returns the session that the request names or implies, and names it in the result; or NULL. */
struct daemon_session *request_session(struct request *request);

/* For a peer. */
void request_handle(struct peer *peer, const char *line, size_t length);
void request_refuse(struct peer *peer, const char *reason);

/* The handlers. */
typedef int request_handler(struct request *request);
request_handler handle_create, handle_destroy, handle_start, handle_stop, handle_clear,
    handle_set_session, handle_describe, handle_list, handle_rotate, handle_enable_rotation,
    handle_disable_rotation, handle_snapshot, handle_add_snapshot_output,
    handle_remove_snapshot_output, handle_regenerate;
request_handler handle_enable_channel, handle_disable_channel, handle_enable_event,
    handle_disable_event, handle_add_context, handle_track, handle_untrack;
request_handler handle_programs;
request_handler handle_measure;
