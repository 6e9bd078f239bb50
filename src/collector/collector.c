#include "collector/collector.h"

#include <stdlib.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/drain.h"
#include "collector/gates.h"
#include "collector/roster.h"

int collector_create(struct collector **out, struct runtime *runtime, const struct notes *notes,
                     struct error *error)
{
    struct collector *collector = calloc(1, sizeof(*collector));
    if (!collector)
        return error_no_memory(error);
    collector->runtime = runtime;
    collector->notes = notes;
    collector->merge.clocks = &collector->clocks;
    collector->watch.notifier = -1;
    *out = collector;
    return 0;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    ledger_close(collector);
    for (size_t i = 0; i < collector->channels.count; i++)
        channel_free(collector->channels.items[i]);
    collector->channels.count = 0;
    roster_dismiss(collector, true);
    free(collector->channels.items);
    free(collector->sources.items);
    free(collector->merge.heap.items);
    refusals_clear(&collector->refusals);
    kinds_free(&collector->kinds);
    watch_close(&collector->watch);
    free(collector);
}

int collector_add_channel(struct collector *collector, const struct channel_config *config,
                          struct channel **out, struct error *error)
{
    if (!array_reserve(&collector->channels, collector->channels.count + 1))
        return error_no_memory(error);
    if (channel_create(out, config, &collector->selection, error) < 0)
        return -1;
    collector->channels.items[collector->channels.count++] = *out;
    return 0;
}

static bool uses_counters(const struct channel *channel)
{
    uint8_t gate = channel_rule_gate(channel, &(struct channel_rule){0});
    for (size_t i = 0; i < channel->rules.count; i++)
        gate |= channel_rule_gate(channel, channel->rules.items[i]);
    return gate & EXTRA_COUNTERS;
}

void collector_remove_channel(struct collector *collector, struct channel *channel)
{
    struct error error;
    if (!channel)
        return;
    if (channel->state != CHANNEL_OFF)
        (void)collector_switch(collector, &channel, 1, NULL, 0, &error);

    size_t kept = 0;
    bool has_counters = false;
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *other = collector->channels.items[i];
        if (other != channel) {
            collector->channels.items[kept++] = other;
            has_counters |= uses_counters(other);
        }
    }
    collector->channels.count = kept;
    if (!has_counters)
        collector->selection.counter_count = 0;
    channel_free(channel);
    /* A daemon outlives many versions of its programs. */
    if (!kept) {
        kinds_free(&collector->kinds);
        collector->kinds = (struct kinds){0};
    }
}

bool collector_watch(struct collector *collector)
{
    struct watch *watch = &collector->watch;
    return (watch->places.count || watch_open(watch, collector->runtime->folder)) &&
           (!collector->runtime->serves_all || watch_other_users(watch));
}

static void begin_holding(struct collector *collector)
{
    uint64_t now = clock_map_sample(&collector->clocks);
    collector->began = collector->last_pass = collector->last_commit = now;
    collector->merge.watermark = collector->drained = now;
    /* An event under way when an earlier recording ended may turn up at any time after. */
    collector->merge.earliest =
        collector->runtime->is_private && now > NS_PER_S ? now - NS_PER_S : 0;
    collector->untraced = 0;
    collector->met_too_large = collector->met_no_space = false;

    collector->lacks_memory |= !collector_watch(collector);
    watch_forget(&collector->watch);
    collector->is_holding = true;
}

static void end_holding(struct collector *collector)
{
    if (!collector->is_holding)
        return;
    roster_make_rounds(collector);
    runtime_withdraw_notice(collector->runtime);
    collector->stopping = true;
    collector->selection.size = 0;
    roster_admit(collector);
    for (size_t i = 0; i < collector->sources.count; i++)
        source_let_go(collector->sources.items[i]);

    drain_pass(collector, DRAIN_ALL);
    roster_dismiss(collector, true);
    refusals_clear(&collector->refusals);
    collector->is_holding = collector->has_started = collector->stopping = false;
}

