/*
 * Where the time of the slowest 1% of flows went. Which flows those are is known only at the end,
 * so the parts of all are summed in bands of total time, each under 0.4% wide. The band that holds
 * the boundary counts in proportion.
 */
#pragma once

#include "analysis/flow/queueing.h"

struct cause {
    enum why_state state;
    double duration, share;
    size_t main_stage; /* the hop with the most of it leads here */
    double main_duration;
};

struct causes {
    uint64_t flows;                   /* how many the slowest 1% are */
    struct cause by_size[WHY_STATES]; /* only those that took some time, the longest first */
    size_t count;
};

/* Start with `{.hop_count = ...}`. */
struct cause_bands {
    size_t hop_count;
    uint64_t flows;
    double *octaves[64];
};

/* False when memory is short. */
bool cause_bands_add(struct cause_bands *bands, const struct chain *complete, int64_t duration);
struct causes cause_bands_slowest(const struct cause_bands *bands);
void cause_bands_free(struct cause_bands *bands);
