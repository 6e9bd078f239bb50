/*
 * One series' distribution, with how far each point of it may be off. That bounds a percentile
 * without assuming any shape: it may be any duration whose share of flows could be the
 * percentile's.
 */
#pragma once

#include "analysis/diff/blocks.h"

struct distribution_step {
    int64_t duration;
    double share;    /* of the flows, that took at most so long */
    double variance; /* of that share, going by the blocks */
};

struct distribution {
    const struct blocks *blocks;
    const struct series *series;
    struct figures all;
    ARRAY(struct distribution_step) steps; /* ascending */
};

/* It borrows the blocks. False when memory is short; call distribution_free() even then. */
bool distribution_start(struct distribution *distribution, const struct blocks *blocks,
                        size_t series);
void distribution_free(struct distribution *distribution);

/* How many flows, around this percentile, tell as much as one independent flow would: 1 or more. */
double distribution_clustering(const struct distribution *distribution, double share);

/*
 * The least (`side` is -1) or greatest (+1) that the percentile can be, within `limit` standard
 * errors, given so many independent flows. It is infinite if the run is too short to tell.
 */
double distribution_bound(const struct distribution *distribution, double share, int side,
                          double limit, double independent);
