#include "export/ctf/ctf_trace.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/files.h"
#include "ctf/ctf2_write.h"
#include "ctf/framing.h"
#include "ctf/tsdl_write.h"
#include "export/ctf/ctf_names.h"

/*
 * Readers take traces with one UUID for parts of one trace, so the export needs its own. It begins
 * as the old one does, since their order settles ties between the events of different traces.
 */
static int make_uuid(struct ctf_trace *trace, size_t number, struct error *error)
{
    uint8_t *uuid = trace->schema->uuid;
    if (getrandom(uuid, UUID_SIZE, 0) != UUID_SIZE)
        return error_from_errno(error, "cannot make a UUID");
    memcpy(uuid, trace->old->schema->uuid, UUID_SIZE / 2);
    uuid[UUID_SIZE / 2] = (uint8_t)(0x80 | (number & 0x3f));
    trace->schema->has_uuid = true;
    return 0;
}

/*
 * babeltrace2 mends the packet times of old versions of barectf, and aborts if a packet is empty,
 * as those that record a loss are. It leaves a trace alone if it does not know the version.
 */
static bool invites_repair(const struct schema *old, const char *name)
{
    const char *tracer = schema_env_string(old, "tracer_name");
    return tracer && strcmp(tracer, "barectf") == 0 && strcmp(name, "tracer_major") == 0 &&
           schema_env(old, name)->signed_integer < 3;
}

static void copy_env(struct schema *schema, const struct schema *old, struct ctf_changes *changes)
{
    for (size_t i = 0; i < old->env.count; i++) {
        const struct schema_env *entry = &old->env.items[i];
        const char *name = entry->name;
        if (invites_repair(old, name)) {
            name = "original_tracer_major";
        } else if (schema->version < 2 && !tsdl_is_plain_name(name)) {
            ctf_note_change(changes, CHANGE_NAME, name);
            const char *stem = name = ctf_plain_name(schema, name);
            for (size_t number = 2; name && (schema_env(old, name) || schema_env(schema, name));)
                name = ctf_numbered_name(schema, stem, number++);
        }
        if (name && entry->value.kind == VALUE_STRING)
            schema_set_env_string(schema, name, entry->value.string.bytes);
        else if (name)
            schema_set_env_integer(schema, name, entry->value.signed_integer);
    }
}

static const struct schema_clock *copy_clock(struct ctf_trace *trace,
                                             const struct schema_clock *old)
{
    struct schema *schema = trace->schema;
    const char *stem = schema->version < 2 ? ctf_plain_name(schema, old->name) : old->name;
    const char *name = stem;
    for (size_t number = 2; name && schema_find_clock(schema, name);)
        name = ctf_numbered_name(schema, stem, number++);
    struct schema_clock *clock = name ? schema_add_clock(schema, name, 0) : NULL;
    if (!clock)
        return NULL;
    *clock = *old;
    clock->name = name;

    /* LTTng's CTF 1.8 does not say that its clock counts from 1970, but readers know it. */
    const char *tracer = schema_env_string(schema, "tracer_name");
    clock->from_epoch |=
        tracer && strncmp(tracer, "lttng", 5) == 0 && trace->old->schema->version < 2;
    return clock;
}

/* The old clocks were copied in order. One that a reader had to assume comes after them. */
static const struct schema_clock *clock_for(struct ctf_trace *trace, const struct schema_clock *old)
{
    const struct schema *old_schema = trace->old->schema;
    size_t i = 0;
    if (!old)
        return NULL;
    while (i < old_schema->clocks.count && old_schema->clocks.items[i] != old)
        i++;
    return i < trace->schema->clocks.count ? trace->schema->clocks.items[i]
                                           : copy_clock(trace, old);
}

/* The headers are made anew, so a field that meant nothing to a reader has no place. */
static void note_header_fields(struct ctf_changes *changes, const struct node *node)
{
    for (uint32_t i = 0; node && i < node->child_count; i++) {
        const struct node *child = &node->children[i];
        if (child->type->kind == TYPE_STRUCT || node_is_choice(child))
            note_header_fields(changes, child);
        else if (!child->roles)
            ctf_note_change(changes, CHANGE_HEADER_FIELD, child->name);
    }
}

static struct schema_stream *add_stream(struct ctf_trace *trace, uint64_t id,
                                        const struct stream_plan *old, struct field_type **context)
{
    struct schema_stream *stream = schema_add_stream(trace->schema, id);
    if (!stream)
        return NULL;
    stream->clock = clock_for(trace, old->clock);
    stream->packet_context = *context = framing_packet_context(trace->schema, stream->clock);
    stream->event_header = framing_event_header(trace->schema, stream->clock);
    return schema_failed(trace->schema) ? NULL : stream;
}

