#include "ctf/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "ctf/eosin_env.h"
#include "ctf/metadata.h"

const char *const thread_fact_names[THREAD_FACT_COUNT] = {"vpid", "pid_ns", "procname", "hostname"};

static bool is_plain_integer(const struct node *node)
{
    return node && node->type->kind == TYPE_INTEGER && node->format.bits;
}

static bool is_within(const struct node *node, const struct node *option)
{
    while (node && node != option)
        node = node->parent;
    return node != NULL;
}

/* False if the field is not one that a single load can read. */
static bool plan_number(const struct node *node, struct header_number *number)
{
    unsigned skipped = node->offset % 8, bits = node->format.bits;
    if (!is_plain_integer(node) || node->region != REGION_EVENT_HEADER || node->mark != 0 ||
        node->format.is_signed || skipped + bits > 64)
        return false;
    *number = (struct header_number){
        .mask = low_bits_mask(bits),
        .byte = node->offset / 8,
        .shift = (uint8_t)(node->format.big_endian ? 64 - skipped - bits : skipped),
        .is_swapped = node->format.big_endian != HOST_IS_BIG_ENDIAN,
    };
    return true;
}

/* Adds the form that the header has when `option` (or NULL) is chosen, if that is a plain one. */
static void add_form(struct stream_plan *plan, const struct node *option, struct header_form form)
{
    const struct layout *header = &plan->event_header;
    for (size_t i = 0; i < header->with_roles.count; i++) {
        const struct node *node = header->with_roles.items[i];
        if (node->is_conditional && !is_within(node, option))
            continue;
        struct header_number number;
        if (!plan_number(node, &number) || (node->roles & ROLE_TIME && form.time.mask))
            return;
        if (node->roles & ROLE_EVENT_CLASS)
            form.id = number;
        if (node->roles & ROLE_TIME)
            form.time = number;
    }
    plan->forms[plan->form_count++] = form;
}

/* Nearly every tracer's header is either fixed, or a selector and a variant of fixed options. */
static void find_header_forms(struct stream_plan *plan)
{
    const struct layout *header = &plan->event_header;
    const struct step *steps = header->program;
    if (header->is_fixed) {
        add_form(plan, NULL, (struct header_form){{0, UINT64_MAX}, header->fixed_bits});
        return;
    }
    if (steps[0].kind != STEP_SELECT || steps[1].kind != STEP_END || steps[1].offset)
        return;
    const struct node *variant = steps[0].node;
    const struct dependency *dependency = variant->dependency;
    if (!plan_number(dependency->sources.items[0], &plan->selector))
        return;

    for (size_t i = 0; i < dependency->choices.count && i < MAX_HEADER_FORMS; i++) {
        const struct choice *choice = &dependency->choices.items[i];
        const struct node *option = &variant->children[choice->option];
        if (option->program->kind == STEP_END)
            add_form(plan, option, (struct header_form){choice->range, option->program->offset});
    }
}

static const struct node *find_role(const struct layout *layout, unsigned roles)
{
    for (size_t i = 0; i < layout->with_roles.count; i++)
        if (layout->with_roles.items[i]->roles & roles)
            return layout->with_roles.items[i];
    return NULL;
}

/* In CTF 1.8 a time stamp names its clock; failing that it is of the only clock, or in ns. */
static int find_clock(struct trace *trace, struct stream_plan *plan, struct error *error)
{
    static const struct schema_clock nanoseconds = {.name = "default", .frequency = NS_PER_S};
    const struct schema *schema = trace->schema;
    const struct node *stamp = find_role(&plan->event_header, ROLE_TIME);
    const struct node *packet_stamp = find_role(&plan->packet_context, ROLE_TIME | ROLE_END_TIME);
    plan->stamps_events = stamp != NULL;
    if (!stamp || (!stamp->type->clock && packet_stamp))
        stamp = packet_stamp;

    plan->clock = plan->declaration->clock;
    if (!plan->clock && stamp && stamp->type->clock) {
        plan->clock = schema_find_clock(schema, stamp->type->clock);
        if (!plan->clock)
            return error_fail(error,
                              "field %s is mapped to the clock \"%s\", which is not declared",
                              stamp->name, stamp->type->clock);
    } else if (!plan->clock && stamp) {
        plan->clock = schema->clocks.count ? schema->clocks.items[0] : &nanoseconds;
    }
    if (plan->clock) {
        plan->clock_offset = clock_to_ns(plan->clock, 0);
        plan->counts_ns = plan->clock->frequency == NS_PER_S;
    }
    return 0;
}

