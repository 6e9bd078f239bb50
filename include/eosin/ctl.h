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
/* Parts of the result; NULL or 0 where it has none. */
EOSIN_CTL_API const char *eosin_ctl_result_session(const struct eosin_ctl *ctl);
EOSIN_CTL_API const char *eosin_ctl_result_path(const struct eosin_ctl *ctl);
EOSIN_CTL_API uint64_t eosin_ctl_result_events(const struct eosin_ctl *ctl);
EOSIN_CTL_API uint64_t eosin_ctl_result_lost(const struct eosin_ctl *ctl);
EOSIN_CTL_API bool eosin_ctl_result_lost_is_exact(const struct eosin_ctl *ctl);

/* The daemon */

EOSIN_CTL_API int eosin_ctl_describe_daemon(struct eosin_ctl *ctl);
/* Returns once every trace is written. It starts no daemon. */
EOSIN_CTL_API int eosin_ctl_stop_daemon(struct eosin_ctl *ctl);
EOSIN_CTL_API int eosin_ctl_list_sessions(struct eosin_ctl *ctl);
EOSIN_CTL_API int eosin_ctl_list_programs(struct eosin_ctl *ctl);

/* Sessions. A null `session` is the user's current one. A folder may be relative, or file://. */

enum eosin_ctl_mode {
    EOSIN_CTL_LOCAL,
    EOSIN_CTL_SNAPSHOT,
    EOSIN_CTL_LIVE
};

enum eosin_ctl_format {
    EOSIN_CTL_CTF1,
    EOSIN_CTL_CTF2
};

struct eosin_ctl_session {
    size_t size;
    const char *name;   /* auto-DATE-TIME by default */
    const char *output; /* eosin-traces/NAME-DATE-TIME in the home folder by default */
    const char *shm_path;
    const char *live_listen;  /* HOST:PORT */
    const char *const *flows; /* ends with NULL */
    const char *const *rules; /* ends with NULL */
    uint64_t live_timer_us;
    enum eosin_ctl_mode mode;
    enum eosin_ctl_format format;
    bool no_output;
    bool replace;      /* destroy a session of that name first */
    bool transient;    /* destroy it when this connection ends */
    bool keep_current; /* do not make it the user's current session */
};

enum eosin_ctl_wait {
    EOSIN_CTL_WAIT, /* until the trace is written */
    EOSIN_CTL_NO_WAIT
};

EOSIN_CTL_API int eosin_ctl_create(struct eosin_ctl *ctl, const struct eosin_ctl_session *options);
EOSIN_CTL_API int eosin_ctl_start(struct eosin_ctl *ctl, const char *session);
EOSIN_CTL_API int eosin_ctl_stop(struct eosin_ctl *ctl, const char *session,
                                 enum eosin_ctl_wait wait);
EOSIN_CTL_API int eosin_ctl_destroy(struct eosin_ctl *ctl, const char *session,
                                    enum eosin_ctl_wait wait);
EOSIN_CTL_API int eosin_ctl_clear(struct eosin_ctl *ctl, const char *session);
EOSIN_CTL_API int eosin_ctl_set_session(struct eosin_ctl *ctl, const char *session);
EOSIN_CTL_API int eosin_ctl_describe(struct eosin_ctl *ctl, const char *session);

/* What a session records. A null `channel` is the default one. */

/* This version records only the first. */
enum eosin_ctl_domain {
    EOSIN_CTL_USER,
    EOSIN_CTL_KERNEL,
    EOSIN_CTL_JUL,
    EOSIN_CTL_LOG4J2,
    EOSIN_CTL_PYTHON
};

#define EOSIN_CTL_FOR_EVER (-1)

struct eosin_ctl_channel {
    size_t size;
    const char *name;
    int64_t blocking_timeout_us; /* 0 never waits; or EOSIN_CTL_FOR_EVER */
    uint64_t subbuf_size, num_subbuf;
    uint64_t tracefile_size, tracefile_count;
    uint64_t switch_timer_us;
    enum eosin_ctl_domain domain;
    bool overwrite;
};

enum eosin_ctl_levels {
    EOSIN_CTL_ANY_LEVEL,
    EOSIN_CTL_AT_LEAST, /* as severe as `level`, or more */
    EOSIN_CTL_EXACTLY
};

