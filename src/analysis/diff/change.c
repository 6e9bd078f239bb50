#include "analysis/diff/change.h"

#include <math.h>

#include "analysis/diff/student.h"

const char *const figure_names[ALL_FIGURES] = {
    [FIGURE_MEAN] = "mean", [FIGURE_P50] = "p50",     [FIGURE_P90] = "p90",
    [FIGURE_P99] = "p99",   [FIGURE_P99_9] = "p99.9", [FIGURE_COUNT] = "count",
    [FIGURE_MIN] = "min",   [FIGURE_MAX] = "max",     [FIGURE_STDEV] = "stdev",
};

static const unsigned per_mille[ALL_FIGURES] = {
    [FIGURE_P50] = 500,   [FIGURE_P90] = 900,  [FIGURE_P99] = 990,
    [FIGURE_P99_9] = 999, [FIGURE_MAX] = 1000,
};

enum {
    LONG_BLOCK = 128 /* flows */
};

/* A histogram's durations are only this exact. */
static const double resolution = 0.001;

/* What is to be had from one block, as a sum over its flows. */
typedef double block_sum(const struct distribution *run, size_t block);

static double flows_in(const struct distribution *run)
{
    return (double)run->all.count;
}

static double figure_of(const struct distribution *run, enum figure figure)
{
    if (figure == FIGURE_COUNT)
        return flows_in(run);
    if (figure == FIGURE_MEAN)
        return figures_mean(&run->all);
    if (figure == FIGURE_STDEV)
        return figures_stdev(&run->all);
    return run->all.count ? (double)figures_percentile(&run->all, per_mille[figure]) : NAN;
}

static double sum_of_durations(const struct distribution *run, size_t block)
{
    return run->series->blocks[block].sum;
}

static double sum_of_squares(const struct distribution *run, size_t block)
{
    const struct figures *figures = &run->series->blocks[block];
    double offset = figures_mean(figures) - figures_mean(&run->all);
    return figures->squared_deviations + offset * offset * (double)figures->count;
}

static double sum_of_gaps(const struct distribution *run, size_t block)
{
    return run->blocks->list[block].span;
}

static double sum_of_starts(const struct distribution *run, size_t block)
{
    return (double)run->blocks->list[block].started;
}

struct average {
    double value, variance;
};

static struct average average_of(const struct distribution *run, block_sum *sum_of)
{
    double sums[MOST_BLOCKS], flows[MOST_BLOCKS], sum = 0;
    for (size_t i = 0; i < run->blocks->count; i++) {
        sum += sums[i] = sum_of(run, i);
        flows[i] = (double)run->blocks->list[i].flows;
    }
    return (struct average){sum / flows_in(run), blocks_variance(sums, flows, run->blocks->count)};
}

/*
 * A short run may have met none of the rare stalls that a long one shows, and so look steadier than
 * it is. The error is therefore at least what it would be if every flow were equally noisy.
 */
static double error_of_difference(const struct distribution *old, const struct distribution *new,
                                  block_sum *sum_of)
{
    double a = average_of(old, sum_of).variance, b = average_of(new, sum_of).variance;
    double ratio = flows_in(old) / flows_in(new);
    return sqrt(fmax(a + b, a * ratio + b / ratio));
}

/* A count is as uncertain, in proportion, as the mean gap between its flows. */
static double error_of_count(const struct distribution *run)
{
    struct average gap = average_of(run, sum_of_gaps);
    return gap.value > 0 ? flows_in(run) * sqrt(gap.variance) / gap.value : sqrt(flows_in(run));
}

/*
 * A count varies with the arrivals. But if it moved together with the part of the chains that were
 * completed, and that part moved beyond its own noise, then arrivals do not explain it.
 */
static double margin_of_count(const struct distribution *old, const struct distribution *new,
                              double limit)
{
    double margin = limit * hypot(error_of_count(old), error_of_count(new));
    double starts = average_of(new, sum_of_starts).value;
    double fewer_starts = average_of(old, sum_of_starts).value - starts;
    double noise = limit * error_of_difference(old, new, sum_of_starts);
    if (fabs(fewer_starts) > noise && (fewer_starts > 0) == (flows_in(new) > flows_in(old)))
        margin = fmin(margin, flows_in(new) * noise / starts);
    return margin + 1;
}

/*
 * For the same reason as in error_of_difference(), a run clusters at least as the two together. At
 * worst each long block counts as one flow.
 */
static double independent_flows(const struct distribution *run, const struct distribution *other,
                                double share)
{
    double own = distribution_clustering(run, share);
    double pooled =
        (own * flows_in(run) + distribution_clustering(other, share) * flows_in(other)) /
        (flows_in(run) + flows_in(other));
    double at_worst = fmin((double)run->blocks->count, flows_in(run) / LONG_BLOCK);
    return fmax(flows_in(run) / fmax(own, pooled), at_worst);
}