static int compile_stream(struct trace *trace, struct stream_plan *plan, struct error *error)
{
    const struct field_type *types[SCOPE_COUNT] = {
        [SCOPE_PACKET_CONTEXT] = plan->declaration->packet_context,
        [SCOPE_EVENT_HEADER] = plan->declaration->event_header,
    };
    plan->trace = trace;
    plan->roots[SCOPE_PACKET_HEADER] = trace->header_root;
    if (plan_layout(&trace->planner, &plan->packet_context, types, plan->roots,
                    SCOPE_PACKET_CONTEXT, SCOPE_PACKET_CONTEXT, trace->packet_header.mark_count,
                    error) < 0 ||
        plan_layout(&trace->planner, &plan->event_header, types, plan->roots, SCOPE_EVENT_HEADER,
                    SCOPE_EVENT_HEADER, 0, error) < 0)
        return -1;
    if (plan->packet_context.mark_count > trace->most_packet_marks)
        trace->most_packet_marks = plan->packet_context.mark_count;
    plan->header_marks =
        arena_allocate(&trace->planner.arena, plan->event_header.mark_count * sizeof(uint32_t));
    find_header_forms(plan);
    return find_clock(trace, plan, error);
}

static bool env_is(const struct schema *schema, const char *name, const char *wanted)
{
    const char *found = schema_env_string(schema, name);
    return found && strcmp(found, wanted) == 0;
}

static int64_t env_integer(const struct schema *schema, const char *name)
{
    const struct value *value = schema_env(schema, name);
    return value && value->kind != VALUE_STRING ? value->signed_integer : 0;
}

static void find_implied_facts(struct class_plan *plan)
{
    const struct node *vtid = node_member(plan->roots[SCOPE_STREAM_CONTEXT], "vtid");
    plan->vtid = plan->trace->has_trailers && is_plain_integer(vtid) ? vtid : NULL;
    for (int fact = 0; fact < THREAD_FACT_COUNT; fact++) {
        const char *name = thread_fact_names[fact];
        if ((plan->vtid || (fact == THREAD_HOSTNAME && plan->trace->hostname)) &&
            !node_member(plan->roots[SCOPE_PACKET_CONTEXT], name) &&
            !node_member(plan->roots[SCOPE_STREAM_CONTEXT], name) &&
            !node_member(plan->roots[SCOPE_EVENT_CONTEXT], name))
            plan->implied_facts |= 1U << fact;
    }
}

static int compile_class(struct trace *trace, struct class_plan *plan, struct error *error)
{
    const struct schema_event *event = plan->class.declaration;
    struct stream_plan *stream = trace->streams;
    while (stream->declaration != event->stream)
        stream++;
    const struct field_type *types[SCOPE_COUNT] = {
        [SCOPE_STREAM_CONTEXT] = event->stream->event_context,
        [SCOPE_EVENT_CONTEXT] = event->context,
        [SCOPE_PAYLOAD] = event->payload,
    };
    memcpy(plan->roots, stream->roots, sizeof(plan->roots));
    if (plan_layout(&trace->planner, &plan->body, types, plan->roots, SCOPE_STREAM_CONTEXT,
                    SCOPE_PAYLOAD, 0, error) < 0)
        return -1;
    if (plan->body.mark_count > trace->most_body_marks)
        trace->most_body_marks = plan->body.mark_count;

    plan->trace = trace;
    find_implied_facts(plan);
    plan->class.has_time = stream->clock != NULL;
    plan->class.clock_offset = stream->clock_offset;
    plan->class.replayed = env_is(trace->schema, "tracer_name", "eosin") &&
                           node_member(plan->roots[SCOPE_EVENT_CONTEXT], "replayed");
    return arena_push(&trace->planner.arena, &stream->classes, plan) ? 0 : error_no_memory(error);
}

static uint64_t id_of(const struct class_plan *plan)
{
    return plan->class.declaration->id;
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = id_of(*(struct class_plan *const *)left);
    uint64_t b = id_of(*(struct class_plan *const *)right);
    return (a > b) - (a < b);
}

static int index_classes(struct trace *trace, struct stream_plan *plan, size_t *at,
                         struct error *error)
{
    size_t count = plan->classes.count;
    struct class_plan **classes = plan->classes.items;
    if (!count)
        return 0;
    qsort(classes, count, sizeof(*classes), by_id);
    plan->small_id_count = 4 * count + 256;
    plan->by_small_id =
        arena_allocate(&trace->planner.arena, plan->small_id_count * sizeof(*classes));
    if (!plan->by_small_id)
        return error_no_memory(error);

