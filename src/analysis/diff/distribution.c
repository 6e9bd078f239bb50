#include "analysis/diff/distribution.h"

#include <math.h>
#include <stdlib.h>

struct tally {
    int64_t duration;
    uint64_t count;
    size_t block;
};

struct tallies {
    ARRAY(struct tally) list;
    size_t block;
    bool failed;
};

static void add_tally(void *context, int64_t duration, uint64_t count)
{
    struct tallies *tallies = context;
    tallies->failed |= !array_push(&tallies->list, (struct tally){duration, count, tallies->block});
}

static int shortest_first(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return (a->duration > b->duration) - (a->duration < b->duration);
}

static bool add_steps(struct distribution *distribution, const struct tally *tallies, size_t count)
{
    const struct blocks *blocks = distribution->blocks;
    double below[MOST_BLOCKS] = {0}, flows[MOST_BLOCKS], all_below = 0;
    for (size_t i = 0; i < blocks->count; i++)
        flows[i] = (double)blocks->list[i].flows;

    for (size_t i = 0; i < count; i++) {
        below[tallies[i].block] += (double)tallies[i].count;
        all_below += (double)tallies[i].count;
        if (i + 1 < count && tallies[i + 1].duration == tallies[i].duration)
            continue;
        struct distribution_step step = {tallies[i].duration, all_below / (double)blocks->flows,
                                         blocks_variance(below, flows, blocks->count)};
        if (!array_push(&distribution->steps, step))
            return false;
    }
    return true;
}

bool distribution_start(struct distribution *distribution, const struct blocks *blocks,
                        size_t series)
{
    *distribution = (struct distribution){blocks, &blocks->series[series]};
    struct tallies tallies = {0};
    for (; tallies.block < blocks->count; tallies.block++) {
        const struct figures *figures = &distribution->series->blocks[tallies.block];
        histogram_visit(&figures->histogram, add_tally, &tallies);
        tallies.failed |= !figures_merge(&distribution->all, figures);
    }
    if (tallies.list.count)
        qsort(tallies.list.items, tallies.list.count, sizeof(struct tally), shortest_first);
    bool done = !tallies.failed && add_steps(distribution, tallies.list.items, tallies.list.count);
    free(tallies.list.items);
    return done;
}

void distribution_free(struct distribution *distribution)
{
    figures_free(&distribution->all);
    free(distribution->steps.items);
}

static double clustering_at(const struct distribution *distribution, size_t index)
{
    const struct distribution_step *step = &distribution->steps.items[index];
    double if_independent = step->share * (1 - step->share) / (double)distribution->all.count;
    return if_independent > 0 ? fmax(step->variance / if_independent, 1) : 1;
}

/* With coarse times one step holds many flows, so both of its edges count. */
double distribution_clustering(const struct distribution *distribution, double share)
{
    size_t at = 0;
    while (at + 1 < distribution->steps.count && distribution->steps.items[at].share < share)
        at++;
    return fmax(clustering_at(distribution, at), at ? clustering_at(distribution, at - 1) : 1);
}

double distribution_bound(const struct distribution *distribution, double share, int side,
                          double limit, double independent)
{
    const struct distribution_step *steps = distribution->steps.items;
    size_t count = distribution->steps.count;
    double least_variance = share * (1 - share) / independent;
    double half_a_flow = 0.5 / (double)distribution->all.count;
    if ((side > 0 ? 1 - share : share) <= limit * sqrt(least_variance))
        return side * (double)INFINITY;

    /* From the outside in, across the edges between steps, to the first that could be `share`. */
    for (size_t passed = 0; passed + 1 < count; passed++) {
        size_t edge = side > 0 ? count - 2 - passed : passed;
        double margin = limit * sqrt(fmax(steps[edge].variance, least_variance)) + half_a_flow;
        if (side * (steps[edge].share - share) <= margin)
            return (double)steps[edge + (side > 0)].duration;
    }
    return (double)steps[side > 0 ? 0 : count - 1].duration;
}
