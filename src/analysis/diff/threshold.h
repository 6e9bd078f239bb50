/*
 * Thresholds on how far a figure may move between two runs, such as `p99 > +10%`.
 *
 *     threshold = [ PLACE "." ] FIGURE ( ">" | ">=" | "<" | "<=" ) ( "+" | "-" ) AMOUNT
 *     PLACE     = FLOW | [ FLOW "." ] ( LABEL | LABEL "->" LABEL | "total" | "*" )
 */
#pragma once

#include "analysis/diff/comparison.h"

enum outcome {
    OUTCOME_WITHIN,   /* the change does not pass the threshold */
    OUTCOME_NOISE,    /* it does, but cannot be told from noise */
    OUTCOME_EXCEEDED, /* it does, beyond noise */
    OUTCOME_EMPTY,    /* a run has no complete flow */
};

/* One threshold at one hop or total. It borrows its source and its comparison. */
struct threshold {
    const char *source;
    enum figure figure;
    int direction; /* +1 for a rise, -1 for a drop */
    bool inclusive, relative;
    double amount; /* not negative: a fraction, ns or flows */
    const struct comparison *comparison;
    size_t series;

    struct change change; /* these two once judged */
    enum outcome outcome;
};

/* A zeroed list is empty; its owner frees `items`. */
struct thresholds {
    struct threshold *items;
    size_t count, capacity;
};

/* Adds one for each place that the source names. Fails with ERROR_USAGE and carets. */
int thresholds_add(struct thresholds *list, const char *source,
                   const struct comparisons *comparisons, struct error *error);

/* The comparisons must be finished. The thresholds share THRESHOLD_ALARM_CHANCE. */
void thresholds_judge(struct thresholds *list);

static inline bool threshold_fails(const struct threshold *threshold)
{
    return threshold->outcome == OUTCOME_EXCEEDED || threshold->outcome == OUTCOME_EMPTY;
}

bool thresholds_fail(const struct thresholds *list);
