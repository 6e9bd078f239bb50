#include "analysis/snapshot_reason.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/flow/flow_matcher.h"
#include "ctf/eosin_env.h"
#include "ctf/trace.h"

static int64_t env_integer(const struct schema *schema, const char *name)
{
    return value_integer_or(schema_env(schema, name), 0);
}

/* A snapshot of several channels is several traces, which all tell the same. */
static const struct trace *find_triggered(const struct cursor *cursor)
{
    const struct trace *found = NULL;
    for (size_t i = 0; i < cursor_schema_count(cursor); i++) {
        const struct schema *schema = cursor_schema(cursor, i);
        if (!schema_env_string(schema, ENV_TRIGGER_NAME) || !schema->streams.count)
            continue;
        if (found &&
            env_integer(found->schema, ENV_TRIGGER_END) != env_integer(schema, ENV_TRIGGER_END))
            return NULL;
        found = found ? found : cursor_trace(cursor, i);
    }
    return cursor_snapshot_count(cursor) > 1 ? NULL : found;
}

static bool is_short(const struct cursor *cursor)
{
    for (size_t i = 0; i < cursor_schema_count(cursor); i++) {
        const struct schema *schema = cursor_schema(cursor, i);
        int64_t wanted = env_integer(schema, ENV_TRIGGER_SPAN_BEGIN);
        if (wanted && env_integer(schema, ENV_SNAPSHOT_BEGIN) > wanted)
            return true;
    }
    return false;
}

static const struct value *numbered(const struct schema *schema, const char *prefix, size_t index)
{
    char name[64];
    snprintf(name, sizeof(name), "%s%zu", prefix, index);
    return schema_env(schema, name);
}

static int read_steps(struct snapshot_reason *reason, const struct trace *trace,
                      struct error *error)
{
    const struct schema *schema = trace->schema;
    const struct value *name;
    for (size_t i = 0;
         (name = numbered(schema, ENV_TRIGGER_EVENT_NAME_PREFIX, i)) &&
         name->kind == VALUE_STRING && (!reason->flow || i < reason->flow->stages.count);
         i++) {
        int64_t cycles = value_integer_or(numbered(schema, ENV_TRIGGER_EVENT_TIME_PREFIX, i), 0);
        struct reason_step step = {
            reason->flow ? reason->flow->stages.items[i].label : name->string.bytes,
            name->string.bytes,
            (uint64_t)cycles,
            stream_plan_time(trace->streams, (uint64_t)cycles),
            value_integer_or(numbered(schema, ENV_TRIGGER_EVENT_VTID_PREFIX, i), 0),
        };
        if (!array_push(&reason->steps, step))
            return error_no_memory(error);
    }
    return 0;
}

int snapshot_reason_read(struct snapshot_reason *reason, const struct cursor *cursor,
                         struct error *error)
{
    const struct trace *trace = find_triggered(cursor);
    if (!trace)
        return 0;
    const struct schema *schema = trace->schema;
    const char *condition = schema_env_string(schema, ENV_TRIGGER_CONDITION);
    const char *words = schema_env_string(schema, ENV_TRIGGER_REASON);
    const char *flow = schema_env_string(schema, ENV_FLOW_PREFIX "0");
    *reason = (struct snapshot_reason){
        schema_env_string(schema, ENV_TRIGGER_NAME),
        condition ? condition : "",
        words ? words : "",
        schema_env_string(schema, ENV_TRIGGER_RULE),
        stream_plan_time(trace->streams, (uint64_t)env_integer(schema, ENV_TRIGGER_BEGIN)),
        stream_plan_time(trace->streams, (uint64_t)env_integer(schema, ENV_TRIGGER_END)),
        is_short(cursor),
    };
    if (flow && schema_env(schema, ENV_TRIGGER_FLOW) &&
        flow_definition_parse(&reason->flow, flow, error) < 0)
        return error_prefix(error, "stored in the trace: ");
    return read_steps(reason, trace, error);
}

static int keep_event(struct snapshot_reason *reason, size_t index, const struct event *event,
                      struct error *error)
{
    struct reason_step *step = &reason->steps.items[index];
    struct value thread;
    if (!thread_read_id(&reason->threads, event, &thread))
        return error_no_memory(error);
    if (value_integer_or(&thread, step->vtid) != step->vtid)
        return 0;

    void *memory = malloc(event_copy_size(event));
    if (!memory)
        return error_no_memory(error);
    step->event = event_copy(memory, event);
    const struct reference *at = reason->flow ? &reason->flow->stages.items[index].at : NULL;
    struct field_reader reader = {.reference = at && at->name ? at : NULL};
    int result = flow_read_time(&reader, event, &step->time, error);
    field_reader_free(&reader);
    return result;
}

int snapshot_reason_offer(struct snapshot_reason *reason, const struct event *event,
                          struct error *error)
{
    for (size_t i = 0; i < reason->steps.count; i++) {
        const struct reason_step *step = &reason->steps.items[i];
        if (step->cycles == event->cycles && !step->event && !event->class->replayed &&
            strcmp(step->name, event->class->name) == 0 && keep_event(reason, i, event, error) < 0)
            return -1;
    }
    return 0;
}

const char *snapshot_reason_awaited(const struct snapshot_reason *reason)
{
    size_t reached = reason->steps.count;
    return reason->flow && reached && reached < reason->flow->stages.count
               ? reason->flow->stages.items[reached].label
               : NULL;
}

int64_t snapshot_reason_time(const struct snapshot_reason *reason, size_t step)
{
    const struct reason_step *steps = reason->steps.items;
    while (step > 0 && steps[step].cycles < steps[step - 1].cycles)
        step--;
    return steps[step].time;
}

void snapshot_reason_free(struct snapshot_reason *reason)
{
    for (size_t i = 0; i < reason->steps.count; i++) {
        if (reason->steps.items[i].event)
            event_release(reason->steps.items[i].event);
        free(reason->steps.items[i].event);
    }
    free(reason->steps.items);
    flow_definition_free(reason->flow);
    thread_reader_free(&reason->threads);
}
