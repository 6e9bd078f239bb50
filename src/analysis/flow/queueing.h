/*
 * Finds how much of each hop was spent behind other flows, and behind which.
 *
 * A thread's time is cut into turns. A turn runs from the thread's last event for one chain to its
 * last event for the next, and is the second chain's. A hop is queued from its start to the end of
 * the last turn before its own. That is worked out as each chain is made, and kept in its annex, so
 * no history is needed however long a flow takes.
 */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "analysis/thread.h"

enum why_state {
    WHY_QUEUED,
    WHY_UNKNOWN,
    WHY_STATES
};

struct why_part {
    size_t stage; /* that the hop leads to */
    enum why_state state;
    int64_t duration;
};

/* It describes the flow as far as it had come by the turn's end. A copy of that event follows it.
 */
struct turn {
    struct turn *origin; /* if `cause` is queued: the flow at the head of that queue */
    /*
     * The flow before, if most of this turn passed before its first event while that flow might
     * still have gone on in this thread. No event tells which of the two took that time.
     */
    struct turn *rival;
    int64_t start, end;
    int64_t flow_begin;
    size_t stage;
    struct why_part cause; /* the longest part of its hops; its stage is 0 if it has none */
    uint32_t holders;
    uint8_t grade;
};

static inline struct event *turn_event(const struct turn *turn)
{
    return (struct event *)(turn + 1);
}

struct hop_wait {
    struct turn *ahead; /* the turn that took the most of it */
    int64_t queued, held;
    uint8_t grade;
};

/* Start with the first two members. Free it just before the matcher. */
struct queueing {
    struct flow_matcher *matcher;
    uint64_t most_threads;

    struct thread_reader reader;
    struct key key;
    struct key_table threads;
    struct pool turns, waits;
    uint64_t staying_stages; /* a bit for each that a chain has left within its thread's turn */
};

/* Give it every chain as it is made. False when memory is short. */
bool queueing_add(struct queueing *queueing, struct chain *chain, size_t stage);
void queueing_drop_annex(struct queueing *queueing, void *annex);
void queueing_free(struct queueing *queueing);

/* Of the hop that ends the chain. NULL if none of it was queued. */
static inline const struct hop_wait *hop_wait_of(const struct chain *chain)
{
    return chain->annex;
}

/* Splits the hop that ends the chain. The parts add up to it. */
void hop_split(const struct chain *chain, int64_t parts[WHY_STATES]);