void collector_sync(struct collector *collector)
{
    drain_pass(collector, DRAIN_TO_PRESENT);
}

static void replay_owed(struct collector *collector, struct channel *channel)
{
    bool owes = false;
    for (size_t i = 0; i < channel->choices.count; i++)
        owes |= channel->choices.items[i].owes_replay;
    for (size_t i = 0; owes && i < collector->sources.count; i++)
        roster_replay(collector, collector->sources.items[i], channel, true);
    for (size_t i = 0; i < channel->choices.count; i++)
        channel->choices.items[i].owes_replay = false;
}

static void owe_all_facts(struct channel *channel)
{
    for (size_t i = 0; i < channel->choices.count; i++)
        channel->choices.items[i].owes_replay = true;
}

void collector_replay(struct collector *collector, struct channel *channel)
{
    if (channel->state != CHANNEL_ON)
        return;
    owe_all_facts(channel);
    replay_owed(collector, channel);
    trace_writer_flush(&channel->writer, collector->drained);
}

/* The selection first and then the descriptions, so that a program cannot miss the change. */
static int publish(struct collector *collector, struct error *error)
{
    bool any = false;
    for (size_t i = 0; i < collector->channels.count; i++)
        any |= collector->channels.items[i]->state != CHANNEL_OFF;
    if (!any) {
        ledger_close(collector);
        end_holding(collector);
        return 0;
    }

    if (!collector->is_holding)
        begin_holding(collector);
    ledger_describe(collector);
    gates_select(collector);
    roster_meet_kinds(collector);
    int result = collector->runtime->only_pid
                     ? 0
                     : runtime_post_notice(collector->runtime, &collector->selection,
                                           collector->pool_size, error);
    for (size_t i = 0; i < collector->sources.count; i++)
        roster_publish(collector, collector->sources.items[i]);
    if (!collector->has_started) {
        roster_make_rounds(collector);
        roster_admit(collector);
        collector->has_started = true;
    }
    return result;
}

static void replay_all_owed(struct collector *collector)
{
    for (size_t i = 0; i < collector->channels.count; i++)
        if (!collector->channels.items[i]->config.has_facts_last)
            replay_owed(collector, collector->channels.items[i]);
}

int collector_update(struct collector *collector, struct error *error)
{
    int result = publish(collector, error);
    replay_all_owed(collector);
    return result;
}

static void set_states(struct channel *const *channels, size_t count, enum channel_state state)
{
    for (size_t i = 0; i < count; i++) {
        channels[i]->state = state;
        channels[i]->holds_writers = false;
    }
}

int collector_switch(struct collector *collector, struct channel *const *off, size_t off_count,
                     struct channel *const *on, size_t on_count, struct error *error)
{
    /* Events that are on already must have the new channels' contexts from their first moment. */
    if (collector->is_holding && on_count) {
        set_states(on, on_count, CHANNEL_ARMED);
        (void)publish(collector, error);
    }
    collector_sync(collector);
    for (size_t i = 0; i < off_count; i++)
        if (off[i]->config.has_facts_last)
            collector_replay(collector, off[i]);
    set_states(off, off_count, CHANNEL_OFF);
    set_states(on, on_count, CHANNEL_ON);

    int result = publish(collector, error);
    for (size_t i = 0; i < on_count; i++)
        owe_all_facts(on[i]);
    replay_all_owed(collector);
    return result;
}

int64_t collector_pass(struct collector *collector, struct error *error)
{
    int64_t sleep = drain_pass(collector, DRAIN_BEHIND);
    return collector->lacks_memory ? error_no_memory(error) : sleep;
}

int collector_stop(struct collector *collector, struct error *error)
{
    end_holding(collector);
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        if (channel->state == CHANNEL_ON)
            trace_writer_flush(&channel->writer, collector->drained);
    }
    set_states(collector->channels.items, collector->channels.count, CHANNEL_OFF);
    ledger_close(collector);
    return collector->lacks_memory ? error_no_memory(error) : 0;
}
