#include "ctf/ctf2_write.h"

#include <stdio.h>

#include "base/json.h"
#include "ctf/ctf2_words.h"

static void write_type(struct json *json, const char *key, const struct field_type *type);

static void write_range(struct json *json, struct integer_range range, bool is_signed)
{
    enum value_kind kind = is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
    json_begin_array(json, NULL);
    json_value(json, NULL, &(struct value){kind, .unsigned_integer = range.low});
    json_value(json, NULL, &(struct value){kind, .unsigned_integer = range.high});
    json_end_array(json);
}

/* A name appears once, with all of its ranges. */
static void write_labels(struct json *json, const char *key, const struct field_type *type)
{
    const struct type_label *labels = type->labels.items;
    json_begin_object(json, key);
    for (size_t i = 0; i < type->labels.count; i++) {
        size_t first = 0;
        while (strcmp(labels[first].name, labels[i].name) != 0)
            first++;
        if (first < i)
            continue;
        json_begin_array(json, labels[i].name);
        for (size_t j = i; j < type->labels.count; j++)
            if (strcmp(labels[j].name, labels[i].name) == 0)
                write_range(json, labels[j].range, type->is_signed);
        json_end_array(json);
    }
    json_end_object(json);
}

static void write_roles(struct json *json, const struct field_type *type)
{
    if (!type->roles)
        return;
    json_begin_array(json, "roles");
    for (unsigned i = 0; ctf2_role_words[i]; i++)
        if (type->roles & 1U << i)
            json_string(json, NULL, ctf2_role_words[i]);
    json_end_array(json);
}

static void write_fixed(struct json *json, const char *sort, const struct field_type *type)
{
    json_string(json, "type", sort);
    json_unsigned(json, "length", type->bits);
    json_string(json, "byte-order", type->big_endian ? "big-endian" : "little-endian");
    if (type->reversed_bits)
        json_string(json, "bit-order", type->big_endian ? "first-to-last" : "last-to-first");
    if (type->alignment > 1)
        json_unsigned(json, "alignment", type->alignment);
}

static void write_integer(struct json *json, const struct field_type *type)
{
    char sort[40];
    snprintf(sort, sizeof(sort), "%s-length-%s-integer", type->bits ? "fixed" : "variable",
             type->is_signed ? "signed" : "unsigned");
    if (type->bits)
        write_fixed(json, sort, type);
    else
        json_string(json, "type", sort);
    if (type->base != 10)
        json_unsigned(json, "preferred-display-base", type->base);
    if (type->labels.count)
        write_labels(json, "mappings", type);
    write_roles(json, type);
}

