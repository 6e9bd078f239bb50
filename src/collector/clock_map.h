/*
 * Turns cycle counts into CLOCK_MONOTONIC nanoseconds.
 *
 * NTP keeps changing that clock's rate, so the map samples both again and again, and draws a line
 * between each two samples. A time before the newest sample is thus final, and never decreases as
 * cycles increase.
 */
#pragma once

#include <stdint.h>

enum {
    CLOCK_SAMPLES = 1 << 15
};

struct clock_sample {
    uint64_t cycles, ns;
};

/* The line over `length` cycles from `from`. A zeroed one covers nothing. */
struct clock_line {
    struct clock_sample from;
    uint64_t length;
    double rate;
};

struct clock_map {
    uint64_t count; /* ever taken; the ring has the newest */
    struct clock_sample first;
    struct clock_sample ring[CLOCK_SAMPLES];
};

/* Takes a sample, unless the newest is very recent. Returns the time up to which the map is final.
 */
uint64_t clock_map_sample(struct clock_map *map);

void clock_map_add(struct clock_map *map, struct clock_sample sample);

/* Outside the samples it extrapolates, and the line covers nothing but `cycles` itself. */
struct clock_line clock_map_line(const struct clock_map *map, uint64_t cycles);

/* `line` is the caller's cache. The map needs two samples. */
static inline uint64_t clock_map_ns(const struct clock_map *map, struct clock_line *line,
                                    uint64_t cycles)
{
    if (__builtin_expect(cycles - line->from.cycles >= line->length, 0))
        *line = clock_map_line(map, cycles);
    return line->from.ns +
           (uint64_t)(int64_t)((double)(int64_t)(cycles - line->from.cycles) * line->rate);
}
