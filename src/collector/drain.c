#include "collector/drain.h"

#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/gates.h"
#include "collector/roster.h"

enum {
    /* The watermark trails the present by this, so that a preempted writer is seldom late. */
    LAG_NS = 10 * NS_PER_MS,
    PRESSED_LAG_NS = 20 * NS_PER_US,

    PRESSED_SLEEP_NS = 50 * NS_PER_US,
    BUSY_SLEEP_NS = 2 * NS_PER_MS,
    IDLE_SLEEP_NS = 25 * NS_PER_MS, /* a program whose pool fills meanwhile wakes us */
    UNUSED_SLEEP_NS = NS_PER_S,

    /* How long chunks are kept for an outlet that has yet to store their events. */
    PATIENCE_NS = 500 * NS_PER_MS,
    PRESSED_PATIENCE_NS = 2 * NS_PER_MS,

    COMMIT_NS = 100 * NS_PER_MS,
    COMMIT_BYTES = 1 << 20,
    ROUNDS_NS = 100 * NS_PER_MS,
    BATCH = 256,
};

struct survey {
    bool busy, pressed, has_leavers;
};

static void flush(const struct collector *collector, struct channel *channel)
{
    trace_writer_flush(&channel->writer, collector->drained);
    channel->last_flush = collector->last_pass;
}

/* When the oldest parcel was given that an outlet has yet to store, of those given since a time. */
static uint64_t busy_since(const struct collector *collector, uint64_t earliest)
{
    uint64_t oldest = UINT64_MAX;
    for (size_t i = 0; i < collector->channels.count; i++) {
        const struct channel *channel = collector->channels.items[i];
        struct outlet *outlet = channel->writer.outlet;
        uint64_t since = channel->config.is_stored && outlet && outlet->busy_since
                             ? outlet->busy_since(outlet)
                             : UINT64_MAX;
        if (since >= earliest && since < oldest)
            oldest = since;
    }
    return oldest;
}

/* Where every channel blocks, a full pool costs nobody an event. */
static bool may_drop(const struct collector *collector)
{
    for (size_t i = 0; i < collector->channels.count; i++) {
        const struct channel *channel = collector->channels.items[i];
        if (channel->state == CHANNEL_ON && channel->config.blocking_us != BLOCK_FOR_EVER)
            return true;
    }
    return false;
}

/*
 * A chunk is freed only once its events are stored, so that a crash finds them in one place or the
 * other. But an outlet that lags is not waited for, since the pool is everybody's.
 */
static void release(struct collector *collector, bool is_pressed)
{
    if (!collector->marked)
        return;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t patience = is_pressed && may_drop(collector) ? PRESSED_PATIENCE_NS : PATIENCE_NS;
    if (!collector->stopping && busy_since(collector, now - patience) <= collector->marked)
        return;
    collector->released_early = busy_since(collector, 0) <= collector->marked ? now : 0;
    ledger_release(collector);
    for (size_t i = 0; i < collector->sources.count; i++)
        runs_release(collector->sources.items[i]);
    collector->marked = 0;
}

static void commit(struct collector *collector, bool is_pressed)
{
    for (size_t i = 0; i < collector->channels.count; i++)
        if (collector->channels.items[i]->state == CHANNEL_ON)
            flush(collector, collector->channels.items[i]);
    release(collector, is_pressed);
    if (!collector->marked) {
        ledger_mark(collector);
        for (size_t i = 0; i < collector->sources.count; i++)
            runs_mark(collector->sources.items[i]);
        collector->marked = clock_ns(CLOCK_MONOTONIC);
        release(collector, is_pressed);
    }
    gates_follow_congestion(collector);
    collector->merge.finished_bytes = 0;
    collector->last_commit = collector->last_pass;
}

/* The chunks first and then the descriptions, so that every record found has its description. */
static void survey_source(struct collector *collector, struct source *source, struct survey *survey)
{
    struct buffer_header *header = &source->file->header;
    /* Before the look, so that a pool that fills after it wakes us. */
    atomic_store(&header->asleep, 1);
    int closed = source->damage ? 0 : runs_scan(source);
    collector->lacks_memory |= closed < 0;
    bool has_lost = header->losses_changed && atomic_exchange(&header->losses_changed, 0);
    roster_meet_events(collector, source);
    if (has_lost)
        roster_count_losses(collector, source, collector->last_pass, clock_ns(CLOCK_MONOTONIC));

    atomic_fetch_add_explicit(&header->heartbeat, 1, memory_order_relaxed);
    survey->busy |= closed > 0;
    survey->pressed |= runs_are_pressing(source);
    survey->has_leavers |= source->dead || source->damage;
}

