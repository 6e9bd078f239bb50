/*
 * Why a trigger took a snapshot, as its env says, and the events that show it. Offer it the
 * snapshot's events, and it keeps copies of those. Free it before their source is closed.
 */
#pragma once

#include "analysis/flow/flow_definition.h"
#include "analysis/thread.h"
#include "ctf/cursor.h"

struct reason_step {
    const char *label, *name;
    uint64_t cycles;
    int64_t time; /* the stage's, once the event is found */
    int64_t vtid;
    struct event *event; /* NULL if it has not been met */
};

/* A zeroed one is none. The strings are the cursor's. */
struct snapshot_reason {
    const char *trigger; /* NULL unless the cursor reads one snapshot, which a trigger took */
    const char *condition, *words;
    const char *rule;             /* or NULL */
    int64_t begin, end;           /* of the violation */
    bool is_short;                /* it lacks a part of the span that it was to cover */
    struct flow_definition *flow; /* or NULL */
    ARRAY(struct reason_step) steps;
    struct thread_reader threads;
};

int snapshot_reason_read(struct snapshot_reason *reason, const struct cursor *cursor,
                         struct error *error);
int snapshot_reason_offer(struct snapshot_reason *reason, const struct event *event,
                          struct error *error);

/* Returns the label of the stage that an unfinished flow did not reach, or NULL. */
const char *snapshot_reason_awaited(const struct snapshot_reason *reason);

/* The time of a step, as a flow's report has it: never before the last, but by `at`. */
int64_t snapshot_reason_time(const struct snapshot_reason *reason, size_t step);
void snapshot_reason_free(struct snapshot_reason *reason);
