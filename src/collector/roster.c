#include "collector/roster.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/gates.h"
#include "collector/replay.h"

enum {
    REFUSALS_TOLD = 5
};

void roster_lose_unknown_number(struct collector *collector, const struct source *source,
                                uint64_t begin)
{
    uint64_t end = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        if (source ? channel_follows(channel, source) : channel->state == CHANNEL_ON) {
            trace_writer_lose(&channel->writer, 0, begin, end);
            ledger_lose(collector, channel, NULL, 0, 0, begin, end);
        }
    }
}

void roster_refuse(struct collector *collector, uint32_t pid, const char *name)
{
    error_add_before(&collector->refusal,
                     name ? PROCESS " is not traced: " : "process %u is not traced: ", pid, name);
    /* The one process that was asked for is its owner's to report, as an error. */
    bool is_first_look = collector->runtime->only_pid && !collector->processes;
    if (collector->untraced++ < REFUSALS_TOLD && !is_first_look)
        note(collector->notes, "%s", collector->refusal.message);
    if (collector->refusal.kind == ERROR_DAMAGED)
        roster_lose_unknown_number(collector, NULL, collector->last_pass);
}

static void refuse_for_failure(struct collector *collector, struct failure *failure)
{
    failure->name[NAME_SIZE - 1] = '\0';
    error_fill(&collector->refusal, ERROR_FAILED, (int)failure->code,
               "it cannot make its buffer in %s", collector->runtime->path);
    error_add_after(&collector->refusal, "\n%s", runtime_remedy((int)failure->code));
    roster_refuse(collector, failure->pid, failure->name);
}

void roster_meet_kinds(struct collector *collector)
{
    collector->lacks_memory |= collector->kinds.arena.failed;
    for (size_t i = 0; i < collector->channels.count; i++)
        if (collector->channels.items[i]->state != CHANNEL_OFF)
            collector->lacks_memory |=
                !channel_meet(collector->channels.items[i], &collector->kinds);
}

void roster_meet_events(struct collector *collector, struct source *source)
{
    if (!source_read_descriptions(source, &collector->kinds))
        return;
    roster_meet_kinds(collector);
    gates_set(collector, source);
}

void roster_publish(struct collector *collector, struct source *source)
{
    if (source->damage)
        return;
    source_publish(source, &collector->selection);
    if (source_read_descriptions(source, &collector->kinds))
        roster_meet_kinds(collector);
    gates_set(collector, source);
}

void roster_count_losses(struct collector *collector, struct source *source, uint64_t begin,
                         uint64_t end)
{
    uint64_t most = (end - collector->began + NS_PER_S) * DROPS_PER_NS;
    for (uint32_t id = 0; id < source->events.count && !source->damage; id++) {
        uint64_t lost = collector->lacks_memory ? 0 : source_take_lost(source, id, most);
        for (size_t i = 0; lost && i < collector->channels.count; i++) {
            struct channel *channel = collector->channels.items[i];
            if (channel_follows(channel, source) &&
                channel_lose(channel, source->events.items[id].kind, lost, begin, end))
                ledger_lose(collector, channel, source, id, lost, begin, end);
        }
        if (lost)
            ledger_pass_on(collector, source, id);
    }
}

/* At the watermark, which is before all the process's events and after all that is written. */
void roster_replay(struct collector *collector, struct source *source, struct channel *channel,
                   bool only_owed)
{
    if (source->damage || collector->lacks_memory || !channel_follows(channel, source))
        return;
    struct fact_list facts = {0};
    struct error error;
    collector->lacks_memory |= source_read_facts(source, &facts, &error) < 0;

    struct thread thread;
    thread_set(&thread, source, source->identity.pid, source->identity.name);
    for (size_t i = 0; i < facts.records.count && !source->damage; i++) {
        struct raw_event *record = &facts.records.items[i];
        record->time = collector->merge.watermark;
        record->thread = &thread;
        if (!only_owed || channel->choices.items[record->kind->index].owes_replay)
            channel_replay(channel, record);
    }
    fact_list_free(&facts);
}

static void hear_trouble(struct collector *collector, struct source *source)
{
    struct buffer_header *header = &source->file->header;
    collector->met_too_large |= header->too_large != 0;
    if (header->no_space && !collector->met_no_space) {
        collector->met_no_space = true;
        note(collector->notes, "the buffer of " PROCESS " cannot grow in %s: %s\n%s",
             PROCESS_OF(source), collector->runtime->path, strerror(ENOSPC),
             runtime_remedy(ENOSPC));
    }
    struct failure failure = header->child_failure;
    if (failure.code) {
        header->child_failure.code = 0;
        refuse_for_failure(collector, &failure);
    }
}

void roster_make_rounds(struct collector *collector)
{
    struct failure failure;
    if (runtime_take_failure(collector->runtime, &failure))
        refuse_for_failure(collector, &failure);
    collector->lacks_memory |= !refusals_review(&collector->refusals, &collector->watch);
    collector->lacks_memory |= !collector_watch(collector);

    /* A program that registers an event sets all its gates, and knows nothing of congestion. */
    bool holds_writers = false;
    for (size_t i = 0; i < collector->channels.count; i++)
        holds_writers |= collector->channels.items[i]->holds_writers;

    for (size_t i = 0; i < collector->sources.count; i++) {
        struct source *source = collector->sources.items[i];
        source->dead = source->dead || buffer_is_orphan(source->fd);
        source_check(source);
        if (!source->damage)
            hear_trouble(collector, source);
        if (holds_writers)
            gates_set(collector, source);
    }
}

static void dismiss(struct collector *collector, struct source *source)
{
    struct buffer_header *header = &source->file->header;
    roster_count_losses(collector, source, collector->last_pass, clock_ns(CLOCK_MONOTONIC));
    for (size_t i = 0; i < collector->channels.count; i++)
        if (collector->channels.items[i]->config.has_facts_last)
            roster_replay(collector, source, collector->channels.items[i], false);
    source_check(source);
    if (source->damage) {
        note(collector->notes,
             "the buffer of " PROCESS " is damaged: %s\n"
             "it is no longer traced, and an unknown number of its events is lost; look for a "
             "stray write in it.",
             PROCESS_OF(source), source->damage);
        roster_lose_unknown_number(collector, source, collector->merge.watermark);
        struct file_name file = {source->place};
        memcpy(file.text, source->file_name, sizeof(file.text));
        collector->lacks_memory |=
            !refusals_add(&collector->refusals, &file, PROCESS_OF(source), "its buffer is damaged");
    } else if (header->facts_refused) {
        note(collector->notes,
             PROCESS " could not keep %u facts of eosin_state(), which has %s for them\n"
                     "recordings that start later lack those; withdraw old ones with "
                     "eosin_state_clear().",
             PROCESS_OF(source), header->facts_refused, format_size(FACTS_SIZE).string);
    }

    ledger_let_go(source);
    if (source->dead) {
        unlinkat(source->place->folder, source->file_name, 0);
    } else {
        source_let_go(source);
        atomic_store(&header->collector_pid, 0);
    }
    ledger_forget(source);
    runs_forget(source);
    source_close(source);
}

void roster_dismiss(struct collector *collector, bool all)
{
    size_t kept = 0;
    for (size_t i = 0; i < collector->sources.count; i++) {
        struct source *source = collector->sources.items[i];
        if (all || source->damage || (source->dead && !source->runs.count))
            dismiss(collector, source);
        else
            collector->sources.items[kept++] = source;
    }
    collector->sources.count = kept;
}