    for (size_t i = 0; i < count; i++) {
        uint64_t id = id_of(classes[i]);
        *at = classes[i]->class.declaration->source_offset;
        if (i > 0 && id == id_of(classes[i - 1]))
            return error_fail(error, "events \"%s\" and \"%s\" have the same id, %" PRIu64,
                              classes[i - 1]->class.name, classes[i]->class.name, id);
        if (id < plan->small_id_count)
            plan->by_small_id[id] = classes[i];
    }
    return 0;
}

const struct class_plan *stream_plan_search(const struct stream_plan *plan, uint64_t id)
{
    size_t low = 0, high = plan->classes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (id_of(plan->classes.items[middle]) == id)
            return plan->classes.items[middle];
        if (id_of(plan->classes.items[middle]) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static int compile_packet_header(struct trace *trace, struct error *error)
{
    const struct schema *schema = trace->schema;
    const struct field_type *types[SCOPE_COUNT] = {schema->packet_header};
    const struct node *roots[SCOPE_COUNT] = {0};
    if (plan_layout(&trace->planner, &trace->packet_header, types, roots, SCOPE_PACKET_HEADER,
                    SCOPE_PACKET_HEADER, 0, error) < 0)
        return error_prefix(error, "the packet header: ");
    trace->header_root = roots[SCOPE_PACKET_HEADER];
    trace->most_packet_marks = trace->packet_header.mark_count;

    const struct node *magic = find_role(&trace->packet_header, ROLE_MAGIC);
    if (is_plain_integer(magic) && magic->format.bits == 32 && !magic->is_conditional &&
        magic->mark == 0 && magic->offset == 0)
        trace->magic = magic;
    trace->has_trailers =
        env_is(schema, "tracer_name", "eosin") && env_integer(schema, ENV_FORMAT) > 0;
    trace->hostname = schema_env_string(schema, "hostname") ? schema_env(schema, "hostname") : NULL;
    trace->loss_is_upper_bound = env_integer(schema, ENV_LOSS_IS_UPPER_BOUND) != 0;

    bool lttng = env_is(schema, "tracer_name", "lttng-ust") ||
                 env_is(schema, "tracer_name", "lttng-modules");
    if (lttng && env_integer(schema, "tracer_major") <= 2 &&
        env_integer(schema, "tracer_minor") < 11)
        trace->end_time_error = NS_PER_S;
    return 0;
}

/* `*at` follows the part of the metadata that is in hand. */
static int compile_all(struct trace *trace, size_t first_class_index, size_t *at,
                       struct error *error)
{
    const struct schema *schema = trace->schema;
    struct arena *arena = &trace->planner.arena;
    trace->streams = arena_allocate(arena, schema->streams.count * sizeof(*trace->streams));
    trace->classes = arena_allocate(arena, schema->events.count * sizeof(*trace->classes));
    if (!trace->streams || !trace->classes || schema_failed(schema))
        return error_no_memory(error);
    if (compile_packet_header(trace, error) < 0)
        return -1;

    for (size_t i = 0; i < schema->streams.count; i++) {
        trace->streams[i].declaration = schema->streams.items[i];
        *at = schema->streams.items[i]->source_offset;
        if (compile_stream(trace, &trace->streams[i], error) < 0)
            return error_prefix(error, "stream %" PRIu64 ": ", schema->streams.items[i]->id);
    }
    for (size_t i = 0; i < schema->events.count; i++) {
        const struct schema_event *event = schema->events.items[i];
        trace->classes[i].class = (struct event_class){
            .name = event->name,
            .index = first_class_index + i,
            .schema = schema,
            .declaration = event,
            .plan = &trace->classes[i],
        };
        *at = event->source_offset;
        if (compile_class(trace, &trace->classes[i], error) < 0)
            return error_prefix(error, "event \"%s\": ", event->name);
    }
    for (size_t i = 0; i < schema->streams.count; i++)
        if (index_classes(trace, &trace->streams[i], at, error) < 0)
            return -1;
    return arena->failed ? error_no_memory(error) : 0;
}

int trace_compile(struct trace **out, struct schema *schema, const char *source,
                  size_t first_class_index, struct error *error)
{
    struct trace *trace = calloc(1, sizeof(*trace));
    if (!trace) {
        schema_destroy(schema);
        return error_no_memory(error);
    }
    trace->schema = schema;
    trace->planner.schema = schema;
    trace->most_body_marks = 1;
    size_t at = schema->packet_header_offset;
    if (compile_all(trace, first_class_index, &at, error) < 0) {
        if (source)
            metadata_add_place(error, source, at);
        trace_destroy(trace);
        return -1;
    }
    *out = trace;
    return 0;
}

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    planner_free(&trace->planner);
    schema_destroy(trace->schema);
    free(trace);
}
