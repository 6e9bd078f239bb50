#include "ctf/schema.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

struct schema *schema_create(void)
{
    struct schema *schema = calloc(1, sizeof(*schema));
    if (schema) {
        schema->version = 1;
        schema->big_endian = HOST_IS_BIG_ENDIAN;
    }
    return schema;
}

void schema_destroy(struct schema *schema)
{
    if (schema)
        arena_free(&schema->arena);
    free(schema);
}

struct field_type *schema_type(struct schema *schema, enum type_kind kind)
{
    struct field_type *type = arena_allocate(&schema->arena, sizeof(*type));
    if (!type)
        return NULL;
    bool is_text = kind == TYPE_STRING || kind == TYPE_TEXT;
    *type = (struct field_type){
        .kind = kind,
        .alignment = is_text || kind == TYPE_BLOB ? 8 : 1,
        .base = 10,
        .unit = is_text,
        .big_endian = schema->big_endian,
    };
    return type;
}

static struct field_type *number(struct schema *schema, enum type_kind kind, unsigned bits)
{
    struct field_type *type = schema_type(schema, kind);
    if (type) {
        type->bits = bits;
        type->alignment = bits % 8 ? 1 : 8;
    }
    return type;
}

struct field_type *schema_integer(struct schema *schema, unsigned bits, bool is_signed,
                                  unsigned base)
{
    struct field_type *type = number(schema, TYPE_INTEGER, bits);
    if (type) {
        type->is_signed = is_signed;
        type->base = base;
    }
    return type;
}

struct field_type *schema_unsigned(struct schema *schema, unsigned bits)
{
    return schema_integer(schema, bits, false, 10);
}

struct field_type *schema_signed(struct schema *schema, unsigned bits)
{
    return schema_integer(schema, bits, true, 10);
}

struct field_type *schema_timestamp(struct schema *schema, unsigned bits, const char *clock)
{
    struct field_type *type = schema_unsigned(schema, bits);
    if (type)
        type->clock = arena_string(&schema->arena, clock);
    return type;
}

struct field_type *schema_real(struct schema *schema, unsigned bits)
{
    return number(schema, TYPE_REAL, bits);
}

struct field_type *schema_string(struct schema *schema)
{
    return schema_type(schema, TYPE_STRING);
}

struct field_type *schema_struct(struct schema *schema)
{
    return schema_type(schema, TYPE_STRUCT);
}

struct field_type *schema_array(struct schema *schema, const struct field_type *element,
                                uint64_t length)
{
    struct field_type *type = element ? schema_type(schema, TYPE_ARRAY) : NULL;
    if (type) {
        type->element = element;
        type->length = length;
    }
    return type;
}

struct field_type *schema_text(struct schema *schema, uint64_t length)
{
    struct field_type *type = schema_type(schema, TYPE_TEXT);
    if (type)
        type->length = length;
    return type;
}

static struct field_type *depend_on(struct schema *schema, struct field_type *type,
                                    const char *name)
{
    struct field_location *location = arena_allocate(&schema->arena, sizeof(*location));
    const char *copy = arena_string(&schema->arena, name);
    if (!type || !location || !copy || !arena_push(&schema->arena, &location->names, copy))
        return NULL;
    type->location = location;
    return type;
}

struct field_type *schema_sequence(struct schema *schema, const struct field_type *element,
                                   const char *length_field)
{
    return depend_on(schema, schema_array(schema, element, 0), length_field);
}

struct field_type *schema_variant(struct schema *schema, const char *selector)
{
    return depend_on(schema, schema_type(schema, TYPE_VARIANT), selector);
}

struct type_member *schema_add_member(struct schema *schema, struct field_type *parent,
                                      const char *name, const struct field_type *type)
{
    struct type_member member = {.name = arena_string(&schema->arena, name), .type = type};
    member.written = member.name;
    if (!parent || !type || !member.name || !arena_push(&schema->arena, &parent->members, member))
        return NULL;
    return &parent->members.items[parent->members.count - 1];
}

