/*
 * Finds how much of each hop was spent behind other flows, and behind which.
 *
 * A thread's time is cut into turns. A turn runs from the thread's last event for one chain to its
 * last event for the next, and is the second chain's. A hop is queued from its start to the end of
 * the last turn before its own. That is worked out as each chain is made, and kept in its annex, so
 * no history is needed however long a flow takes. The rest of the hop goes by the kernel's events.
 */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "analysis/kernel/activity.h"

/* After the first, these are in the order of enum task_state. */
enum why_state {
    WHY_QUEUED,
    WHY_RUNNING,
    WHY_RUNNABLE,
    WHY_BLOCKED,
    WHY_FAULT,
    WHY_INTERRUPT,
    WHY_UNKNOWN,
    WHY_STATES
};

struct why_part {
    size_t stage; /* that the hop leads to */
    enum why_state state;
    uint32_t faults; /* of `fault`; or of `running`, if the trace does not time them */
    int64_t duration;
    struct culprit culprit;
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
    struct turn *ahead; /* the turn that took the most of it; NULL if none of it was queued */
    int64_t queued, held;
    uint8_t grade;
    bool has_account;
    struct task_account account[]; /* of the time that was not queued */
};

/* Start with the first three members. Free it just before the matcher. */
struct queueing {
    struct flow_matcher *matcher;
    uint64_t most_threads;
    const struct flow_definition *definition;

    struct activity activity; /* offer it every item before the matcher */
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

/* Of the hop that ends the chain. NULL if all of it is unknown, for lack of kernel events. */
static inline const struct hop_wait *hop_wait_of(const struct chain *chain)
{
    return chain->annex;
}

/* Splits the hop that ends the chain. The parts add up to it. */
void hop_split(const struct chain *chain, int64_t parts[WHY_STATES]);

/* Fills in the faults and the culprit of a part of that hop. */
void hop_explain(const struct chain *chain, struct why_part *part);
