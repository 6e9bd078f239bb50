#include "collector/channel.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/glob.h"
#include "ctf/eosin_env.h"

/* Every event has its vtid, and a context that is asked for twice is recorded once. */
static int add_context(struct channel *channel, const char *name, struct error *error)
{
    struct context context;
    if (context_find(&context, name, channel->counters, error) < 0)
        return -1;
    for (size_t i = 0; i < channel->writer.contexts.count; i++)
        if (strcmp(channel->writer.contexts.items[i].name, context.name) == 0)
            return 0;
    if (context.origin != FROM_TID && !array_push(&channel->writer.contexts, context))
        return error_no_memory(error);
    return 0;
}

static void store_list(struct schema *schema, const char *prefix, const string_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        char name[40];
        snprintf(name, sizeof(name), "%s%zu", prefix, i);
        schema_set_env_string(schema, name, list->items[i]);
    }
}

static int configure(struct channel *channel, const struct channel_config *config,
                     struct error *error)
{
    struct trace_writer *writer = &channel->writer;
    for (size_t i = 0; i < config->contexts.count; i++)
        if (add_context(channel, config->contexts.items[i], error) < 0)
            return -1;

    channel->config = *config;
    channel->config.contexts = channel->config.flows = channel->config.rules = (string_list){0};
    if (!config->clock_offset)
        channel->config.clock_offset = metadata_clock_offset();
    writer->packet_size = config->packet_size ? config->packet_size : PACKET_SIZE;
    writer->late_events = config->late_events;
    writer->has_facts_apart = config->has_facts_last;
    writer->schema = metadata_create(config->writes_ctf2 ? 2 : 1, channel->config.clock_offset,
                                     writer->contexts.items, writer->contexts.count);
    if (!writer->schema || schema_failed(writer->schema))
        return error_no_memory(error);
    store_list(writer->schema, ENV_FLOW_PREFIX, &config->flows);
    store_list(writer->schema, ENV_RULE_PREFIX, &config->rules);
    return 0;
}

int channel_create(struct channel **out, const struct channel_config *config,
                   struct selection *counters, struct error *error)
{
    struct channel *channel = calloc(1, sizeof(*channel));
    if (!channel)
        return error_no_memory(error);
    channel->counters = counters;
    if (configure(channel, config, error) < 0) {
        channel_free(channel);
        return -1;
    }
    *out = channel;
    return 0;
}

static void unbind(struct kind_choice *choice)
{
    for (size_t i = 0; i < choice->filters.count; i++)
        free(choice->filters.items[i].places);
    choice->filters.count = 0;
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    for (size_t i = 0; i < channel->choices.count; i++) {
        unbind(&channel->choices.items[i]);
        free(channel->choices.items[i].filters.items);
    }
    free(channel->choices.items);
    for (size_t i = 0; i < channel->rules.count; i++)
        filter_free(&channel->rules.items[i]->filter);
    arena_free(&channel->arena);
    trace_writer_free(&channel->writer);
    free(channel);
}

string_list string_list_copy(struct arena *arena, const string_list *list)
{
    string_list copy = {0};
    for (size_t i = 0; i < list->count; i++)
        (void)arena_push(arena, &copy, arena_string(arena, list->items[i]));
    return copy;
}

int channel_add_rule(struct channel *channel, const struct event_rule *rule, struct error *error)
{
    struct arena *arena = &channel->arena;
    struct channel_rule *added = arena_allocate(arena, sizeof(*added));
    if (!added)
        return error_no_memory(error);
    added->given.most_severe = rule->most_severe;
    added->given.least_severe = rule->least_severe;
    added->given.filter = rule->filter ? arena_string(arena, rule->filter) : NULL;
    added->given.patterns = string_list_copy(arena, &rule->patterns);
    added->given.exclusions = string_list_copy(arena, &rule->exclusions);
    if (arena->failed || !arena_push(arena, &channel->rules, added))
        return error_no_memory(error);
    if (rule->filter &&
        filter_create(&added->filter, added->given.filter, channel->counters, error) < 0) {
        filter_free(&added->filter);
        channel->rules.count--;
        return error_prefix(error, "filter: ");
    }

    /* A program drops an event before the filter has seen it. */
    if (rule->filter && !channel->has_filtered &&
        !(channel->config.only_appends && channel->writer.outlet)) {
        schema_set_env_integer(channel->writer.schema, ENV_LOSS_IS_UPPER_BOUND, 1);
        channel->writer.owes_metadata = true;
    }
    channel->has_filtered |= rule->filter != NULL;
    added->is_enabled = channel->has_changed = true;
    return 0;
}

int channel_begin(struct channel *channel, struct outlet *outlet, struct error *error)
{
    channel->writer.outlet = outlet;
    return trace_writer_begin(&channel->writer, error);
}

static bool any_matches(const string_list *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (glob_match(patterns->items[i], name))
            return true;
    return false;
}

bool event_rule_selects(const struct event_rule *rule, const struct kind *kind)
{
    return kind->level >= rule->most_severe && kind->level <= rule->least_severe &&
           (!rule->patterns.count || any_matches(&rule->patterns, kind->name)) &&
           !any_matches(&rule->exclusions, kind->name);
}

