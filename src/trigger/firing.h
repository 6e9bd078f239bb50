/*
 * One occasion on which a trigger's condition held, with all that its actions need to know. It is
 * made on a watcher's thread or the collector's, and then belongs to the collector's.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/text.h"
#include "output/mailbox.h"

struct firing_event {
    char *name;
    uint64_t time; /* CLOCK_MONOTONIC */
    int64_t vtid;
};

struct firing {
    struct job job;
    const char *name; /* the trigger's */
    uint64_t number;  /* among the trigger's firings, from 1 */

    const struct rule_definition *rule; /* or NULL */
    const struct flow_definition *flow; /* or NULL */
    struct text condition, reason;      /* one line each */
    int64_t begin, end;                 /* ns from 1970 */
    int64_t clock_offset;               /* take it from those two to get CLOCK_MONOTONIC */
    double value;                       /* a duration in ns, a count or a size; else NaN */
    ARRAY(struct firing_event) events;  /* that show it */
    struct text details;                /* further members of its JSON object */
    char *snapshot;                     /* the path of the latest that it has taken, or NULL */
    uint64_t snapshot_events, snapshot_bytes, snapshot_lost, snapshot_replayed;
    bool snapshot_lost_is_exact, snapshot_is_short;
    char *chunk; /* the path of the one that a rotation has completed, or NULL */

    /* The rest is for src/trigger. */
    struct trigger *trigger;
    uint32_t due; /* a bit for each action that is yet to be done; the lowest is under way */
    size_t size;
    uint64_t mark;         /* the latest of the trigger's that came before it */
    struct flight *flight; /* while that has yet to write its snapshot */
    bool has_acted;        /* one of its actions has ended */
    struct firing *older, *newer;
};

/* For the present moment, with no value. Returns NULL if memory is short. */
struct firing *firing_create(void);
void firing_free(struct firing *firing);

struct snapshot_result;
void firing_take_snapshot_figures(struct firing *firing, const struct snapshot_result *result);

/* These add a member to its details. */
void firing_add_string(struct firing *firing, const char *key, const char *string);
void firing_add_number(struct firing *firing, const char *key, uint64_t number);

/* Adds one JSON object, with no newline. Only for a firing that a trigger has taken. */
void firing_json(struct text *out, const struct firing *firing, bool has_details);
