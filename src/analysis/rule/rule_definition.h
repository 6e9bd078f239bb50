/* A rule as the user wrote it. Parsing needs the flows that it may name, but no trace. */
#pragma once

#include "analysis/flow/flow_definition.h"

enum rule_kind {
    RULE_FLOW,       /* trade > 500us */
    RULE_FIGURE,     /* trade.p99 > 200us over 10s */
    RULE_UNFINISHED, /* order unfinished after 10ms */
    RULE_EVENT,      /* md:queue[depth > 1000] */
    RULE_SILENT,     /* ctl:tick silent for 2ms */
};

enum rule_figure {
    RULE_RANK, /* min, max and the percentiles */
    RULE_COUNT,
    RULE_MEAN,
    RULE_STDEV,
};

struct rule_definition {
    char *source; /* what the spans refer to */
    char *name;
    struct span condition_span; /* all that follows the name */
    enum rule_kind kind;

    /* What it is about: one of the flows that it was parsed with, or else events. */
    size_t flow;
    char *event; /* a pattern; NULL for a rule about a flow */
    struct span event_span;
    struct expression *filter; /* or NULL */

    int64_t limit;        /* in ns, or a number of flows */
    bool below, or_equal; /* with neither, a violation is greater than the limit */
    enum rule_figure figure;
    unsigned per_mille; /* of a rank */
    struct span figure_span;
    int64_t window; /* 0 if the whole trace is one */
};

/* It borrows the definitions. */
struct flow_list {
    struct flow_definition **items;
    size_t count, capacity;
};

/* Reads `NAME: CONDITION`. Fails with ERROR_USAGE and carets under the mistake. */
int rule_definition_parse(struct rule_definition **out, const char *source,
                          const struct flow_list *flows, struct error *error);
void rule_definition_free(struct rule_definition *rule);

/* Puts the rule's name before the error's message, and returns -1. */
int rule_definition_blame(const struct rule_definition *rule, struct error *error);

/* `order` is below, at or above 0 as a value is against the limit. */
static inline bool rule_is_broken_by_order(const struct rule_definition *rule, int order)
{
    return order == 0 ? rule->or_equal : (order < 0) == rule->below;
}

static inline bool rule_is_broken_by(const struct rule_definition *rule, int64_t value)
{
    return rule_is_broken_by_order(rule, (value > rule->limit) - (value < rule->limit));
}
