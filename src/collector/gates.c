#include "collector/gates.h"

#include "buffer/selection.h"

static bool add_rule(struct selection *selection, const struct event_rule *rule, uint8_t gate)
{
    bool fits = selection_add_rule(selection, gate, rule->most_severe, rule->least_severe);
    if (!rule->patterns.count)
        fits &= selection_add_pattern(selection, "*", false);
    for (size_t i = 0; i < rule->patterns.count; i++)
        fits &= selection_add_pattern(selection, rule->patterns.items[i], false);
    for (size_t i = 0; i < rule->exclusions.count; i++)
        fits &= selection_add_pattern(selection, rule->exclusions.items[i], true);
    return fits;
}

void gates_select(struct collector *collector)
{
    struct selection *selection = &collector->selection;
    uint32_t blocking_us = 0;
    uint8_t any = 0;
    bool fits = true;
    selection->size = collector->pool_size = 0;
    for (size_t c = 0; c < collector->channels.count; c++) {
        const struct channel *channel = collector->channels.items[c];
        if (channel->state == CHANNEL_OFF)
            continue;
        if (channel->config.blocking_us > blocking_us)
            blocking_us = channel->config.blocking_us;
        if (channel->config.pool_size > collector->pool_size)
            collector->pool_size = channel->config.pool_size;
        for (size_t r = 0; r < channel->rules.count; r++) {
            const struct channel_rule *rule = channel->rules.items[r];
            uint8_t gate = rule->is_enabled ? channel_rule_gate(channel, rule) : 0;
            fits &= !gate || add_rule(selection, &rule->given, gate);
            any |= gate;
        }
    }
    selection->wait_us = blocking_us == BLOCK_FOR_EVER ? 0 : blocking_us;

    /* A new event is then on until the collector has seen it, so that no first one is missed. */
    if (!fits) {
        selection->size = 0;
        add_rule(selection, &(struct event_rule){.least_severe = LEVEL_MAX}, any);
    }
}

static bool tracks(const struct channel *channel, const struct source *source)
{
    return tracker_takes(channel->config.tracker, source->identity.pid, source->uid, source->gid);
}

bool channel_follows(const struct channel *channel, const struct source *source)
{
    return channel->state == CHANNEL_ON && tracks(channel, source);
}

static uint8_t gate_of(const void *context, const struct source *source, const struct kind *kind)
{
    const struct collector *collector = context;
    uint8_t gate = 0;
    for (size_t i = 0; i < collector->channels.count; i++) {
        const struct channel *channel = collector->channels.items[i];
        if (channel->state == CHANNEL_OFF || !tracks(channel, source))
            continue;
        if (!kind)
            return EOSIN_GATE_ON | GATE_UNDESCRIBED;
        const struct kind_choice *choice = &channel->choices.items[kind->index];
        gate |= choice->gate | (choice->wanted && channel->holds_writers ? GATE_HELD : 0);
    }
    return gate;
}

void gates_set(const struct collector *collector, struct source *source)
{
    if (!source->damage && !collector->stopping && !collector->lacks_memory)
        source_set_gates(source, gate_of, collector);
}

void gates_follow_congestion(struct collector *collector)
{
    bool has_changed = false;
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        struct outlet *outlet = channel->writer.outlet;
        bool holds = channel->state == CHANNEL_ON && channel->config.blocking_us &&
                     outlet->is_congested && outlet->is_congested(outlet);
        has_changed |= holds != channel->holds_writers;
        channel->holds_writers = holds;
    }
    for (size_t i = 0; has_changed && i < collector->sources.count; i++)
        gates_set(collector, collector->sources.items[i]);
}