/* `shaper` is a copy, which has shaped what the stream's events have in common. */
static void describe_event(struct ctf_trace *trace, struct shaper shaper,
                           const struct schema_stream *stream, const struct class_plan *old,
                           uint64_t id)
{
    const struct schema_event *declaration = old->class.declaration;
    struct schema_event *event = schema_add_event(trace->schema, stream, id, old->class.name, NULL);
    if (!event)
        return;
    shaper.roots = old->roots;
    event->context = shape_scope(&shaper, SCOPE_EVENT_CONTEXT, NULL);
    event->payload = shape_scope(&shaper, SCOPE_PAYLOAD, NULL);
    event->log_level = declaration->log_level;
    if (trace->schema->version >= 2 && event->log_level > CTF2_LOG_LEVEL_MAX)
        ctf_note_change(shaper.changes, CHANGE_LOG_LEVEL, declaration->name);

    struct ctf_event_class *class = &trace->events[old - trace->old->classes];
    class->id = (uint32_t)id;
    class->copy_alignment = shaper.is_recoded ? 0 : shaper.most_alignment;
    class->alignment = old->body.alignment;
    for (int scope = SCOPE_STREAM_CONTEXT; scope < SCOPE_COUNT; scope++)
        class->shapes[scope] = shaper.shapes[scope];
}

static void describe_stream(struct ctf_trace *trace, size_t index, uint64_t id,
                            struct ctf_changes *changes)
{
    const struct stream_plan *old = &trace->old->streams[index];
    struct shaper shaper = {trace->schema, changes, old->roots};
    struct field_type *context;
    struct schema_stream *stream = add_stream(trace, id, old, &context);
    if (!stream)
        return;
    note_header_fields(changes, old->roots[SCOPE_EVENT_HEADER]);
    shape_scope(&shaper, SCOPE_PACKET_CONTEXT, context);
    trace->streams[index] =
        (struct ctf_stream_class){stream, old, shaper.shapes[SCOPE_PACKET_CONTEXT]};
    if (!old->classes.count || schema_failed(trace->schema))
        return;

    struct class_plan *const *classes = old->classes.items;
    shaper.roots = classes[0]->roots;
    shaper.is_recoded = false;
    shaper.most_alignment = 8;
    stream->event_context = shape_scope(&shaper, SCOPE_STREAM_CONTEXT, NULL);
    bool ids_fit = classes[old->classes.count - 1]->class.declaration->id <= UINT32_MAX;
    for (size_t i = 0; i < old->classes.count && !schema_failed(trace->schema); i++)
        describe_event(trace, shaper, stream, classes[i],
                       ids_fit ? classes[i]->class.declaration->id : i);
}

int ctf_trace_describe(struct ctf_trace *trace, unsigned version, size_t number, const char *folder,
                       struct ctf_changes *changes, struct error *error)
{
    const struct schema *old = trace->old->schema;
    struct schema *schema = trace->schema = schema_create();
    if (!schema || !distinct_name(&trace->files, "metadata") ||
        !distinct_name(&trace->files, "index"))
        return error_no_memory(error);
    schema->version = version;
    schema->big_endian = old->big_endian;
    if (make_uuid(trace, number, error) < 0)
        return -1;
    trace->folder = arena_string(&schema->arena, folder);
    trace->streams = arena_allocate(&schema->arena, old->streams.count * sizeof(*trace->streams));
    trace->events = arena_allocate(&schema->arena, old->events.count * sizeof(*trace->events));
    schema->packet_header = framing_packet_header(schema);
    note_header_fields(changes, trace->old->header_root);
    copy_env(schema, old, changes);
    for (size_t i = 0; i < old->clocks.count; i++)
        copy_clock(trace, old->clocks.items[i]);

    bool ids_fit = true;
    for (size_t i = 0; i < old->streams.count; i++)
        ids_fit &= old->streams.items[i]->id <= UINT32_MAX;
    for (size_t i = 0; i < old->streams.count && !schema_failed(schema); i++)
        describe_stream(trace, i, ids_fit ? old->streams.items[i]->id : i, changes);
    return schema_failed(schema) ? error_no_memory(error) : 0;
}

const struct ctf_stream_class *ctf_trace_spare_class(struct ctf_trace *trace)
{
    if (!trace->spare.declaration) {
        struct field_type *context;
        uint64_t id = 0;
        while (schema_find_stream(trace->schema, id))
            id++;
        trace->spare.old = trace->old->streams;
        trace->spare.declaration = add_stream(trace, id, trace->spare.old, &context);
    }
    return trace->spare.declaration ? &trace->spare : NULL;
}

int ctf_trace_append(const struct ctf_trace *trace, const char *name, const struct text *bytes,
                     struct error *error)
{
    struct text path = {0};
    text_format(&path, "%s/%s", trace->folder, name);
    int result = path.failed || bytes->failed ? error_no_memory(error) : 0;
    int descriptor = -1;
    if (result == 0) {
        descriptor = open(text_string(&path), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0 ||
            !write_bytes_at(descriptor, bytes->data, bytes->length, lseek(descriptor, 0, SEEK_END)))
            result = error_from_errno(error, "cannot write %s", text_string(&path));
    }
    if (descriptor >= 0 && close(descriptor) < 0 && result == 0)
        result = error_from_errno(error, "cannot write %s", text_string(&path));
    text_free(&path);
    return result;
}

int ctf_trace_write_metadata(const struct ctf_trace *trace, struct error *error)
{
    struct text text = {0};
    int result = trace->schema->version < 2 ? tsdl_write(trace->schema, &text, error)
                                            : ctf2_write(trace->schema, &text, error);
    if (result == 0)
        result = ctf_trace_append(trace, "metadata", &text, error);
    text_free(&text);
    return result;
}

void ctf_trace_free(struct ctf_trace *trace)
{
    schema_destroy(trace->schema);
    distinct_names_free(&trace->files);
    distinct_names_free(&trace->instances);
}
