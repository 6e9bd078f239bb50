/*
 * libeosin-ctl's triggers and notifications. Include <eosin/ctl.h>, whose conventions hold here.
 * docs/triggers.md is their manual.
 */
#ifndef EOSIN_CTL_TRIGGERS_H
#define EOSIN_CTL_TRIGGERS_H

#include <eosin/ctl.h>

#ifdef __cplusplus
extern "C" {
#endif

enum eosin_ctl_condition {
    EOSIN_CTL_EVENT_MATCHES, /* `event` and `captures` */
    EOSIN_CTL_RULE_BROKEN,   /* `flows` and `rules` */
    /* The rest are about `session`. */
    EOSIN_CTL_CONSUMED_SIZE,     /* `threshold_size` */
    EOSIN_CTL_BUFFER_USAGE_HIGH, /* `channel`, and either threshold */
    EOSIN_CTL_BUFFER_USAGE_LOW,
    EOSIN_CTL_ROTATION_ONGOING,
    EOSIN_CTL_ROTATION_COMPLETED
};

enum eosin_ctl_action_type {
    EOSIN_CTL_NOTIFY,
    EOSIN_CTL_RUN,        /* `command`, with /bin/sh in the caller's present folder */
    EOSIN_CTL_PRINT_JSON, /* to the file `path`, or else the daemon's standard output */
    /* The rest are done to `session`. */
    EOSIN_CTL_START_SESSION,
    EOSIN_CTL_STOP_SESSION,
    EOSIN_CTL_ROTATE_SESSION,
    EOSIN_CTL_SNAPSHOT_SESSION /* `path`, `name` and `max_size` override its snapshot output */
};

struct eosin_ctl_action {
    size_t size;
    const char *session; /* by default the one that is current when the trigger is added */
    const char *command, *path, *name;
    uint64_t max_size;
    uint64_t every, once_after; /* firings; set at most one */
    enum eosin_ctl_action_type type;
};

/* For `before_ns` and `after_ns`, where 0 is the default. */
#define EOSIN_CTL_NO_TIME (-1)

struct eosin_ctl_trigger {
    size_t size;
    const char *name; /* T0, T1 and so on by default */

    /* Each list ends with NULL. */
    const struct eosin_ctl_event *event; /* its channel is not used */
    const char *const *captures;
    const char *const *flows;
    const char *const *rules; /* each `CONDITION` or `NAME: CONDITION` */
    const char *session;
    const char *channel; /* by default the session's fullest */
    uint64_t threshold_size;
    double threshold_ratio; /* from 0 to 1; it is used unless it is 0 */

    /* In order. With none it takes a snapshot of the current session. */
    const struct eosin_ctl_action *const *actions;

    int64_t before_ns, after_ns, cooldown_ns;
    uint64_t snapshot_space;
    const uint32_t *owner_uid; /* for root, to add it as another user */
    uint32_t pid;              /* the only process that it watches; 0 for all */
    enum eosin_ctl_condition condition;
    bool worst_so_far;
    bool blocking;  /* programs wait, rather than have events go unchecked */
    bool transient; /* remove it when this connection ends */
};

EOSIN_CTL_API int eosin_ctl_add_trigger(struct eosin_ctl *ctl,
                                        const struct eosin_ctl_trigger *options);
EOSIN_CTL_API int eosin_ctl_list_triggers(struct eosin_ctl *ctl);
/* Returns once it has acted on the events so far. `owner_uid` is NULL for the caller's own. */
EOSIN_CTL_API int eosin_ctl_remove_trigger(struct eosin_ctl *ctl, const char *name,
                                           const uint32_t *owner_uid);

/* After one of those three: a trigger's name, or NULL after the last; and its count of that name.
 */
EOSIN_CTL_API const char *eosin_ctl_result_trigger(const struct eosin_ctl *ctl, size_t index);
EOSIN_CTL_API uint64_t eosin_ctl_result_trigger_count(const struct eosin_ctl *ctl, size_t index,
                                                      const char *count);

/* Notifications. A null `trigger` is all of the user's, and for root everyone's. */

EOSIN_CTL_API int eosin_ctl_subscribe(struct eosin_ctl *ctl, const char *trigger);
EOSIN_CTL_API int eosin_ctl_unsubscribe(struct eosin_ctl *ctl, const char *trigger);

/*
 * To poll for reading; -1 without a connection. Before each poll, call eosin_ctl_receive() with a
 * timeout of 0 until it returns 0, since the library may hold notifications that it has read.
 */
EOSIN_CTL_API int eosin_ctl_notification_fd(const struct eosin_ctl *ctl);

/* It and its strings are the connection's, and are valid until its next call. */
struct eosin_ctl_notification {
    /* How many were dropped at this point, for not being read. If not 0, the rest is empty. */
    uint64_t missed;
    const char *trigger, *reason;
    const char *json;             /* all of it, as docs/triggers.md describes */
    const char *snapshot, *chunk; /* paths, or NULL */
    uint64_t number;              /* among the trigger's firings, from 1 */
    int64_t begin_ns, end_ns;     /* from 1970 */
    double value;                 /* a duration in ns, a count or a size; else NaN */
    size_t capture_count;
    uint32_t owner_uid;
};

/*
 * Returns 1 with the next notification; 0 if none came within `timeout_ms` (-1 for no limit) or a
 * signal was handled; or -1, as when the daemon has ended, and then the subscriptions are gone.
 */
EOSIN_CTL_API int eosin_ctl_receive(struct eosin_ctl *ctl, int timeout_ms,
                                    const struct eosin_ctl_notification **notification);

enum eosin_ctl_value_type {
    EOSIN_CTL_UNAVAILABLE,
    EOSIN_CTL_INTEGER,
    EOSIN_CTL_REAL,
    EOSIN_CTL_STRING,
    EOSIN_CTL_ARRAY
};

struct eosin_ctl_value {
    enum eosin_ctl_value_type type;
    int64_t integer; /* cast it to uint64_t for a field of that type */
    double real;
    const char *string;
    size_t count; /* of an array */
};

/* Of the latest notification, in the order of the trigger's `captures`. */
EOSIN_CTL_API struct eosin_ctl_value eosin_ctl_capture(const struct eosin_ctl *ctl, size_t index);
EOSIN_CTL_API struct eosin_ctl_value eosin_ctl_capture_element(const struct eosin_ctl *ctl,
                                                               size_t index, size_t element);

#ifdef __cplusplus
}
#endif

#endif
