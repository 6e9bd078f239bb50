/*
 * One flow's analysis: a matcher, and the figures, groups and slowest flows of what it completes.
 * Offer it a source's items in order, and ask for the results at the end or at any time before.
 *
 * It is for one thread at a time. It keeps copies of events: free it before their source is closed.
 */
#pragma once

#include "analysis/flow/causes.h"
#include "analysis/flow/flow_groups.h"
#include "analysis/flow/flow_matcher.h"
#include "analysis/snapshot_reason.h"
#include "analysis/timeline.h"

/* Sees a complete flow, and how many chains have begun so far. False when memory is short. */
typedef bool flow_taker(void *context, const struct chain *complete, uint64_t started);

struct flow_options {
    struct flow_limits limits;
    uint64_t top;         /* how many of the slowest flows to keep */
    const char *group_by; /* or NULL */
    bool why;             /* hops are split into their causes */
    bool timeline;
    flow_taker *take; /* or NULL */
    void *context;
    /* Or NULL. With `why`, the chain of these steps is kept, if they are this flow's. */
    const struct snapshot_reason *reason;
};

struct slow_flow {
    struct chain *chain;
    int64_t begin, duration;
    uint64_t number; /* in the order of completion */
    bool uncertain;
    size_t last_stage; /* the flow's last, unless it is an unfinished offender */
};

struct flow_results {
    const struct flow_definition *definition;
    struct flow_limits limits;
    struct stage_counts *stages;
    uint64_t uncertain, skewed;
    bool has_kernel_events; /* with `why` */
    uint64_t losses;        /* spans in which some stream lost events */
    struct flow_figures figures;
    struct flow_groups groups;
    ARRAY(struct slow_flow) slowest; /* slowest first */
    struct slow_flow offender; /* of the options' `reason`; its chain is NULL if there is none */
    struct causes causes;      /* with `why` */
    struct timeline timeline;  /* if asked for: the totals, by when the flows began */
};

struct flow;

int flow_create(struct flow **out, const char *definition, const struct flow_options *options,
                struct error *error);
void flow_free(struct flow *flow);

/* Fails if the flow names an event or field that none of these classes has. */
int flow_check_names(const struct flow *flow, const struct class_list *classes,
                     struct error *error);

int flow_offer(struct flow *flow, const struct item *item, struct error *error);

/* As flow_matcher_advance(). Call it with INT64_MAX at the end. */
void flow_advance(struct flow *flow, int64_t time);

/* They are valid until the flow is next used. */
const struct flow_results *flow_results(struct flow *flow);

/* Returns the part of the flow's chain that ends at the stage. */
const struct chain *slow_flow_stage(const struct slow_flow *slow, size_t stage);
