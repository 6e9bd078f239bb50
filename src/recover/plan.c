#include "recover/plan.h"

#include "ctf/tsdl_write.h"

struct reader {
    const char *at, *end;
    struct arena *arena;
    bool failed;
};

static bool take_bytes(struct reader *reader, void *to, size_t size)
{
    reader->failed |= reader->arena->failed || size > (size_t)(reader->end - reader->at);
    if (reader->failed)
        return false;
    memcpy(to, reader->at, size);
    reader->at += size;
    return true;
}

static uint32_t take_number(struct reader *reader)
{
    uint32_t number = 0;
    take_bytes(reader, &number, sizeof(number));
    return number;
}

static const char *take_string(struct reader *reader)
{
    const char *string = reader->at, *nul = memchr(string, 0, (size_t)(reader->end - string));
    reader->failed |= !nul;
    if (!nul)
        return "";
    reader->at = nul + 1;
    return string;
}

static void take_strings(struct reader *reader, string_list *strings)
{
    for (uint32_t count = take_number(reader); count && !reader->failed; count--)
        (void)arena_push(reader->arena, strings, take_string(reader));
}

/* A counter is not opened again, since this may be another machine. */
static bool make_sound(struct context *context)
{
    struct error error;
    char name[sizeof(context->name)];
    context->name[sizeof(name) - 1] = '\0';
    memcpy(name, context->name, sizeof(name));
    if (context->extra != EXTRA_COUNTERS)
        return tsdl_is_plain_name(name) && context_find(context, name, NULL, &error) == 0;
    return tsdl_is_plain_name(name) && context->origin == FROM_EXTRA &&
           context->type == (EOSIN_TYPE_UNSIGNED | 8) && context->index < COUNTERS_MAX;
}

static void take_choice(struct reader *reader, struct plan *plan)
{
    for (struct tracked *of = plan->tracker.of; of < plan->tracker.of + TRACKED_COUNT; of++) {
        of->is_limited = take_number(reader);
        for (uint32_t count = take_number(reader); count && !reader->failed; count--)
            (void)arena_push(reader->arena, &of->values, take_number(reader));
    }
    for (uint32_t count = take_number(reader); count && !reader->failed; count--) {
        struct event_rule rule = {.most_severe = (uint8_t)take_number(reader)};
        rule.least_severe = (uint8_t)take_number(reader);
        const char *filter = take_string(reader);
        rule.filter = *filter ? filter : NULL;
        take_strings(reader, &rule.patterns);
        take_strings(reader, &rule.exclusions);
        (void)arena_push(reader->arena, &plan->rules, rule);
    }
}

static void take_plan(struct reader *reader, struct plan *plan)
{
    take_bytes(reader, &plan->head, sizeof(plan->head));
    plan->stored_in = take_string(reader);
    take_strings(reader, &plan->env);
    struct context context;
    for (uint32_t count = take_number(reader);
         count && take_bytes(reader, &context, sizeof(context)); count--)
        reader->failed |=
            !make_sound(&context) || !arena_push(reader->arena, &plan->contexts, context);
    take_choice(reader, plan);
}

bool plans_parse(plan_list *plans, struct arena *arena, const char *bytes, size_t size)
{
    struct reader reader = {bytes, bytes + size, arena};
    while (reader.at < reader.end && !reader.failed) {
        struct plan plan = {0};
        take_plan(&reader, &plan);
        reader.failed = reader.failed || !arena_push(arena, plans, plan) || arena->failed;
    }
    if (reader.failed)
        plans->count = 0;
    return !reader.failed;
}

static int restore_schema(struct trace_writer *writer, const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->contexts.count; i++)
        if (!array_push(&writer->contexts, plan->contexts.items[i]))
            return error_no_memory(error);
    schema_destroy(writer->schema);
    writer->schema = metadata_create(plan->head.writes_ctf2 ? 2 : 1, plan->head.clock_offset,
                                     plan->contexts.items, plan->contexts.count);
    if (!writer->schema || schema_failed(writer->schema))
        return error_no_memory(error);
    memcpy(writer->schema->uuid, plan->head.uuid, UUID_SIZE);
    for (size_t i = 0; i + 1 < plan->env.count; i += 2)
        if (tsdl_is_plain_name(plan->env.items[i]))
            schema_set_env_string(writer->schema, plan->env.items[i], plan->env.items[i + 1]);
    return 0;
}

int plan_make_channel(struct channel **out, const struct plan *plan, struct selection *counters,
                      struct error *error)
{
    struct channel_config config = {.has_facts_last = true, .tracker = &plan->tracker};
    if (channel_create(out, &config, counters, error) < 0 ||
        restore_schema(&(*out)->writer, plan, error) < 0)
        return -1;
    for (size_t i = 0; i < plan->rules.count; i++)
        if (channel_add_rule(*out, &plan->rules.items[i], error) < 0)
            return -1;
    (*out)->state = CHANNEL_ON;
    return 0;
}
