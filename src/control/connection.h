/*
 * The inside of a connection, for the library's own files and the commands. A public function is:
 *
 *     struct json_object *request = ctl_begin(ctl, "rotate", session);
 *     ctl_put_bool(request, "wait", true);
 *     return ctl_send(ctl, request);
 *
 * One that fails by itself fills `ctl->error` after ctl_begin() or ctl_reset(), and returns -1.
 */
#pragma once

#include <eosin/ctl.h>

#include "base/error.h"
#include "base/text.h"
#include "control/tree.h"

struct eosin_ctl {
    struct eosin_ctl_options options; /* it owns the strings */
    struct error options_error;       /* of kind 0 if the options were good */
    int socket;                       /* -1 until connected, and after the connection has broken */
    struct text input;                /* received, and not yet taken */
    struct json_object *pushed;       /* lines that came before an answer, oldest first */

    /* Of the latest call. */
    struct error error; /* of kind 0 after a success */
    bool found_no_daemon;
    struct json_object *result, *notes;
    struct eosin_ctl_notification notification; /* its strings are the result's */
    struct json_object
        *previous; /* the result before, whose strings may be this call's arguments */
};

/* The next request connects again. */
void ctl_disconnect(struct eosin_ctl *ctl);

/* Forgets the latest call. */
void ctl_reset(struct eosin_ctl *ctl);

/* The same, and returns a new request; NULL is fine to fill and send. `session` may be NULL. */
struct json_object *ctl_begin(struct eosin_ctl *ctl, const char *op, const char *session);

/* A further request of the same call. */
struct json_object *ctl_request(const char *op, const char *session);

/* Frees a request that cannot be sent, and returns -1. */
int ctl_abandon(struct json_object *request);

/*
 * Connects if need be, sends and frees the request, and waits for the answer. `ctl->result` is then
 * set, perhaps after an error too, and the answer's notes are added to `ctl->notes`.
 */
int ctl_send(struct eosin_ctl *ctl, struct json_object *request);

/* Sends a request that has no other members, as a call of its own. */
int ctl_simple_call(struct eosin_ctl *ctl, const char *op, const char *session);

void ctl_add_note(struct eosin_ctl *ctl, const char *format, ...) PRINTF_LIKE(2);

/*
 * Takes the next line that the daemon pushed, which is any object without "result" or "error". The
 * caller frees it. Returns 1; or 0 if none came within `timeout_ms` (-1 for no limit) or a signal
 * was handled; or -1, with ECONNRESET as the error's `system_code` if the daemon has hung up.
 * Whoever polls `ctl->socket` calls this until it returns 0, since lines may be waiting here.
 */
int ctl_receive(struct eosin_ctl *ctl, struct json_object **line, int timeout_ms);

/*
 * Copies a caller's options, which may be NULL, shorter or longer, into a struct of this version.
 * Fails if they lack their size or set something unknown to it.
 */
int ctl_copy_options(void *copy, size_t size, const void *given, struct error *error);
