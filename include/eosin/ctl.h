/*
 * libeosin-ctl: controls Eosin's recording sessions. docs/control-library.md is its manual.
 *
 * A function that returns `int` gives 0, or -1 after an error. The error, the notes and the result
 * of the latest call are kept in the connection, and their strings are valid until its next call.
 * One thread at a time may use a connection; different connections are independent.
 *
 * Each struct of options begins with its own size. Zero it, set `size`, and then set what differs
 * from the default. A null pointer in its place means all the defaults.
 */
#ifndef EOSIN_CTL_H
#define EOSIN_CTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EOSIN_CTL_API __attribute__((visibility("default")))

/* The connection */

struct eosin_ctl;

struct eosin_ctl_options {
    size_t size;
    const char *group;   /* whose members try root's daemon first; "tracing" by default */
    const char *program; /* the `eosin` that starts a daemon; by default the installed one */
    uint64_t timeout_ms; /* the longest wait for an answer; 0 for no limit */
    bool never_start;    /* fail when no daemon runs */
};

/* Returns NULL only when memory is short. The first call that needs the daemon connects. */
EOSIN_CTL_API struct eosin_ctl *eosin_ctl_new(const struct eosin_ctl_options *options);
EOSIN_CTL_API int eosin_ctl_connect(struct eosin_ctl *ctl);
EOSIN_CTL_API void eosin_ctl_free(struct eosin_ctl *ctl);

/* What the latest call left */

enum eosin_ctl_error {
    EOSIN_CTL_OK = 0,
    EOSIN_CTL_FAILED = 1,   /* the work could not be done, or the trace is incomplete */
    EOSIN_CTL_USAGE = 2,    /* the request makes no sense */
    EOSIN_CTL_NO_DAEMON = 4 /* none runs, and none was started */
};

EOSIN_CTL_API enum eosin_ctl_error eosin_ctl_error_kind(const struct eosin_ctl *ctl);
/* The thing, the cause and the remedy, perhaps on several lines; "" after a success. */
EOSIN_CTL_API const char *eosin_ctl_error_message(const struct eosin_ctl *ctl);
/* Things that the user should know. Returns NULL after the last. */
EOSIN_CTL_API const char *eosin_ctl_note(const struct eosin_ctl *ctl, size_t index);
/* The result, as docs/control-protocol.md describes it; NULL if there is none. */
EOSIN_CTL_API const char *eosin_ctl_result_json(const struct eosin_ctl *ctl);

#ifdef __cplusplus
}
#endif

#endif
