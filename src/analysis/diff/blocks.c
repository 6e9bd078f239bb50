#include "analysis/diff/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/flow/chain.h"

/* Beyond this, the allowance for correlation would grow without limit on very little evidence. */
static const double most_correlation = 0.8;

bool blocks_start(struct blocks *blocks, size_t hop_count)
{
    *blocks = (struct blocks){.flows_per_block = 1, .hop_count = hop_count};
    blocks->series = calloc(hop_count + 1, sizeof(*blocks->series));
    return blocks->series != NULL;
}

static bool join_figures(struct figures *figures)
{
    for (size_t i = 0; i < MOST_BLOCKS / 2; i++) {
        if (!figures_merge(&figures[2 * i], &figures[2 * i + 1]))
            return false;
        struct figures joined = figures[2 * i];
        figures_free(&figures[2 * i + 1]);
        figures[2 * i] = figures[2 * i + 1] = (struct figures){0};
        figures[i] = joined;
    }
    return true;
}

static bool join_neighbours(struct blocks *blocks)
{
    for (size_t i = 0; i <= blocks->hop_count; i++)
        if (!join_figures(blocks->series[i].blocks))
            return false;
    blocks->count /= 2;
    blocks->flows_per_block *= 2;
    for (size_t i = 0; i < blocks->count; i++) {
        struct block one = blocks->list[2 * i], other = blocks->list[2 * i + 1];
        blocks->list[i] = (struct block){one.flows + other.flows, one.started + other.started,
                                         one.span + other.span};
    }
    return true;
}

bool blocks_add(struct blocks *blocks, const int64_t *times, uint64_t started)
{
    if (blocks->flows == blocks->count * blocks->flows_per_block) {
        if (blocks->count == MOST_BLOCKS && !join_neighbours(blocks))
            return false;
        blocks->list[blocks->count++] = (struct block){0};
    }
    size_t last = blocks->count - 1, hops = blocks->hop_count;
    struct block *block = &blocks->list[last];
    block->flows++;
    block->started += started - blocks->started;
    block->span += (double)time_between(blocks->flows ? blocks->latest_end : times[0], times[hops]);
    blocks->flows++;
    blocks->started = started;
    blocks->latest_end = times[hops];

    for (size_t i = 0; i < hops; i++)
        if (!figures_add(&blocks->series[i].blocks[last], time_between(times[i], times[i + 1])))
            return false;
    return figures_add(&blocks->series[hops].blocks[last], time_between(times[0], times[hops]));
}

void blocks_free(struct blocks *blocks)
{
    for (size_t i = 0; blocks->series && i <= blocks->hop_count; i++)
        for (size_t j = 0; j < MOST_BLOCKS; j++)
            figures_free(&blocks->series[i].blocks[j]);
    free(blocks->series);
    blocks->series = NULL;
}

double blocks_variance(const double *sums, const double *weights, size_t count)
{
    double sum = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        sum += sums[i];
        weight += weights[i];
    }
    double ratio = sum / weight, squares = 0, products = 0, previous = 0;
    for (size_t i = 0; i < count; i++) {
        double residual = sums[i] - ratio * weights[i];
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
    }
    if (squares == 0)
        return 0;

    /* Taking out the blocks' own mean makes the correlation look less than it is, by 1 / count. */
    double blocks = (double)count;
    double correlation = fmin(fmax(products / squares + 1 / blocks, 0), most_correlation);
    return squares / (weight * weight) * blocks / (blocks - 1) * (1 + correlation) /
           (1 - correlation);
}
