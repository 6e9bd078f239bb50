#include "collector/clock_map.h"

#include "buffer/stamps.h"

enum {
    SAMPLE_GAP_NS = 100000,
    TRIES = 4,
    TRIES_IF_DISTURBED = 64,
    TIGHT_NS = 400
};

static const struct clock_sample *sample_at(const struct clock_map *map, uint64_t index)
{
    return &map->ring[index % CLOCK_SAMPLES];
}

/* The system's clock is read with a fence, so its two readings bracket the cycle count. */
static struct clock_sample measure(void)
{
    struct clock_sample best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < TRIES || (narrowest > TIGHT_NS && i < TRIES_IF_DISTURBED); i++) {
        uint64_t before = clock_ns(CLOCK_MONOTONIC);
        uint64_t cycles = eosin_cycles_();
        uint64_t width = clock_ns(CLOCK_MONOTONIC) - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_sample){cycles, before + width / 2};
        }
    }
    return best;
}

void clock_map_add(struct clock_map *map, struct clock_sample sample)
{
    /* The counter starts again after some kinds of suspend. */
    if (map->count && sample.cycles <= sample_at(map, map->count - 1)->cycles)
        map->count = 0;
    if (!map->count)
        map->first = sample;
    map->ring[map->count++ % CLOCK_SAMPLES] = sample;
}

uint64_t clock_map_sample(struct clock_map *map)
{
    if (!EOSIN_HAS_CYCLES_)
        return clock_ns(CLOCK_MONOTONIC);
    do {
        if (!map->count ||
            clock_ns(CLOCK_MONOTONIC) - sample_at(map, map->count - 1)->ns >= SAMPLE_GAP_NS)
            clock_map_add(map, measure());
    } while (map->count < 2);
    return sample_at(map, map->count - 1)->ns;
}

static double rate_between(const struct clock_sample *from, const struct clock_sample *to)
{
    return (double)(to->ns - from->ns) / (double)(to->cycles - from->cycles);
}

struct clock_line clock_map_line(const struct clock_map *map, uint64_t cycles)
{
    uint64_t low = map->count > CLOCK_SAMPLES ? map->count - CLOCK_SAMPLES : 0;
    uint64_t high = map->count - 1;
    const struct clock_sample *oldest = sample_at(map, low), *newest = sample_at(map, high);

    if (cycles < oldest->cycles || cycles >= newest->cycles) {
        const struct clock_sample *near = cycles < oldest->cycles ? oldest : newest;
        double gap = cycles < near->cycles ? -(double)(near->cycles - cycles)
                                           : (double)(cycles - near->cycles);
        double ns = gap * rate_between(&map->first, newest);
        /* A damaged stamp may be anything. */
        ns = ns < -(double)near->ns ? -(double)near->ns : ns > 0x1p62 ? 0x1p62 : ns;
        return (struct clock_line){.from = {cycles, near->ns + (uint64_t)(int64_t)ns}};
    }
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(sample_at(map, middle)->cycles <= cycles ? &low : &high) = middle;
    }
    const struct clock_sample *from = sample_at(map, low), *to = sample_at(map, high);
    return (struct clock_line){*from, to->cycles - from->cycles, rate_between(from, to)};
}