uint8_t channel_rule_gate(const struct channel *channel, const struct channel_rule *rule)
{
    uint8_t gate = EOSIN_GATE_ON | (channel->config.blocking_us ? EOSIN_GATE_BLOCKING : 0) |
                   filter_extras(&rule->filter);
    for (size_t i = 0; i < channel->writer.contexts.count; i++)
        gate |= channel->writer.contexts.items[i].extra;
    return gate;
}

static bool bind(struct kind_choice *choice, const struct filter *filter)
{
    struct bound_filter bound = {filter, malloc(filter->expression->references.count + 1)};
    bool has_memory = bound.places && array_reserve(&choice->filters, choice->filters.count + 1);
    if (has_memory && filter_bind(filter, choice->kind, bound.places))
        choice->filters.items[choice->filters.count++] = bound;
    else
        free(bound.places);
    return has_memory;
}

static bool choose(struct channel *channel, struct kind_choice *choice)
{
    const struct kind *kind = choice->kind;
    bool was_wanted = choice->wanted, takes_all = false, has_memory = true;
    unbind(choice);
    choice->gate = 0;
    for (size_t i = 0; i < channel->rules.count; i++) {
        const struct channel_rule *rule = channel->rules.items[i];
        if (!rule->is_enabled || !event_rule_selects(&rule->given, kind))
            continue;
        choice->gate |= channel_rule_gate(channel, rule);
        if (rule->filter.expression)
            has_memory &= bind(choice, &rule->filter);
        else
            takes_all = true;
    }
    if (takes_all)
        unbind(choice);
    choice->selected = choice->gate && !kind->is_only_name;
    choice->wanted = choice->selected && (takes_all || choice->filters.count);
    choice->owes_replay |= choice->wanted && !was_wanted;
    if (choice->selected && !choice->is_described) {
        choice->id = metadata_add_event(channel->writer.schema, kind, false);
        choice->is_described = true;
    }
    return has_memory;
}

bool channel_meet(struct channel *channel, const struct kinds *kinds)
{
    size_t known = channel->choices.count;
    if (!array_reserve(&channel->choices, kinds->all.count))
        return false;
    channel->choices.count = kinds->all.count;

    bool has_memory = true;
    for (size_t i = channel->has_changed ? 0 : known; i < kinds->all.count; i++) {
        struct kind_choice *choice = &channel->choices.items[i];
        choice->kind = kinds->all.items[i];
        has_memory &= choose(channel, choice);
        /* A kind that is new has had no facts that the channel missed. */
        choice->owes_replay &= i < known;
    }
    channel->has_changed = false;
    return has_memory && !schema_failed(channel->writer.schema);
}

static bool any_filter_passes(const struct kind_choice *choice, const struct raw_event *record)
{
    for (size_t i = 0; i < choice->filters.count; i++)
        if (filter_passes(choice->filters.items[i].filter, choice->filters.items[i].places, record))
            return true;
    return false;
}

static inline bool admits(struct channel *channel, const struct kind_choice *choice,
                          const struct raw_event *record)
{
    if (choice->wanted && (!choice->filters.count || any_filter_passes(choice, record)))
        return true;
    channel->filtered_out += choice->selected;
    return false;
}

static void take_all(struct channel *channel, const struct raw_event *record,
                     const struct raw_event *end)
{
    struct kind_choice *choices = channel->choices.items;
    for (; record < end; record++) {
        struct kind_choice *choice = &choices[record->kind->index];
        if (admits(channel, choice, record)) {
            choice->taken++;
            trace_writer_add_quickly(&channel->writer, record, choice->id);
        }
    }
}

void channel_take(struct channel *channel, const struct raw_event *records, size_t count)
{
    const struct raw_event *end = records + count;
    if (!tracker_is_limited(channel->config.tracker)) {
        take_all(channel, records, end);
        return;
    }
    for (const struct raw_event *next = records; records < end; records = next) {
        const struct thread *thread = records->thread;
        while (next < end && next->thread->process == thread->process)
            next++;
        if (tracker_takes(channel->config.tracker, thread->process->pid, thread->uid, thread->gid))
            take_all(channel, records, next);
    }
}

void channel_replay(struct channel *channel, const struct raw_event *record)
{
    struct kind_choice *choice = &channel->choices.items[record->kind->index];
    if (!admits(channel, choice, record))
        return;
    if (!choice->replay_id)
        choice->replay_id = metadata_add_event(channel->writer.schema, record->kind, true);
    trace_writer_add(&channel->writer, record, choice->replay_id);
}

bool channel_lose(struct channel *channel, const struct kind *kind, uint64_t count, uint64_t begin,
                  uint64_t end)
{
    struct kind_choice *choice = kind ? &channel->choices.items[kind->index] : NULL;
    if (choice && !choice->wanted)
        return false;
    *(choice ? &choice->lost : &channel->undescribed) += count;
    trace_writer_lose(&channel->writer, count, begin, end);
    return true;
}
