/* Losses and damage, on tracks of their own: a slice if the span is known, else an instant. */
#pragma once

#include "ctf/cursor.h"
#include "export/perfetto/perfetto_packets.h"

/* Start with `{.packets = packets}`. */
struct perfetto_losses {
    struct perfetto_packets *packets;
    /* Losses may overlap, which slices on one track may not. */
    struct loss_lane {
        uint64_t uuid, free_from;
    } lanes[64];
    /* Copies of the notices that came before any event, when there was no time to show them at. */
    ARRAY(struct notice) early;
};

/* Where the timeline stands. */
struct perfetto_clock {
    bool has_begun;
    uint64_t shift; /* what is added to the trace's times, so that they are not negative */
    uint64_t first, now;
};

static inline uint64_t perfetto_clock_time(const struct perfetto_clock *clock, int64_t time)
{
    int64_t shifted;
    if (__builtin_add_overflow(time, clock->shift, &shifted))
        return INT64_MAX;
    return shifted < 0 ? 0 : (uint64_t)shifted;
}

void perfetto_losses_offer(struct perfetto_losses *losses, const struct notice *notice,
                           const struct perfetto_clock *clock);

/* Writes the early notices. Call it when the clock has begun, or when it never will. */
void perfetto_losses_catch_up(struct perfetto_losses *losses, const struct perfetto_clock *clock);
