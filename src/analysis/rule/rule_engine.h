/*
 * Judges a source's items by a set of rules as they come, and tells an observer of each violation.
 * Classes may appear at any time. Time is the source's own: however often it is advanced, each rule
 * has the same violations in the same order. Each flow is matched once, whatever rules use it, and
 * memory is bounded by `max_open`.
 *
 * It is for one thread at a time. It keeps copies of events: free it before their source is closed.
 */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "analysis/rule/rule_set.h"

struct violation {
    size_t rule;        /* its index in the set */
    int64_t begin, end; /* of the flow, the window, the time allowed, the event or the gap */
    double value;       /* the flow's duration, the window's figure or the gap's length; else 0 */
    uint64_t flows;     /* in a window */
    /*
     * The `length` events that show it: the flow; a window's slowest flow, or its fastest for a
     * rule with <; an unfinished flow, as far as it got; the event; or those around the gap.
     */
    struct chain *chain;
    size_t length;
    bool uncertain; /* it is about missing events, and events were lost meanwhile */
    bool cut_short; /* the window or the gap was still open at `end` */
};

/*
 * Each violation goes once to each function that is not NULL. They return 0 or -1, and may keep the
 * chain with chain_hold() and let go with rule_engine_release().
 */
struct rule_observer {
    /* At the first moment that nothing can undo it, when a gap or a window may still be open. */
    int (*certain)(void *context, const struct violation *violation, struct error *error);
    /* Once its whole extent is known, which for other violations is that same moment. */
    int (*concluded)(void *context, const struct violation *violation, struct error *error);
    void *context;
};

struct rule_counts {
    uint64_t judged;     /* flows, windows, first-stage events, events or gaps */
    uint64_t violations; /* concluded ones */
    uint64_t uncertain;  /* of those */
    uint64_t undecided;  /* first-stage events whose deadlines the source ended before */
    uint64_t unwatched;  /* first-stage events that came while `max_open` others were unfinished */
    uint64_t forgotten;  /* chains dropped for `max_open`, where that may have lost flows */
    uint64_t missed;     /* the most of those that an event can since have looked for in vain */
};

struct rule_engine;

/* It borrows the set, which is resolved. */
int rule_engine_create(struct rule_engine **out, const struct rule_set *set,
                       struct flow_limits limits, struct rule_observer observer,
                       struct error *error);

/* It frees the chains that an observer still holds, too. */
void rule_engine_free(struct rule_engine *engine);

/* Items come in a cursor's order. An event from the past is judged as of the present. */
int rule_engine_offer(struct rule_engine *engine, const struct item *item, struct error *error);

/* For a source that left out earlier events: windows count from `time`. Only before any event. */
void rule_engine_begin(struct rule_engine *engine, int64_t time);

/* Says that the source has lasted until `time`, and that no earlier event or loss will come. */
int rule_engine_advance(struct rule_engine *engine, int64_t time, struct error *error);

/* The source ends at its last event, or where it was advanced to. Call it once, last. */
int rule_engine_finish(struct rule_engine *engine, struct error *error);

struct rule_counts rule_engine_counts(const struct rule_engine *engine, size_t rule);

void rule_engine_release(struct rule_engine *engine, size_t rule, struct chain *chain);
