/*
 * Drains the programs of one runtime folder into any number of sessions.
 *
 * Its owner calls collector_pass() again and again from one thread, and in between sleeps for as
 * long as that says, or until collector_fd() is readable. A pass waits for no program.
 */
#pragma once

#include "collector/merge.h"
#include "collector/runtime.h"
#include "collector/session.h"
#include "collector/watch.h"

struct collector {
    struct runtime *runtime; /* borrowed, as the notes are */
    const struct notes *notes;
    uint32_t pool_size; /* for each process; 0 leaves it to them */
    ARRAY(struct session *) sessions;
    struct selection selection; /* of all the sessions */

    struct watch watch;
    ARRAY(struct source *) sources;
    ARRAY(struct file_name) passed_over; /* files that are not to be looked at again */
    struct kinds kinds;
    struct clock_map clocks;
    struct merge merge;

    uint64_t began, last_pass, last_commit, last_rounds; /* CLOCK_MONOTONIC */
    bool has_started; /* the processes that were there at the start have been taken on */
    bool stopping;

    /* For a summary. */
    uint64_t processes, untraced;
    bool met_too_large, met_no_space;
    struct error refusal; /* why the latest process could not be held, if `untraced` */
};

int collector_create(struct collector **out, struct runtime *runtime, uint32_t pool_size,
                     const struct notes *notes, struct error *error);

/* Frees the sessions too. */
void collector_free(struct collector *collector);

/* Adds a session, which gets no event until it has a sink and collector_start() is called. */
int collector_add_session(struct collector *collector, const struct session_config *config,
                          struct session **out, struct error *error);
int collector_start(struct collector *collector, struct error *error);

/* Returns the nanoseconds until the next pass is due, or -1 if memory ran short. */
int64_t collector_pass(struct collector *collector, struct error *error);

/* May be -1, which poll() ignores. */
static inline int collector_fd(const struct collector *collector)
{
    return collector->watch.notifier;
}

/* Shuts every gate, drains what the programs have published, and ends the traces. */
int collector_stop(struct collector *collector, struct error *error);
