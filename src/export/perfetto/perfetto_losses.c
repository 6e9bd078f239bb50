#include "export/perfetto/perfetto_losses.h"

enum {
    MAX_EARLY = 4096
};

/* Returns a lane that is free at the time, or else the last, which is kept for instants. */
static struct loss_lane *find_lane(struct perfetto_losses *losses, uint64_t time)
{
    struct loss_lane *lane = losses->lanes;
    while (lane->free_from > time)
        lane++;
    if (!lane->uuid) {
        lane->uuid = ++losses->packets->last_uuid;
        struct text *out = perfetto_descriptor_begin(losses->packets, lane->uuid);
        protobuf_string(out, PF_TRACK_NAME, "Losses and damage");
        perfetto_packet_end(losses->packets);
    }
    return lane;
}

static void write_notice(struct perfetto_losses *losses, const struct notice *notice,
                         const struct perfetto_clock *clock)
{
    static const char *const names[] = {
        [NOTICE_LOST_EVENTS] = "lost events",
        [NOTICE_LOST_PACKETS] = "lost packets",
        [NOTICE_DAMAGE] = "damage",
    };
    struct perfetto_packets *packets = losses->packets;
    uint64_t begin = clock->now, end = clock->now;
    if (notice->has_time) {
        end = perfetto_clock_time(clock, notice->end);
        begin =
            notice->begin == INT64_MIN ? clock->first : perfetto_clock_time(clock, notice->begin);
        begin = begin < end ? begin : end;
    }
    struct loss_lane *lane = find_lane(losses, begin);
    bool is_slice = begin < end && lane < &losses->lanes[COUNT_OF(losses->lanes) - 1];

    perfetto_event_begin(packets, is_slice ? PF_SLICE_BEGIN : PF_INSTANT, lane->uuid,
                         names[notice->kind]);
    if (notice->count)
        perfetto_annotate_unsigned(packets, notice->is_upper_bound ? "at_most" : "count",
                                   notice->count);
    if (notice->path)
        perfetto_annotate_string(packets, "stream", notice->path);
    if (notice->message)
        perfetto_annotate_string(packets, "cause", notice->message);
    perfetto_packet_end_at(packets, begin);
    if (!is_slice)
        return;

    lane->free_from = end;
    /* Perfetto draws a slice with no end up to the end of the trace. */
    if (notice->end != INT64_MAX) {
        perfetto_event_begin(packets, PF_SLICE_END, lane->uuid, NULL);
        perfetto_packet_end_at(packets, end);
    }
}

void perfetto_losses_offer(struct perfetto_losses *losses, const struct notice *notice,
                           const struct perfetto_clock *clock)
{
    if (notice->kind == NOTICE_REMARK)
        return;
    if (clock->has_begun || losses->early.count == MAX_EARLY) {
        write_notice(losses, notice, clock);
        return;
    }
    struct arena *arena = &losses->packets->arena;
    struct notice copy = *notice;
    copy.message = notice->message ? arena_string(arena, notice->message) : NULL;
    if (!arena_push(arena, &losses->early, copy) || arena->failed)
        perfetto_no_memory(losses->packets);
}

void perfetto_losses_catch_up(struct perfetto_losses *losses, const struct perfetto_clock *clock)
{
    for (size_t i = 0; i < losses->early.count; i++)
        write_notice(losses, &losses->early.items[i], clock);
    losses->early.count = 0;
}
