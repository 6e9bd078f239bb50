/*
 * How one figure differs between two runs, with an interval that tells a change from noise.
 * docs/comparing.md explains the method. Nothing in it is random.
 */
#pragma once

#include "analysis/diff/distribution.h"

/* The chance that equal runs show any change at all, which a report shares among its intervals. */
#define FALSE_ALARM_CHANCE 0.05

/* A report's intervals overlap, which leaves room for error in short runs. A lone one has none. */
#define THRESHOLD_ALARM_CHANCE 0.03

enum {
    FEWEST_FLOWS_TO_COMPARE = 20
};

enum figure {
    FIGURE_MEAN,
    FIGURE_P50,
    FIGURE_P90,
    FIGURE_P99,
    FIGURE_P99_9,
    REPORTED_FIGURES, /* the others are only for thresholds */
    FIGURE_COUNT = REPORTED_FIGURES,
    FIGURE_MIN,
    FIGURE_MAX,
    FIGURE_STDEV,
    ALL_FIGURES
};

extern const char *const figure_names[ALL_FIGURES];

enum verdict {
    VERDICT_TOO_FEW,
    VERDICT_NO_CHANGE,
    VERDICT_LOWER,
    VERDICT_HIGHER,
};

struct change {
    double old, new;  /* NaN where too few flows leave the figure undefined */
    double low, high; /* of new - old; infinite where the runs are too short to bound it */
    enum verdict verdict;
};

/* `chance` is that of the interval missing the true change, on either side. */
struct change change_estimate(const struct distribution *old, const struct distribution *new,
                              enum figure figure, double chance);

/* A difference as a part of the old figure. From 0 it is infinite, unless it is 0 too. */
double change_relative(const struct change *change, double difference);
