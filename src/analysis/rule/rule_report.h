/*
 * A whole source's verdicts: a rule engine, with the counts and the worst violations of each rule.
 * It is for one thread at a time. It keeps copies of events: free it before their source is closed.
 */
#pragma once

#include "analysis/rule/rule_engine.h"

enum rule_verdict {
    RULE_KEPT,
    RULE_BROKEN,
    RULE_UNTESTED, /* it had nothing to judge */
    RULE_VERDICTS
};

struct rule_example {
    struct violation violation;
    double badness;
    uint64_t number; /* in the order of conclusion */
};

struct rule_result {
    const struct rule_definition *rule;
    const struct flow_definition *flow; /* or NULL */
    struct rule_origin origin;
    enum rule_verdict verdict;
    struct rule_counts counts;
    /* Certain ones first; then the furthest beyond the limit, and the earliest. */
    ARRAY(struct rule_example) examples;

    bool is_trimmed; /* for rule_report.c */
};

/* The results are there after rule_report_finish(). */
struct rule_report {
    struct rule_engine *engine;
    struct flow_limits limits;
    uint64_t most_examples;
    struct rule_result *results;
    size_t count;
    size_t verdicts[RULE_VERDICTS];
    uint64_t losses; /* spans in which some stream lost events */
    uint64_t damage; /* places where the source is damaged */
};

/* It borrows the set, and must stay where it is. Free it afterwards, even if this fails. */
int rule_report_start(struct rule_report *report, const struct rule_set *set,
                      struct flow_limits limits, uint64_t most_examples, struct error *error);

static inline int rule_report_offer(struct rule_report *report, const struct item *item,
                                    struct error *error)
{
    if (!item->event) {
        report->losses += item->notice->is_loss;
        report->damage += item->notice->kind == NOTICE_DAMAGE;
    }
    return rule_engine_offer(report->engine, item, error);
}

int rule_report_finish(struct rule_report *report, struct error *error);

/* A zeroed report may be freed too. */
void rule_report_free(struct rule_report *report);

/* Returns the part of a violation's chain that ends at its event number `index`. */
const struct chain *violation_step(const struct violation *violation, size_t index);