struct eosin_ctl_event {
    size_t size;
    const char *pattern; /* "*" by default */
    const char *channel;
    const char *filter;
    const char *const *exclusions; /* ends with NULL */
    enum eosin_ctl_domain domain;
    enum eosin_ctl_levels levels;
    int level; /* from 0 (EMERG) to 14 (DEBUG) */
};

enum eosin_ctl_attribute {
    EOSIN_CTL_VPID,
    EOSIN_CTL_VUID,
    EOSIN_CTL_VGID
};

EOSIN_CTL_API int eosin_ctl_enable_channel(struct eosin_ctl *ctl, const char *session,
                                           const struct eosin_ctl_channel *options);
EOSIN_CTL_API int eosin_ctl_disable_channel(struct eosin_ctl *ctl, const char *session,
                                            enum eosin_ctl_domain domain, const char *channel);
EOSIN_CTL_API int eosin_ctl_enable_event(struct eosin_ctl *ctl, const char *session,
                                         const struct eosin_ctl_event *options);
/* A null `pattern` disables all the channel's events. */
EOSIN_CTL_API int eosin_ctl_disable_event(struct eosin_ctl *ctl, const char *session,
                                          enum eosin_ctl_domain domain, const char *channel,
                                          const char *pattern);
/* Here a null `channel` is every channel. */
EOSIN_CTL_API int eosin_ctl_add_context(struct eosin_ctl *ctl, const char *session,
                                        enum eosin_ctl_domain domain, const char *channel,
                                        const char *context);
/* Null `values` are all that there can be. */
EOSIN_CTL_API int eosin_ctl_track(struct eosin_ctl *ctl, const char *session,
                                  enum eosin_ctl_domain domain, enum eosin_ctl_attribute attribute,
                                  const uint32_t *values, size_t count);
EOSIN_CTL_API int eosin_ctl_untrack(struct eosin_ctl *ctl, const char *session,
                                    enum eosin_ctl_domain domain,
                                    enum eosin_ctl_attribute attribute, const uint32_t *values,
                                    size_t count);

/* A session's output */

struct eosin_ctl_snapshot_output {
    size_t size;
    const char *name, *path;
    uint64_t max_size;
};

enum eosin_ctl_part {
    EOSIN_CTL_METADATA,
    EOSIN_CTL_STATEDUMP
};

EOSIN_CTL_API int eosin_ctl_rotate(struct eosin_ctl *ctl, const char *session,
                                   enum eosin_ctl_wait wait);
/* A 0 leaves that schedule as it is. */
EOSIN_CTL_API int eosin_ctl_enable_rotation(struct eosin_ctl *ctl, const char *session,
                                            uint64_t timer_us, uint64_t size);
EOSIN_CTL_API int eosin_ctl_disable_rotation(struct eosin_ctl *ctl, const char *session, bool timer,
                                             bool size);
/* What `options` sets takes the place of the session's snapshot output, this once. */
EOSIN_CTL_API int eosin_ctl_snapshot(struct eosin_ctl *ctl, const char *session,
                                     const struct eosin_ctl_snapshot_output *options);
EOSIN_CTL_API int eosin_ctl_add_snapshot_output(struct eosin_ctl *ctl, const char *session,
                                                const struct eosin_ctl_snapshot_output *options);
EOSIN_CTL_API int eosin_ctl_remove_snapshot_output(struct eosin_ctl *ctl, const char *session);
EOSIN_CTL_API int eosin_ctl_regenerate(struct eosin_ctl *ctl, const char *session,
                                       enum eosin_ctl_part part);

/* Saved sessions */

struct eosin_ctl_save_options {
    size_t size;
    const char *folder; /* .eosin/sessions in the home folder by default */
    bool overwrite;
};

struct eosin_ctl_load_options {
    size_t size;
    const char *path;    /* a file or a folder; by default the usual folders */
    const char *session; /* by default all that are found */
    const char *new_name, *new_output;
    bool replace;
};

EOSIN_CTL_API int eosin_ctl_save(struct eosin_ctl *ctl, const char *session,
                                 const struct eosin_ctl_save_options *options);
EOSIN_CTL_API int eosin_ctl_load(struct eosin_ctl *ctl,
                                 const struct eosin_ctl_load_options *options);

#ifdef __cplusplus
}
#endif

#include <eosin/ctl_triggers.h>

#endif
