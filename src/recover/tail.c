#include "recover/tail.h"

#include <stdlib.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/gates.h"
#include "collector/merge.h"
#include "collector/replay.h"
#include "recover/remains.h"

enum {
    BATCH = 256,
    CASUALTIES_TOLD = 5
};

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct tail *tail = (struct tail *)outlet;
    if (parcel->kind == PARCEL_LOSS)
        loss_add(&tail->loss, parcel->loss);
    if (parcel->kind != PARCEL_METADATA && parcel->kind != PARCEL_EVENTS)
        return;
    const struct parcel *kept = parcel_keep(parcel);
    if (kept && parcel->kind == PARCEL_METADATA) {
        parcel_release(tail->metadata);
        tail->metadata = kept;
    } else if (!kept || !array_push(&tail->parcels, kept)) {
        parcel_release(kept);
        tail->lacks_memory = true;
    }
}

/* No sample of today's is added, so that a stamp gives the same time at every recovery. */
static bool restore_clocks(struct clock_map *clocks, const struct leftover *leftover)
{
    for (size_t i = 0; i < leftover->samples.count; i++)
        clock_map_add(clocks, leftover->samples.items[i]);
    const struct clock_sample *first = &leftover->header.first;
    if (first->cycles < clocks->first.cycles && first->ns < clocks->first.ns)
        clocks->first = *first;
    return clocks->count >= 2;
}

/* No stamp is later than this. Beyond the samples, times are only as good as the clock's rate. */
static uint64_t latest_credible(const struct tail *tail)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!is_this_boot(tail->plan->leftover->header.boot) || now < tail->last_heard)
        return tail->last_heard + NS_PER_S * KEEP_SECONDS;
    return now + (now - tail->last_heard) / 100 + NS_PER_S;
}

/* Returns the time of the last record. */
static uint64_t take_records(struct tail *tail, struct merge *merge)
{
    struct raw_event records[BATCH];
    uint64_t since = tail->plan->head.since, last = 0;
    for (size_t count; (count = merge_next(merge, records, BATCH));) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            /* The merge is in order unless a stamp has been overwritten. */
            if (records[i].time + NS_PER_MS < last) {
                tail->met_damage = true;
                trace_writer_lose(&tail->channel->writer, 0, last, last);
            } else if (records[i].time > since) {
                last = records[i].time;
                records[kept++] = records[i];
            }
        }
        channel_take(tail->channel, records, kept);
    }
    return last;
}

static int drain(struct tail *tail, struct remains *remains, uint64_t *last, struct error *error)
{
    struct clock_map *clocks = calloc(1, sizeof(*clocks));
    if (!clocks)
        return error_no_memory(error);
    bool has_clocks = restore_clocks(clocks, remains->leftover);
    struct merge merge = {.clocks = clocks, .watermark = latest_credible(tail)};
    for (size_t i = 0; i < remains->sources.count; i++) {
        struct source *source = remains->sources.items[i];
        if (source->clock == STAMPS_CYCLES && !has_clocks)
            source_damaged(source, "the ledger lacks the times of its stamps");
        else
            tail->lacks_memory |= !merge_add(&merge, source);
    }
    *last = take_records(tail, &merge);
    free(merge.heap.items);
    free(clocks);

    for (size_t i = 0; i < remains->sources.count; i++) {
        struct source *source = remains->sources.items[i];
        for (size_t r = 0; r < source->runs.count; r++)
            if (source->runs.items[r]->position != source->runs.items[r]->published)
                source_damaged(source, "a record's time was overwritten");
    }
    return 0;
}

static void restore_passed_on(const struct plan *plan, struct source *source)
{
    const struct leftover *leftover = plan->leftover;
    uint64_t key = source_key(source), channel = plan_key(plan);
    for (uint32_t id = 0; id < source->events.count; id++) {
        const struct ledger_entry *entry = leftover_entry(leftover, key, ENTRY_LOSSES, id);
        source->events.items[id].lost = entry ? entry->passed_on : 0;
    }
    for (size_t i = 0; i < leftover->losses.count; i++) {
        const struct ledger_loss *loss = &leftover->losses.items[i];
        if (loss->buffer == key && loss->channel == channel && loss->id < source->events.count &&
            source->events.items[loss->id].lost < loss->passed_on)
            source->events.items[loss->id].lost = loss->passed_on;
    }
}

static void count_losses(struct tail *tail, struct source *source, uint64_t end)
{
    uint64_t most = (latest_credible(tail) - tail->plan->leftover->header.began) * DROPS_PER_NS;
    restore_passed_on(tail->plan, source);
    for (uint32_t id = 0; id < source->events.count && !source->damage; id++) {
        uint64_t lost = source_take_lost(source, id, most);
        if (lost)
            channel_lose(tail->channel, source->events.items[id].kind, lost, tail->last_heard, end);
    }
}