static void write_location(struct json *json, const char *key,
                           const struct field_location *location)
{
    json_begin_object(json, key);
    if (location->kind == LOCATION_ABSOLUTE)
        json_string(json, "origin", ctf2_origin_words[location->scope]);
    json_begin_array(json, "path");
    for (size_t i = 0; i < location->names.count; i++) {
        if (location->names.items[i])
            json_string(json, NULL, location->names.items[i]);
        else
            json_null(json, NULL);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_counted(struct json *json, const char *what, const struct field_type *type)
{
    char sort[32];
    snprintf(sort, sizeof(sort), "%s-length-%s", type->location ? "dynamic" : "static", what);
    json_string(json, "type", sort);
    if (type->location)
        write_location(json, "length-field-location", type->location);
    else
        json_unsigned(json, "length", type->length);
}

static void write_text(struct json *json, const struct field_type *type)
{
    if (type->kind == TYPE_TEXT)
        write_counted(json, "string", type);
    else
        json_string(json, "type", "null-terminated-string");
    if (type->unit > 1)
        json_string(json, "encoding", ctf2_encoding_words[type->unit - type->big_endian]);
}

static void write_least_alignment(struct json *json, const struct field_type *type)
{
    if (type->alignment > 1)
        json_unsigned(json, "minimum-alignment", type->alignment);
}

static void write_member(struct json *json, const struct field_type *parent,
                         const struct type_member *member)
{
    if (parent->kind == TYPE_STRUCT || (parent->kind == TYPE_VARIANT && member->name[0]))
        json_string(json, "name", member->name);
    write_type(json, "field-class", member->type);
    if (!member->ranges.count)
        return;
    json_begin_array(json, "selector-field-ranges");
    for (size_t i = 0; i < member->ranges.count; i++)
        write_range(json, member->ranges.items[i], parent->is_signed);
    json_end_array(json);
}

static void write_members(struct json *json, const char *key, const struct field_type *type)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < type->members.count; i++) {
        json_begin_object(json, NULL);
        write_member(json, type, &type->members.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_properties(struct json *json, const struct field_type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER:
        write_integer(json, type);
        break;
    case TYPE_BOOL:
        write_fixed(json, "fixed-length-boolean", type);
        break;
    case TYPE_BITS:
        write_fixed(json, type->labels.count ? "fixed-length-bit-map" : "fixed-length-bit-array",
                    type);
        if (type->labels.count)
            write_labels(json, "flags", type);
        break;
    case TYPE_REAL:
        write_fixed(json, "fixed-length-floating-point-number", type);
        break;
    case TYPE_STRING:
    case TYPE_TEXT:
        write_text(json, type);
        break;
    case TYPE_BLOB:
        write_counted(json, "blob", type);
        write_roles(json, type);
        break;
    case TYPE_ARRAY:
        write_counted(json, "array", type);
        write_least_alignment(json, type);
        write_type(json, "element-field-class", type->element);
        break;
    case TYPE_STRUCT:
        json_string(json, "type", "structure");
        write_least_alignment(json, type);
        write_members(json, "member-classes", type);
        break;
    case TYPE_VARIANT:
        json_string(json, "type", "variant");
        write_location(json, "selector-field-location", type->location);
        write_members(json, "options", type);
        break;
    case TYPE_OPTIONAL:
        json_string(json, "type", "optional");
        write_location(json, "selector-field-location", type->location);
        write_member(json, type, type->members.items);
        break;
    }
}

static void write_type(struct json *json, const char *key, const struct field_type *type)
{
    if (!type)
        return;
    json_begin_object(json, key);
    write_properties(json, type);
    json_end_object(json);
}

static void begin_fragment(struct json *json, const char *type)
{
    text_add_char(json->out, '\x1e');
    json_begin_object(json, NULL);
    json_string(json, "type", type);
}

static void end_fragment(struct json *json)
{
    json_end_object(json);
    json_end_line(json);
}

static void write_preamble(struct json *json, const struct schema *schema)
{
    begin_fragment(json, "preamble");
    json_unsigned(json, "version", 2);
    if (schema->has_uuid) {
        json_begin_array(json, "uuid");
        for (int i = 0; i < UUID_SIZE; i++)
            json_unsigned(json, NULL, schema->uuid[i]);
        json_end_array(json);
    }
    end_fragment(json);
}

static void write_trace(struct json *json, const struct schema *schema)
{
    begin_fragment(json, "trace-class");
    if (schema->has_uuid)
        json_string(json, "uid", format_uuid(schema->uuid).string);
    json_begin_object(json, "environment");
    for (size_t i = 0; i < schema->env.count; i++)
        json_value(json, schema->env.items[i].name, &schema->env.items[i].value);
    json_end_object(json);
    write_type(json, "packet-header-field-class", schema->packet_header);
    end_fragment(json);
}

static void write_clock(struct json *json, const struct schema_clock *clock)
{
    begin_fragment(json, "clock-class");
    json_string(json, "id", clock->name);
    json_string(json, "name", clock->name);
    if (clock->has_uuid)
        json_string(json, "uid", format_uuid(clock->uuid).string);
    if (clock->description)
        json_string(json, "description", clock->description);
    json_unsigned(json, "frequency", clock->frequency);
    if (clock->from_epoch)
        json_string(json, "origin", "unix-epoch");

    /* The cycles must come to less than a second. */
    uint64_t seconds = (uint64_t)clock->offset_seconds + clock->offset_cycles / clock->frequency;
    json_begin_object(json, "offset-from-origin");
    json_signed(json, "seconds", (int64_t)seconds);
    json_unsigned(json, "cycles", clock->offset_cycles % clock->frequency);
    json_end_object(json);
    end_fragment(json);
}

static void write_stream(struct json *json, const struct schema_stream *stream)
{
    begin_fragment(json, "data-stream-class");
    json_unsigned(json, "id", stream->id);
    if (stream->clock)
        json_string(json, "default-clock-class-id", stream->clock->name);
    write_type(json, "packet-context-field-class", stream->packet_context);
    write_type(json, "event-record-header-field-class", stream->event_header);
    write_type(json, "event-record-common-context-field-class", stream->event_context);
    end_fragment(json);
}

static void write_event(struct json *json, const struct schema_event *event)
{
    begin_fragment(json, "event-record-class");
    json_unsigned(json, "id", event->id);
    json_unsigned(json, "data-stream-class-id", event->stream->id);
    if (event->name[0])
        json_string(json, "name", event->name);
    if (event->log_level != NO_LOG_LEVEL && event->log_level <= CTF2_LOG_LEVEL_MAX) {
        json_begin_object(json, "attributes");
        json_begin_object(json, "babeltrace.org,2020");
        json_string(json, "log-level", ctf2_level_words[event->log_level]);
        json_end_object(json);
        json_end_object(json);
    }
    write_type(json, "specific-context-field-class", event->context);
    write_type(json, "payload-field-class", event->payload);
    end_fragment(json);
}

int ctf2_write(const struct schema *schema, struct text *out, struct error *error)
{
    struct json json = {.out = out};
    if (schema_failed(schema))
        return error_no_memory(error);
    write_preamble(&json, schema);
    write_trace(&json, schema);
    for (size_t i = 0; i < schema->clocks.count; i++)
        write_clock(&json, schema->clocks.items[i]);
    for (size_t i = 0; i < schema->streams.count; i++)
        write_stream(&json, schema->streams.items[i]);
    for (size_t i = 0; i < schema->events.count; i++)
        write_event(&json, schema->events.items[i]);
    return out->failed ? error_no_memory(error) : 0;
}
