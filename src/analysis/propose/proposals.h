/* Flows that a sample suggests, each of which has been run on it. */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "analysis/propose/routes.h"

enum {
    MOST_PROPOSALS = 8
};

struct proposal {
    char *definition;
    struct route route;
    uint64_t started, complete, skewed;
    int64_t median; /* of the complete flows' totals */
};

struct proposals {
    struct proposal list[MOST_PROPOSALS]; /* the longest first */
    size_t count;
    struct links links;
};

/* Start with a zeroed one, and free it even if this fails. It borrows from the sample. */
int proposals_find(struct proposals *proposals, const struct sample *sample,
                   struct flow_limits limits, struct error *error);
void proposals_free(struct proposals *proposals);

const struct kind *proposal_stage(const struct proposal *proposal, size_t stage);