void schema_add_label(struct schema *schema, struct field_type *integer, const char *name,
                      uint64_t low, uint64_t high)
{
    struct type_label label = {arena_string(&schema->arena, name), {low, high}};
    if (integer && label.name)
        (void)arena_push(&schema->arena, &integer->labels, label);
}

struct schema_clock *schema_add_clock(struct schema *schema, const char *name, int64_t offset_ns)
{
    struct schema_clock *clock = arena_allocate(&schema->arena, sizeof(*clock));
    if (!clock)
        return NULL;
    int64_t rest = offset_ns % NS_PER_S;
    *clock = (struct schema_clock){
        .name = arena_string(&schema->arena, name),
        .frequency = NS_PER_S,
        .offset_seconds = offset_ns / NS_PER_S - (rest < 0),
        .offset_cycles = (uint64_t)(rest < 0 ? rest + NS_PER_S : rest),
    };
    return clock->name && arena_push(&schema->arena, &schema->clocks, clock) ? clock : NULL;
}

struct schema_stream *schema_add_stream(struct schema *schema, uint64_t id)
{
    struct schema_stream *stream = arena_allocate(&schema->arena, sizeof(*stream));
    if (!stream || !arena_push(&schema->arena, &schema->streams, stream))
        return NULL;
    stream->id = id;
    return stream;
}

struct schema_event *schema_add_event(struct schema *schema, const struct schema_stream *stream,
                                      uint64_t id, const char *name,
                                      const struct field_type *payload)
{
    struct schema_event *event = arena_allocate(&schema->arena, sizeof(*event));
    if (!event || !stream)
        return NULL;
    *event = (struct schema_event){
        .stream = stream,
        .id = id,
        .name = arena_string(&schema->arena, name),
        .log_level = NO_LOG_LEVEL,
        .payload = payload,
    };
    return event->name && arena_push(&schema->arena, &schema->events, event) ? event : NULL;
}

static struct value *find_env(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->env.count; i++)
        if (strcmp(schema->env.items[i].name, name) == 0)
            return &schema->env.items[i].value;
    return NULL;
}

static void set_env(struct schema *schema, const char *name, struct value value)
{
    struct value *known = find_env(schema, name);
    if (known)
        *known = value;
    else if ((name = arena_string(&schema->arena, name)))
        (void)arena_push(&schema->arena, &schema->env, (struct schema_env){name, value});
}

void schema_set_env_string(struct schema *schema, const char *name, const char *string)
{
    const char *copy = arena_string(&schema->arena, string);
    if (copy)
        set_env(schema, name, (struct value){VALUE_STRING, .string = {copy, strlen(copy)}});
}

void schema_set_env_integer(struct schema *schema, const char *name, int64_t integer)
{
    set_env(schema, name, (struct value){VALUE_SIGNED, .signed_integer = integer});
}

const struct value *schema_env(const struct schema *schema, const char *name)
{
    return find_env(schema, name);
}

const char *schema_env_string(const struct schema *schema, const char *name)
{
    const struct value *value = find_env(schema, name);
    return value && value->kind == VALUE_STRING ? value->string.bytes : NULL;
}

struct schema_clock *schema_find_clock(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->clocks.count; i++)
        if (strcmp(schema->clocks.items[i]->name, name) == 0)
            return schema->clocks.items[i];
    return NULL;
}

struct schema_stream *schema_find_stream(const struct schema *schema, uint64_t id)
{
    for (size_t i = 0; i < schema->streams.count; i++)
        if (schema->streams.items[i]->id == id)
            return schema->streams.items[i];
    return NULL;
}

