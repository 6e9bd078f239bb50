/*
 * Matches events against a flow's stages, and hands each complete chain to an observer. It takes
 * events as they come, of classes that it need not have heard of, so it serves a live source as
 * well as a finished trace. Its memory is bounded by `max_open`, and its time for an event is
 * constant.
 *
 * It is for one thread at a time. It keeps copies of events: free it before their source is closed.
 */
#pragma once

#include "analysis/flow/chain.h"
#include "analysis/flow/flow_definition.h"

enum {
    FLOW_DEFAULT_SKEW = 1000,
    FLOW_DEFAULT_MAX_OPEN = 1 << 18
};

struct flow_limits {
    int64_t skew;      /* in ns; with 0, no event waits */
    uint64_t max_open; /* at least 1 */
};

struct stage_counts {
    uint64_t reached;
    uint64_t stopped; /* so far: it falls again when a chain is continued */
    uint64_t unmatched;
    uint64_t skewed;
    uint64_t forgotten; /* chains that ended here, and were dropped to keep within `max_open` */
    uint64_t unmatched_after_forgetting; /* since the stage before first forgot one */
    uint64_t impatient; /* of `unmatched`, those that had no room to wait out the skew */
};

/*
 * The first two return 0 or -1. They may keep the chain with chain_hold(), and let go with
 * flow_matcher_release(). Only `completed` is needed.
 */
struct flow_observer {
    int (*completed)(void *context, struct chain *chain, struct error *error);
    /* Sees every new chain, at whatever stage, and may set its annex. It comes before `completed`.
     */
    int (*reached)(void *context, struct chain *chain, size_t stage, struct error *error);
    /* A chain with an annex has gone. This is not called for those that go with the matcher. */
    void (*drop_annex)(void *context, void *annex);
    void *context;
};

struct flow_matcher;

/* It borrows the definition. */
int flow_matcher_create(struct flow_matcher **out, const struct flow_definition *definition,
                        struct flow_limits limits, struct flow_observer observer,
                        struct error *error);

/* It frees the chains that an observer still holds, too. */
void flow_matcher_free(struct flow_matcher *matcher);

/* Events come in time order. */
int flow_matcher_offer(struct flow_matcher *matcher, const struct event *event,
                       struct error *error);

/* Promises that no event earlier than `time` will come. INT64_MAX says that none will at all. */
void flow_matcher_advance(struct flow_matcher *matcher, int64_t time);

/* An event that is waiting out the skew is in no count until time has advanced past its wait. */
const struct stage_counts *flow_matcher_counts(const struct flow_matcher *matcher, size_t stage);

/* Gives the time of a stage's event. `at` has no reference if the stage has no such field. */
int flow_read_time(struct field_reader *at, const struct event *event, int64_t *time,
                   struct error *error);

void flow_matcher_release(struct flow_matcher *matcher, struct chain *chain);