/* Returns whether it paused, and left some for the next pass. */
static bool drain(struct collector *collector, bool is_pressed, bool may_pause)
{
    for (size_t i = 0; i < collector->sources.count; i++)
        collector->lacks_memory |= !merge_add(&collector->merge, collector->sources.items[i]);
    if (collector->lacks_memory) {
        collector->merge.heap.count = 0;
        return false;
    }

    struct raw_event records[BATCH];
    bool pauses = false;
    for (size_t count; !pauses && (count = merge_next(&collector->merge, records, BATCH));) {
        for (size_t i = 0; i < collector->channels.count; i++) {
            struct channel *channel = collector->channels.items[i];
            if (channel->state != CHANNEL_ON)
                continue;
            channel_take(channel, records, count);
            pauses |= may_pause && channel->pause_at && channel_bytes(channel) >= channel->pause_at;
        }
        if (pauses) {
            uint64_t last = records[count - 1].time;
            collector->merge.watermark = last > collector->drained ? last : collector->drained;
            collector->merge.heap.count = 0;
        }
        if (collector->merge.finished_bytes >= COMMIT_BYTES)
            commit(collector, is_pressed);
    }
    collector->drained = collector->merge.watermark;
    return pauses;
}

/* Flushes the channels that are in a hurry, and returns how long the collector may then sleep. */
static int64_t attend(struct collector *collector, int64_t sleep)
{
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        uint64_t period = channel->state == CHANNEL_ON ? channel->config.flush_ns : 0;
        if (period && collector->last_pass - channel->last_flush >= period)
            flush(collector, channel);
        if (period && (int64_t)period < sleep)
            sleep = (int64_t)period;
        if (channel->holds_writers && sleep > BUSY_SLEEP_NS)
            sleep = BUSY_SLEEP_NS;
    }
    return sleep;
}

/* A time that is final in the clock map, and for a sync no earlier than the call. */
static uint64_t sample_clocks(struct collector *collector, enum drain_extent extent)
{
    uint64_t least = extent == DRAIN_BEHIND ? 0 : clock_ns(CLOCK_MONOTONIC), now;
    while ((now = clock_map_sample(&collector->clocks)) < least)
        ;
    ledger_follow_clocks(collector);
    return now;
}

int64_t drain_pass(struct collector *collector, enum drain_extent extent)
{
    if (!collector->is_holding) {
        collector->drained = clock_ns(CLOCK_MONOTONIC);
        return UNUSED_SLEEP_NS;
    }
    /* The time first: what this pass does not find is stamped later, but for a stalled writer. */
    uint64_t now = sample_clocks(collector, extent);
    if (extent != DRAIN_BEHIND || now - collector->last_rounds >= ROUNDS_NS) {
        roster_make_rounds(collector);
        collector->last_rounds = now;
    }
    roster_admit(collector);

    struct survey survey = {0};
    for (size_t i = 0; i < collector->sources.count; i++)
        survey_source(collector, collector->sources.items[i], &survey);
    uint64_t watermark = extent == DRAIN_ALL ? clock_ns(CLOCK_MONOTONIC) + NS_PER_MS
                         : extent == DRAIN_TO_PRESENT
                             ? now
                             : now - (survey.pressed ? PRESSED_LAG_NS : LAG_NS);
    if (watermark > collector->merge.watermark)
        collector->merge.watermark = watermark;
    release(collector, survey.pressed);
    bool has_paused = drain(collector, survey.pressed, extent == DRAIN_BEHIND);

    collector->last_pass = now;
    if (extent != DRAIN_BEHIND || survey.pressed || survey.has_leavers ||
        now - collector->last_commit >= COMMIT_NS) {
        commit(collector, survey.pressed);
        roster_dismiss(collector, false);
    }
    gates_follow_congestion(collector);
    if (has_paused)
        return attend(collector, 1);
    /* Without inotify no program can wake us. */
    return attend(collector, survey.pressed                            ? PRESSED_SLEEP_NS
                             : survey.busy || collector->watch.is_deaf ? BUSY_SLEEP_NS
                                                                       : IDLE_SLEEP_NS);
}
