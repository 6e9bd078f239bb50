#include "analysis/timeline.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEP_BITS = 4, /* each power of two gets 16 counters */
    STEPS = 1 << STEP_BITS,
    COUNTERS = (64 - STEP_BITS) * STEPS
};

struct timeline_counts {
    uint64_t count;
    int64_t min, max;
    uint64_t counters[COUNTERS];
};

static unsigned counter_of(int64_t duration)
{
    uint64_t size = duration < 0 ? 0 : (uint64_t)duration;
    unsigned shift = 63 - STEP_BITS - (unsigned)__builtin_clzll(size | STEPS);
    return shift * STEPS + (unsigned)(size >> shift);
}

static int64_t middle_of(unsigned counter)
{
    if (counter < STEPS)
        return counter;
    int64_t width = INT64_C(1) << (counter / STEPS - 1);
    return (STEPS + counter % STEPS) * width + (width - 1) / 2;
}

static uint64_t number_of(int64_t time, unsigned shift)
{
    return (uint64_t)(time >> shift);
}

/* Returns whichever of the two now holds both. */
static struct timeline_counts *join(struct timeline_counts *into, struct timeline_counts *from)
{
    if (!into || !from)
        return into ? into : from;
    into->count += from->count;
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
    for (unsigned i = counter_of(from->min), last = counter_of(from->max); i <= last; i++)
        into->counters[i] += from->counters[i];
    free(from);
    return into;
}

static void double_width(struct timeline *timeline)
{
    struct timeline_counts *wider[TIMELINE_SLICES] = {0};
    uint64_t first = number_of(timeline->first, timeline->shift);
    for (size_t i = 0, length = timeline_length(timeline); i < length; i++) {
        struct timeline_counts **into = &wider[(first + i) / 2 % TIMELINE_SLICES];
        *into = join(*into, timeline->ring[(first + i) % TIMELINE_SLICES]);
    }
    memcpy(timeline->ring, wider, sizeof(wider));
    timeline->shift++;
}

bool timeline_add(struct timeline *timeline, int64_t time, int64_t duration)
{
    if (!timeline->ring) {
        if (!(timeline->ring = calloc(TIMELINE_SLICES, sizeof(*timeline->ring))))
            return false;
        timeline->first = timeline->last = time;
    }
    int64_t first = time < timeline->first ? time : timeline->first;
    int64_t last = time > timeline->last ? time : timeline->last;
    while (number_of(last, timeline->shift) - number_of(first, timeline->shift) >= TIMELINE_SLICES)
        double_width(timeline);
    timeline->first = first;
    timeline->last = last;

    struct timeline_counts **place =
        &timeline->ring[number_of(time, timeline->shift) % TIMELINE_SLICES];
    if (!*place) {
        if (!(*place = calloc(1, sizeof(**place))))
            return false;
        (*place)->min = (*place)->max = duration;
    }
    struct timeline_counts *counts = *place;
    counts->count++;
    counts->min = duration < counts->min ? duration : counts->min;
    counts->max = duration > counts->max ? duration : counts->max;
    counts->counters[counter_of(duration)]++;
    return true;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; timeline->ring && i < TIMELINE_SLICES; i++)
        free(timeline->ring[i]);
    free(timeline->ring);
    *timeline = (struct timeline){0};
}

size_t timeline_length(const struct timeline *timeline)
{
    if (!timeline->ring)
        return 0;
    uint64_t first = number_of(timeline->first, timeline->shift);
    return (size_t)(number_of(timeline->last, timeline->shift) - first) + 1;
}

int64_t timeline_begin(const struct timeline *timeline)
{
    return (int64_t)(number_of(timeline->first, timeline->shift) << timeline->shift);
}

static int64_t value_of_rank(const struct timeline_counts *counts, uint64_t rank)
{
    unsigned counter = counter_of(counts->min);
    for (uint64_t passed = counts->counters[counter]; passed < rank;)
        passed += counts->counters[++counter];
    int64_t value = middle_of(counter);
    if (rank == counts->count || value > counts->max)
        return counts->max;
    return rank == 1 || value < counts->min ? counts->min : value;
}

struct timeline_slice timeline_slice(const struct timeline *timeline, size_t index)
{
    uint64_t number = number_of(timeline->first, timeline->shift) + index;
    const struct timeline_counts *counts = timeline->ring[number % TIMELINE_SLICES];
    if (!counts)
        return (struct timeline_slice){0};
    uint64_t count = counts->count;
    return (struct timeline_slice){count, value_of_rank(counts, count - count / 2),
                                   value_of_rank(counts, count - count / 100), counts->max};
}