static void replay_facts(struct tail *tail, struct source *source, uint64_t time)
{
    struct fact_list facts = {0};
    struct error error;
    struct thread thread;
    thread_set(&thread, source, source->identity.pid, source->identity.name);
    tail->lacks_memory |= !source->damage && source_read_facts(source, &facts, &error) < 0;
    for (size_t i = 0; i < facts.records.count && !source->damage; i++) {
        facts.records.items[i].time = time;
        facts.records.items[i].thread = &thread;
        channel_replay(tail->channel, &facts.records.items[i]);
    }
    fact_list_free(&facts);
}

static void count_casualties(struct tail *tail, const struct remains *remains, uint64_t end,
                             const struct notes *notes)
{
    const struct tracked *pids = &tail->plan->tracker.of[TRACKED_PID];
    size_t told = 0;
    if (tail->met_damage)
        note(notes, "a record's time was overwritten in a buffer, and that record is left out");
    for (size_t i = 0; i < remains->casualties.count; i++) {
        const struct casualty *casualty = &remains->casualties.items[i];
        if (pids->is_limited && tracked_find(pids, casualty->pid) == pids->values.count)
            continue;
        if (told++ < CASUALTIES_TOLD)
            note(notes, "an unknown number of the last events of process %u is lost: %s",
                 casualty->pid, casualty->cause);
        tail->met_damage |= casualty->is_damaged;
        trace_writer_lose(&tail->channel->writer, 0, tail->plan->leftover->header.settled, end);
    }
    if (told > CASUALTIES_TOLD)
        note(notes, "so are those of %zu more processes", told - CASUALTIES_TOLD);
}

static int read_remains(struct tail *tail, struct remains *remains, const struct notes *notes,
                        struct error *error)
{
    uint64_t last;
    if (!channel_meet(tail->channel, &remains->kinds))
        return error_no_memory(error);
    if (drain(tail, remains, &last, error) < 0)
        return -1;
    last = last > tail->last_heard ? last : tail->last_heard;

    for (size_t i = 0; i < remains->sources.count; i++) {
        struct source *source = remains->sources.items[i];
        if (!channel_follows(tail->channel, source))
            continue;
        tail->processes++;
        tail->running += !source->dead;
        count_losses(tail, source, last);
        replay_facts(tail, source, last);
    }
    tail->lacks_memory |= !remains_review(remains);
    count_casualties(tail, remains, last, notes);
    trace_writer_flush(&tail->channel->writer, last);
    return tail->lacks_memory ? error_no_memory(error) : 0;
}

int tail_read(struct tail **out, const struct plan *plan, const struct notes *notes,
              struct error *error)
{
    const struct leftover *leftover = plan->leftover;
    struct tail *tail = *out = calloc(1, sizeof(*tail));
    if (!tail)
        return error_no_memory(error);
    tail->outlet.take = take;
    tail->plan = plan;
    tail->counters.counter_count = leftover->header.counter_count;
    memcpy(tail->counters.counters, leftover->header.counters, sizeof(tail->counters.counters));
    tail->last_heard = leftover->samples.count
                           ? leftover->samples.items[leftover->samples.count - 1].ns
                           : leftover->header.settled;
    if (tail->last_heard < plan->head.since)
        tail->last_heard = plan->head.since;

    if (plan_make_channel(&tail->channel, plan, &tail->counters, error) < 0)
        return -1;
    memcpy(tail->channel->writer.schema->clocks.items[0]->uuid, leftover->header.boot, UUID_SIZE);
    if (channel_begin(tail->channel, &tail->outlet, error) < 0)
        return -1;

    struct remains remains;
    int result = remains_open(&remains, leftover, error);
    if (result == 0)
        result = read_remains(tail, &remains, notes, error);
    remains_close(&remains);
    return result;
}

void tail_free(struct tail *tail)
{
    if (!tail)
        return;
    for (size_t i = 0; i < tail->parcels.count; i++)
        parcel_release(tail->parcels.items[i]);
    free(tail->parcels.items);
    parcel_release(tail->metadata);
    channel_free(tail->channel);
    free(tail);
}

static int visit_parcel(struct parcel_reader *reader, const struct parcel *parcel,
                        tail_visitor *visit, void *context, struct error *error)
{
    struct item item;
    int found = parcel_reader_enter(reader, parcel, error);
    while (found >= 0 && (found = parcel_reader_next(reader, &item, error)) > 0)
        if (!visit(context, parcel, item.event))
            return -1;
    return found < 0 || !visit(context, parcel, NULL) ? -1 : 0;
}

int tail_visit(const struct tail *tail, tail_visitor *visit, void *context, struct error *error)
{
    struct parcel_reader reader = {0};
    int result = tail->parcels.count ? parcel_reader_enter(&reader, tail->metadata, error) : 0;
    for (size_t i = 0; i < tail->parcels.count && result == 0; i++)
        result = visit_parcel(&reader, tail->parcels.items[i], visit, context, error);
    parcel_reader_free(&reader);
    return result;
}
