/* What a trace holds, gathered in one pass and in bounded memory. It borrows from the cursor. */
#pragma once

#include "analysis/summary_threads.h"

enum {
    SUMMARY_MAX_LOSSES = 1000, /* that are listed; all are counted */
    SUMMARY_SLICES = 4096,
};

struct summary_class {
    const struct event_class *class;
    uint64_t events;
    struct thread_fields thread;
};

/* The classes of one name, of which there is at least one with events. */
struct summary_name {
    const char *name;
    uint64_t events;
    const struct summary_class *const *classes;
    size_t class_count;
};

struct summary_process {
    const char *name; /* of its main thread, or else of its first */
    uint64_t events;
    const struct summary_thread *threads; /* the first also gives the host and the ids */
    size_t thread_count;
};

struct summary {
    const struct cursor *cursor;
    uint64_t events, replayed;
    int64_t first, last; /* the first is the greater if no event has a time */

    uint64_t discarded, lost_packets, damage;
    uint64_t loss_count, uncounted_losses; /* spans of loss; those that came with no count */
    bool discarded_is_upper_bound;
    ARRAY(struct notice) losses; /* without their messages */

    /* These are there after summary_finish(), the most events first. */
    ARRAY(struct summary_name) names;
    ARRAY(struct summary_process) processes;

    struct summary_threads threads;
    struct summary_class *classes; /* by their index */
    ARRAY(const struct summary_class *) seen;

    /* Events by time, in slices of 2^slice_shift ns that double when the trace outgrows them. */
    int64_t origin;
    unsigned slice_shift;
    uint64_t slices[SUMMARY_SLICES];
};

int summary_create(struct summary **out, const struct cursor *cursor, struct error *error);
void summary_destroy(struct summary *summary);

/* The events are of one packet, and in order of time. */
int summary_add_events(struct summary *summary, const struct event *events, size_t count,
                       struct error *error);
int summary_add_notice(struct summary *summary, const struct notice *notice, struct error *error);
int summary_finish(struct summary *summary, struct error *error);

static inline bool summary_has_time(const struct summary *summary)
{
    return summary->first <= summary->last;
}

/* Returns the ns from the first event to the last, or 0. */
uint64_t summary_span(const struct summary *summary);

/* Divides the span into `count` equal parts, and gives the events in each. */
void summary_timeline(const struct summary *summary, uint64_t *parts, size_t count);

/* Returns field number `index` of those that any class of the name has, or NULL after the last. */
const char *summary_name_field(const struct summary_name *name, size_t index);
