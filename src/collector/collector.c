#include "collector/collector.h"

#include <stdlib.h>

#include "base/units.h"
#include "buffer/selection.h"
#include "buffer/stamps.h"
#include "collector/roster.h"

enum {
    /* The watermark trails the present by this, so that a preempted writer is seldom late. */
    LAG_NS = 10 * NS_PER_MS,
    PRESSED_LAG_NS = 20 * NS_PER_US,

    PRESSED_SLEEP_NS = 50 * NS_PER_US,
    BUSY_SLEEP_NS = 2 * NS_PER_MS,
    IDLE_SLEEP_NS = 25 * NS_PER_MS, /* a program whose pool fills meanwhile wakes us */

    COMMIT_NS = 100 * NS_PER_MS,
    COMMIT_BYTES = 1 << 20,
    ROUNDS_NS = 100 * NS_PER_MS,
    BATCH = 256,
};

int collector_create(struct collector **out, struct runtime *runtime, uint32_t pool_size,
                     const struct notes *notes, struct error *error)
{
    struct collector *collector = calloc(1, sizeof(*collector));
    if (!collector)
        return error_no_memory(error);
    collector->runtime = runtime;
    collector->notes = notes;
    collector->pool_size = pool_size;
    collector->merge.clocks = &collector->clocks;
    collector->watch.notifier = -1;
    *out = collector;
    return 0;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    roster_dismiss(collector, true);
    for (size_t i = 0; i < collector->sessions.count; i++)
        session_free(collector->sessions.items[i]);
    free(collector->sessions.items);
    free(collector->sources.items);
    free(collector->passed_over.items);
    free(collector->merge.heap.items);
    kinds_free(&collector->kinds);
    watch_close(&collector->watch);
    free(collector);
}

int collector_add_session(struct collector *collector, const struct session_config *config,
                          struct session **out, struct error *error)
{
    if (!array_reserve(&collector->sessions, collector->sessions.count + 1))
        return error_no_memory(error);
    if (session_create(out, config, &collector->selection, collector->notes, error) < 0)
        return -1;
    if (!selection_add_all(&collector->selection, &(*out)->selection)) {
        session_free(*out);
        return error_usage(error, "the sessions' event patterns take more than %d bytes",
                           RULES_SIZE);
    }
    collector->sessions.items[collector->sessions.count++] = *out;
    return 0;
}

int collector_start(struct collector *collector, struct error *error)
{
    uint64_t now = clock_map_sample(&collector->clocks);
    collector->began = collector->last_pass = collector->last_commit = now;
    collector->merge.watermark = now;
    /* An event under way when an earlier recording ended may turn up at any time after. */
    collector->merge.earliest =
        collector->runtime->is_private && now > NS_PER_S ? now - NS_PER_S : 0;

    watch_open(&collector->watch, collector->runtime->folder);
    if (collector->runtime->is_private &&
        runtime_post_notice(collector->runtime, &collector->selection, collector->pool_size,
                            error) < 0)
        return -1;
    if (!roster_admit(collector))
        return error_no_memory(error);
    collector->has_started = true;
    return 0;
}

/* A chunk is freed only once its events are written, so that they are always in one or the other.
 */
static void commit(struct collector *collector)
{
    for (size_t i = 0; i < collector->sessions.count; i++)
        trace_writer_flush(&collector->sessions.items[i]->writer);
    for (size_t i = 0; i < collector->sources.count; i++)
        runs_release(collector->sources.items[i]);
    collector->merge.finished_bytes = 0;
    collector->last_commit = collector->last_pass;
}

struct survey {
    bool busy, pressed, has_leavers;
};

/* The chunks first and then the descriptions, so that every record found has its description. */
static bool survey_source(struct collector *collector, struct source *source, struct survey *survey)
{
    struct buffer_header *header = &source->file->header;
    int closed = source->damage ? 0 : runs_scan(source);
    if (closed < 0)
        return false;
    bool has_lost = header->losses_changed && atomic_exchange(&header->losses_changed, 0);
    if (!roster_meet_events(collector, source))
        return false;
    if (has_lost)
        roster_count_losses(collector, source, collector->last_pass, clock_ns(CLOCK_MONOTONIC));

    atomic_fetch_add_explicit(&header->heartbeat, 1, memory_order_relaxed);
    survey->busy |= closed > 0;
    survey->pressed |= runs_are_pressing(source);
    survey->has_leavers |= source->dead || source->damage;
    return true;
}

static bool drain(struct collector *collector)
{
    for (size_t i = 0; i < collector->sources.count; i++)
        if (!merge_add(&collector->merge, collector->sources.items[i]))
            return false;

    struct raw_event records[BATCH];
    for (size_t count; (count = merge_next(&collector->merge, records, BATCH));) {
        for (size_t i = 0; i < collector->sessions.count; i++)
            session_take(collector->sessions.items[i], records, count);
        if (collector->merge.finished_bytes >= COMMIT_BYTES)
            commit(collector);
    }
    return true;
}

int64_t collector_pass(struct collector *collector, struct error *error)
{
    /* The time first: whatever this pass does not find is stamped later, but for a stalled writer.
     */
    uint64_t now = clock_map_sample(&collector->clocks);
    if (!roster_admit(collector))
        return error_no_memory(error);
    if (collector->stopping || now - collector->last_rounds >= ROUNDS_NS) {
        roster_make_rounds(collector);
        collector->last_rounds = now;
    }

    struct survey survey = {0};
    for (size_t i = 0; i < collector->sources.count; i++) {
        /* Before the look, so that a pool that fills after it wakes us. */
        atomic_store(&collector->sources.items[i]->file->header.asleep, 1);
        if (!survey_source(collector, collector->sources.items[i], &survey))
            return error_no_memory(error);
    }
    uint64_t watermark = now - (survey.pressed ? PRESSED_LAG_NS : LAG_NS);
    if (collector->stopping)
        watermark = clock_ns(CLOCK_MONOTONIC) + NS_PER_MS;
    if (watermark > collector->merge.watermark)
        collector->merge.watermark = watermark;
    if (!drain(collector))
        return error_no_memory(error);

    collector->last_pass = now;
    if (collector->stopping || survey.pressed || survey.has_leavers ||
        now - collector->last_commit >= COMMIT_NS) {
        commit(collector);
        roster_dismiss(collector, collector->stopping);
    }
    if (survey.pressed)
        return PRESSED_SLEEP_NS;
    /* Without inotify no program can wake us. */
    return survey.busy || collector_fd(collector) < 0 ? BUSY_SLEEP_NS : IDLE_SLEEP_NS;
}

int collector_stop(struct collector *collector, struct error *error)
{
    roster_make_rounds(collector);
    runtime_withdraw_notice(collector->runtime);
    collector->stopping = true;
    collector->selection.size = 0;
    bool has_memory = roster_admit(collector);
    for (size_t i = 0; i < collector->sources.count; i++)
        source_let_go(collector->sources.items[i]);

    int result = has_memory ? (int)collector_pass(collector, error) : error_no_memory(error);
    for (size_t i = 0; i < collector->sessions.count; i++)
        trace_writer_end(&collector->sessions.items[i]->writer);
    return result < 0 ? -1 : 0;
}
