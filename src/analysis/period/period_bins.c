#include "analysis/period/period_bins.h"

#include <math.h>

static const struct bin_range empty = {INT64_MAX, INT64_MIN};

static void widen(struct bin_range *range, int64_t low, int64_t high)
{
    range->low = low < range->low ? low : range->low;
    range->high = high > range->high ? high : range->high;
}

static void take_in(struct bin_range *range, struct sample sample)
{
    const struct figures *figures = &sample.measure->figures;
    if (figures->count)
        widen(range, figures->min, figures->max);
    if (sample.zeros)
        widen(range, 0, 0);
}

static void survey_rows(struct binning *binning, const struct period_results *results,
                        const struct period_row *rows)
{
    for (size_t i = 0; i < results->set->periods.count; i++) {
        if (results->periods[i].is_selected)
            take_in(&binning->of_durations, sample_of_durations(&rows[i].durations));
        for (size_t j = 0; j < results->set->periods.items[i]->descendant_count; j++)
            for (int kind = 0; kind < MEASURE_KINDS && periods_show_pair(results, rows, i, j);
                 kind++)
                take_in(&binning->of_pairs[kind], sample_of_pair(&rows[i], j, kind, true));
    }
}

void binning_survey(struct binning *binning, const struct period_results *results)
{
    binning->of_durations = empty;
    for (int kind = 0; kind < MEASURE_KINDS; kind++)
        binning->of_pairs[kind] = empty;
    survey_rows(binning, results, results->rows);
    for (size_t i = 0; i < results->groups.list.count; i++)
        survey_rows(binning, results, results->groups.list.items[i]->rows);
}

struct bin_range binning_range(const struct binning *binning, const struct sample *sample)
{
    struct bin_range range = empty;
    if (binning->is_uniform)
        range = sample->is_of_pair ? binning->of_pairs[sample->kind] : binning->of_durations;
    else
        take_in(&range, *sample);
    if (!sample->is_of_pair && binning->fixed.low != INT64_MIN)
        range.low = binning->fixed.low;
    if (!sample->is_of_pair && binning->fixed.high != INT64_MAX)
        range.high = binning->fixed.high;
    return range;
}

struct filling {
    struct bin_range range;
    size_t count;
    uint64_t *bins;
};

static void put_in_bin(void *context, int64_t value, uint64_t count)
{
    const struct filling *filling = context;
    /* Multiplying first keeps a value that lies on an edge from being rounded to below it. */
    double bin = floor((double)time_between(filling->range.low, value) * (double)filling->count /
                       (double)time_between(filling->range.low, filling->range.high));
    filling->bins[(size_t)fmin(fmax(bin, 0), (double)filling->count - 1)] += count;
}

void binning_fill(const struct binning *binning, const struct sample *sample, uint64_t *bins)
{
    const struct measure *measure = sample->measure;
    struct filling filling = {binning_range(binning, sample), binning->count, bins};
    memset(bins, 0, binning->count * sizeof(*bins));
    put_in_bin(&filling, 0, sample->zeros);
    if (measure->values.count < measure->figures.count)
        histogram_visit(&measure->figures.histogram, put_in_bin, &filling);
    else
        for (size_t i = 0; i < measure->values.count; i++)
            put_in_bin(&filling, measure->values.items[i], 1);
}

double binning_edge(const struct binning *binning, const struct sample *sample, size_t bin)
{
    struct bin_range range = binning_range(binning, sample);
    double width = (double)time_between(range.low, range.high);
    return ((double)range.low + width * (double)bin / (double)binning->count) /
           sample_scale(sample);
}