unsigned schema_roles(const struct schema *schema, enum scope scope,
                      const struct type_member *member)
{
    static const struct {
        const char *name;
        enum scope scope;
        enum role role;
    } implied[] = {
        {"magic", SCOPE_PACKET_HEADER, ROLE_MAGIC},
        {"uuid", SCOPE_PACKET_HEADER, ROLE_UUID},
        {"stream_id", SCOPE_PACKET_HEADER, ROLE_STREAM_CLASS},
        {"stream_instance_id", SCOPE_PACKET_HEADER, ROLE_STREAM_INSTANCE},
        {"packet_size", SCOPE_PACKET_CONTEXT, ROLE_PACKET_SIZE},
        {"content_size", SCOPE_PACKET_CONTEXT, ROLE_CONTENT_SIZE},
        {"timestamp_begin", SCOPE_PACKET_CONTEXT, ROLE_TIME},
        {"timestamp_end", SCOPE_PACKET_CONTEXT, ROLE_END_TIME},
        {"events_discarded", SCOPE_PACKET_CONTEXT, ROLE_DISCARDED},
        {"packet_seq_num", SCOPE_PACKET_CONTEXT, ROLE_SEQUENCE},
        {"id", SCOPE_EVENT_HEADER, ROLE_EVENT_CLASS},
        {"timestamp", SCOPE_EVENT_HEADER, ROLE_TIME},
    };
    const struct field_type *type = member->type;
    if (scope > SCOPE_EVENT_HEADER)
        return 0;
    if (schema->version >= 2) {
        unsigned allowed = 0;
        for (size_t i = 0; i < COUNT_OF(implied); i++)
            allowed |= implied[i].scope == scope ? implied[i].role : 0;
        return type->roles & allowed;
    }

    bool is_uuid = type->kind == TYPE_ARRAY && type->length == UUID_SIZE &&
                   type->element->bits == 8 && type->element->alignment == 8;
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (implied[i].scope == scope && strcmp(implied[i].name, member->name) == 0 &&
            (implied[i].role == ROLE_UUID ? is_uuid : type->kind == TYPE_INTEGER))
            return implied[i].role;
    return scope == SCOPE_EVENT_HEADER && type->clock ? ROLE_TIME : 0;
}

const char *type_label_of(const struct field_type *type, uint64_t integer)
{
    for (size_t i = 0; type->kind == TYPE_INTEGER && i < type->labels.count; i++)
        if (range_holds(type->labels.items[i].range, integer))
            return type->labels.items[i].name;
    return NULL;
}

struct uuid_text format_uuid(const uint8_t *uuid)
{
    struct uuid_text text;
    char *at = text.string;
    for (int i = 0; i < UUID_SIZE; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        at += snprintf(at, 3, "%02x", uuid[i]);
    }
    return text;
}

bool parse_uuid(const char *string, uint8_t *uuid)
{
    for (int i = 0; i < UUID_SIZE; i++, string += 2) {
        string += *string == '-';
        if (!isxdigit((unsigned char)string[0]) || !isxdigit((unsigned char)string[1]))
            return false;
        uuid[i] = (uint8_t)strtoul((char[]){string[0], string[1], 0}, NULL, 16);
    }
    return !*string;
}

/* Goes through a double, as babeltrace2 does, so that both show the same nanosecond. */
uint64_t cycles_to_ns(uint64_t cycles, uint64_t frequency)
{
    if (frequency == NS_PER_S)
        return cycles;
    double ns = 1e9 * (double)cycles / (double)frequency;
    return ns < 0x1p63 ? (uint64_t)ns : INT64_MAX;
}

int64_t clock_to_ns(const struct schema_clock *clock, uint64_t cycles)
{
    int64_t seconds, ns;
    if (__builtin_add_overflow(clock->offset_seconds, clock->offset_cycles / clock->frequency,
                               &seconds) ||
        __builtin_mul_overflow(seconds, NS_PER_S, &ns))
        return clock->offset_seconds < 0 ? INT64_MIN : INT64_MAX;
    uint64_t offset = cycles_to_ns(clock->offset_cycles % clock->frequency, clock->frequency);
    if (__builtin_add_overflow(ns, offset, &ns) ||
        __builtin_add_overflow(ns, cycles_to_ns(cycles, clock->frequency), &ns))
        return INT64_MAX;
    return ns;
}
