/*
 * Latency over time, in bounded memory: durations are counted in slices of equal width, which are
 * joined in pairs whenever the span outgrows them. Times may come in any order. A zeroed timeline
 * is empty, and one thread at a time may use it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TIMELINE_SLICES = 512 /* at most; more than half as many once the span has as many ns */
};

struct timeline {
    struct timeline_counts **ring; /* by time >> shift; NULL where nothing happened */
    int64_t first, last;           /* the least and greatest time, once there is a ring */
    unsigned shift;                /* a slice is 1 << shift ns wide */
};

/* The percentiles are within 3.2%, and take a duration below 0 for 0. The rest is exact. */
struct timeline_slice {
    uint64_t count;
    int64_t p50, p99, max; /* if there is a count */
};

/* False when memory is short. */
bool timeline_add(struct timeline *timeline, int64_t time, int64_t duration);
void timeline_free(struct timeline *timeline);

size_t timeline_length(const struct timeline *timeline);

/* When slice 0 begins. There must be one. */
int64_t timeline_begin(const struct timeline *timeline);

struct timeline_slice timeline_slice(const struct timeline *timeline, size_t index);
