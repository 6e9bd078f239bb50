/*
 * A run's complete flows, cut into blocks of successive ones. Neighbouring flows are alike, as they
 * share queues and stalls, but whole blocks are much less so: how they differ measures the noise.
 *
 * All blocks but the last hold equally many flows. When they run out, neighbours are joined, so
 * memory does not grow with the run.
 */
#pragma once

#include "analysis/figures.h"

enum {
    MOST_BLOCKS = 32
};

struct block {
    uint64_t flows;
    uint64_t started; /* chains that began meanwhile, whether or not they were completed */
    double span;      /* in ns, from the end of the block before */
};

/* One hop's durations, or the totals. */
struct series {
    struct figures blocks[MOST_BLOCKS];
};

struct blocks {
    struct block list[MOST_BLOCKS];
    size_t count;
    uint64_t flows, started, flows_per_block;
    int64_t latest_end;
    size_t hop_count;
    struct series *series; /* the hops, then the total */
};

/* These return false when memory is short. Call blocks_free() even then. */
bool blocks_start(struct blocks *blocks, size_t hop_count);

/* `times` has one for each stage. `started` counts all the chains that have begun so far. */
bool blocks_add(struct blocks *blocks, const int64_t *times, uint64_t started);

void blocks_free(struct blocks *blocks);

/*
 * Each block has a sum and a weight. Returns the variance of the ratio of all sums to all weights,
 * allowing for what correlation is left between neighbouring blocks.
 */
double blocks_variance(const double *sums, const double *weights, size_t count);
