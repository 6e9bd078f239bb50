/* Histograms with bins of equal width, as --freq shows them. */
#pragma once

#include "analysis/period/periods.h"

enum {
    DEFAULT_BINS = 20,
    MOST_BINS = 10000
};

/* In the measure's own numbers. There are no bins unless `low` is below `high`. */
struct bin_range {
    int64_t low, high;
};

/* Start with the first three, of which `fixed` is INT64_MIN and INT64_MAX where it is left open. */
struct binning {
    size_t count;
    bool is_uniform;
    struct bin_range fixed; /* for the periods' own durations */

    /* The rest is private. */
    struct bin_range of_durations, of_pairs[MEASURE_KINDS];
};

/* Finds the ranges that uniform histograms share. Call it once the results are final. */
void binning_survey(struct binning *binning, const struct period_results *results);

struct bin_range binning_range(const struct binning *binning, const struct sample *sample);

/* Fills `count` bins. The greatest value is in the last. */
void binning_fill(const struct binning *binning, const struct sample *sample, uint64_t *bins);

/* Where a bin begins, in the sample's shown unit. `bin` may be one past the last. */
double binning_edge(const struct binning *binning, const struct sample *sample, size_t bin);