static double bound_of(const struct distribution *run, const struct distribution *other,
                       double share, int side, double limit)
{
    double bound =
        distribution_bound(run, share, side, limit, independent_flows(run, other, share));
    return bound + side * fabs(bound) * resolution;
}

/*
 * A run with few flows, or with a few long stalls, bounds its outer percentiles loosely or not at
 * all. But what it measured for one does bound a milder one. If even that milder one lies further
 * out in the other run, the tail has moved. Returns by how much at least, or else minus infinity.
 */
static double gap_at_milder_percentile(const struct distribution *run,
                                       const struct distribution *other, enum figure figure,
                                       int side, double limit)
{
    /* The last few flows say little of how they cluster; the outer tenth says more. */
    double share = per_mille[figure] / 1000.0;
    double flows = fmin(independent_flows(run, other, share),
                        independent_flows(run, other, side > 0 ? 0.9 : 0.1));
    /* Wilson's limit: the share that is `limit` of its own standard errors away. */
    double slack = limit * limit / flows;
    double milder =
        (share + slack / 2 - side * sqrt(slack * (share * (1 - share) + slack / 4))) / (1 + slack);

    double edge = side * distribution_bound(run, milder, side, limit, flows);
    edge = fmin(edge, side * (double)(side > 0 ? run->all.max : run->all.min));
    edge = fmax(edge, side * figure_of(run, figure));
    double gap = side * bound_of(other, run, milder, -side, limit) - edge - fabs(edge) * resolution;
    return gap > 0 ? gap : -INFINITY;
}

/* The least by which the percentile of `to` exceeds that of `from`. */
static double least_rise(const struct distribution *from, const struct distribution *to,
                         enum figure figure, double limit)
{
    double share = per_mille[figure] / 1000.0;
    double before = figure_of(from, figure), after = figure_of(to, figure);
    double rise = after - before -
                  hypot(bound_of(from, to, share, +1, limit) - before,
                        after - bound_of(to, from, share, -1, limit));
    if (rise > 0)
        return rise;
    return fmax(rise, figure == FIGURE_MIN ? gap_at_milder_percentile(to, from, figure, -1, limit)
                                           : gap_at_milder_percentile(from, to, figure, +1, limit));
}

static void set_margin(struct change *change, double margin)
{
    change->low = change->new - change->old - margin;
    change->high = change->new - change->old + margin;
}

static void set_interval(struct change *change, const struct distribution *old,
                         const struct distribution *new, enum figure figure, double chance)
{
    size_t blocks =
        old->blocks->count < new->blocks->count ? old->blocks->count : new->blocks->count;
    /* A count has two ways to be beyond noise, and sums of squares are far from normal. */
    double caution = figure == FIGURE_COUNT ? 2 : figure == FIGURE_STDEV ? 10 : 1;
    double limit = student_limit(chance / caution, (unsigned)blocks - 1);

    if (figure == FIGURE_COUNT) {
        set_margin(change, margin_of_count(old, new, limit));
    } else if (figure == FIGURE_MEAN) {
        set_margin(change, limit * error_of_difference(old, new, sum_of_durations));
    } else if (figure == FIGURE_STDEV) {
        /* A difference of squares, divided by the sum, is the difference. */
        double sum = change->old + change->new;
        set_margin(change,
                   sum > 0 ? limit * error_of_difference(old, new, sum_of_squares) / sum : 0);
    } else {
        change->low = least_rise(old, new, figure, limit);
        change->high = -least_rise(new, old, figure, limit);
    }
}

struct change change_estimate(const struct distribution *old, const struct distribution *new,
                              enum figure figure, double chance)
{
    struct change change = {figure_of(old, figure), figure_of(new, figure), -INFINITY, INFINITY};
    if (old->all.count >= FEWEST_FLOWS_TO_COMPARE && new->all.count >= FEWEST_FLOWS_TO_COMPARE)
        set_interval(&change, old, new, figure, chance);
    else if (figure ==
             FIGURE_COUNT) /* with no blocks to go by, flows are taken to come at random */
        set_margin(&change, student_limit(chance, MOST_BLOCKS) * sqrt(change.old + change.new) + 1);

    if (change.low > 0)
        change.verdict = VERDICT_HIGHER;
    else if (change.high < 0)
        change.verdict = VERDICT_LOWER;
    else if (isfinite(change.low) && isfinite(change.high))
        change.verdict = VERDICT_NO_CHANGE;
    return change;
}

double change_relative(const struct change *change, double difference)
{
    return difference == 0 ? 0 : difference / fabs(change->old);
}
