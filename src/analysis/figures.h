/* What every analysis reports about a set of durations, in ns. A zeroed one is empty. */
#pragma once

#include "base/histogram.h"

struct figures {
    uint64_t count;
    int64_t min, max; /* once there is a duration */
    double sum, squared_deviations;
    struct histogram histogram;
};

/* False when memory is short. */
bool figures_add(struct figures *figures, int64_t duration);
bool figures_merge(struct figures *figures, const struct figures *other);
void figures_free(struct figures *figures);

/* These two are NaN while there are too few durations. */
double figures_mean(const struct figures *figures);
double figures_stdev(const struct figures *figures);

/* ceil(count * per_mille / 1000), and at least 1. */
uint64_t figures_rank(uint64_t count, unsigned per_mille);

/* The duration of that rank: to within 0.1%, and exactly at either end. There must be one. */
int64_t figures_percentile(const struct figures *figures, unsigned per_mille);
