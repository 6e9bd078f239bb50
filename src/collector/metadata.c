#include "collector/metadata.h"

#include <stdio.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "buffer/record.h"
#include "buffer/stamps.h"
#include "ctf/eosin_env.h"

#define CLOCK_NAME "monotonic"

/* The type of a field, or of its elements if it is an array. */
static struct field_type *scalar(struct schema *schema, unsigned type)
{
    unsigned bits = (type & EOSIN_TYPE_SIZE) * 8;
    if (is_string_type(type))
        return schema_string(schema);
    if ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_REAL)
        return schema_real(schema, bits);
    return schema_integer(schema, bits, (type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_SIGNED,
                          type & EOSIN_TYPE_HEX ? 16 : 10);
}

int64_t metadata_clock_offset(void)
{
    int64_t offset = 0;
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = clock_ns(CLOCK_MONOTONIC), real = clock_ns(CLOCK_REALTIME);
        uint64_t width = clock_ns(CLOCK_MONOTONIC) - before;
        if (width < narrowest) {
            narrowest = width;
            offset = (int64_t)(real - before - width / 2);
        }
    }
    return offset;
}

void metadata_set_clock_offset(struct schema *schema, int64_t offset)
{
    struct schema_clock *clock = schema->clocks.items[0];
    int64_t rest = (offset % NS_PER_S + NS_PER_S) % NS_PER_S;
    clock->offset_seconds = (offset - rest) / NS_PER_S;
    clock->offset_cycles = (uint64_t)rest;
}

bool metadata_boot_id(uint8_t *uuid)
{
    FILE *boot = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!boot)
        return false;
    int bytes = 0;
    while (bytes < UUID_SIZE && fscanf(boot, "%2hhx-", &uuid[bytes]) == 1)
        bytes++;
    fclose(boot);
    return bytes == UUID_SIZE;
}

/* With the boot's id, other tools merge this trace with LTTng's of the same boot. */
static void add_clock(struct schema *schema, int64_t offset)
{
    struct schema_clock *clock = schema_add_clock(schema, CLOCK_NAME, offset);
    if (clock)
        clock->has_uuid = metadata_boot_id(clock->uuid);
}

void metadata_draw_uuid(struct schema *schema)
{
    if (getrandom(schema->uuid, UUID_SIZE, GRND_NONBLOCK) != UUID_SIZE) {
        uint64_t times[2] = {clock_ns(CLOCK_REALTIME), clock_ns(CLOCK_MONOTONIC)};
        memcpy(schema->uuid, times, UUID_SIZE);
    }
    schema->has_uuid = true;
}

static void add_identity(struct schema *schema)
{
    struct utsname system;
    metadata_draw_uuid(schema);
    if (uname(&system) == 0)
        schema_set_env_string(schema, "hostname", system.nodename);
    schema_set_env_string(schema, "domain", "ust");
    schema_set_env_string(schema, "tracer_name", "eosin");
    schema_set_env_integer(schema, ENV_FORMAT, 1);
}

struct schema *metadata_create(unsigned version, int64_t clock_offset,
                               const struct context *contexts, size_t context_count)
{
    struct schema *schema = schema_create();
    struct schema_stream *stream = schema ? schema_add_stream(schema, 0) : NULL;
    if (!stream)
        return schema;
    schema->version = version;
    add_identity(schema);
    add_clock(schema, clock_offset);
    if (!schema->clocks.count)
        return schema;
    schema->clocks.items[0]->from_epoch = true;
    stream->clock = schema->clocks.items[0];

    struct field_type *context = schema_struct(schema);
    schema_add_member(schema, context, "vtid", schema_signed(schema, 32));
    for (size_t i = 0; i < context_count; i++)
        schema_add_member(schema, context, contexts[i].name, scalar(schema, contexts[i].type));

    schema->packet_header = framing_packet_header(schema);
    stream->packet_context = framing_packet_context(schema, stream->clock);
    stream->event_header = framing_event_header(schema, stream->clock);
    stream->event_context = context;
    return schema;
}

static void add_field(struct schema *schema, struct field_type *payload,
                      const struct kind_field *field)
{
    struct field_type *type = scalar(schema, field->type);
    for (size_t i = 0; i < field->labels.count; i++) {
        /* A label's value is what the field would hold, were it given that constant. */
        uint64_t value = widen_integer((uint64_t)field->labels.items[i].value, field->type);
        int64_t exact = field->labels.items[i].value;
        unsigned bits = (field->type & EOSIN_TYPE_SIZE) * 8;
        if (bits == 64 || (exact >> bits == 0) || (exact >> (bits - 1) == -1))
            schema_add_label(schema, type, field->labels.items[i].name, value, value);
    }
    if (field->count_name) {
        schema_add_member(schema, payload, field->count_name, schema_unsigned(schema, 32));
        type = schema_sequence(schema, type, field->count_name);
    }
    schema_add_member(schema, payload, field->name, type);
}

uint32_t metadata_add_event(struct schema *schema, const struct kind *kind, bool replayed)
{
    struct field_type *payload = schema_struct(schema), *context = NULL;
    for (size_t i = 0; i < kind->field_count; i++)
        add_field(schema, payload, &kind->fields[i]);
    if (replayed) {
        context = schema_struct(schema);
        schema_add_member(schema, context, "replayed", schema_unsigned(schema, 8));
    }

    uint32_t id = (uint32_t)schema->events.count;
    struct schema_event *event =
        schema_add_event(schema, schema->streams.items[0], id, kind->name, payload);
    if (event) {
        event->log_level = kind->level;
        event->context = context;
    }
    return id;
}
