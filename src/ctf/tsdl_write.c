#include "ctf/tsdl_write.h"

#include <ctype.h>
#include <inttypes.h>

struct writer {
    const struct schema *schema;
    struct text *out;
    struct error *error;
    enum scope scope;
    const struct field_type *roots[SCOPE_COUNT]; /* of the stream or event in hand */
    int depth;
    const struct field_type *parents[SCHEMA_MAX_DEPTH];
};

static const char *const scope_paths[SCOPE_COUNT] = {
    "trace.packet.header",  "stream.packet.context", "stream.event.header",
    "stream.event.context", "event.context",         "event.fields",
};

static int write_type(struct writer *writer, const struct field_type *type);

static void write_quoted(struct text *out, const char *string)
{
    text_add_char(out, '"');
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (byte == '"' || byte == '\\')
            text_format(out, "\\%c", byte);
        else if (byte == '\n')
            text_add(out, "\\n");
        else if (byte < 0x20 || byte == 0x7f)
            text_format(out, "\\%03o", byte);
        else
            text_add_char(out, *string);
    }
    text_add_char(out, '"');
}

static void write_uuid(struct text *out, const uint8_t *uuid)
{
    text_format(out, "\tuuid = \"%s\";\n", format_uuid(uuid).string);
}

static void indent(struct writer *writer)
{
    for (int i = 0; i <= writer->depth; i++)
        text_add_char(writer->out, '\t');
}

static bool is_made_of_letters(const char *name)
{
    const char *at = name;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return *name && !*at;
}

static int check_name(struct writer *writer, const char *name)
{
    if (!is_made_of_letters(name))
        return error_fail(writer->error,
                          "\"%s\" cannot be a name in CTF 1.8; use letters, digits and _", name);
    return 0;
}

bool tsdl_is_plain_name(const char *name)
{
    static const char *const keywords[] = {
        "align",   "callsite", "char",    "clock",          "const",  "double",   "enum",
        "env",     "event",    "float",   "floating_point", "int",    "integer",  "long",
        "short",   "signed",   "stream",  "string",         "struct", "trace",    "typealias",
        "typedef", "unsigned", "variant", "void",           "_Bool",  "_Complex", "_Imaginary",
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(name, keywords[i]) == 0)
            return false;
    return is_made_of_letters(name) && !isdigit((unsigned char)name[0]);
}

/* babeltrace2 takes a member that is written `_x` for a repeat of an earlier one called `_x`. */
static bool follows_underscored(const struct field_type *parent, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        const char *earlier = parent->members.items[i].name;
        if (earlier[0] == '_' && strcmp(earlier + 1, name) == 0)
            return true;
    }
    return false;
}

static bool can_go_bare(const char *name)
{
    return name[0] != '_' && tsdl_is_plain_name(name);
}

bool tsdl_can_follow(const struct field_type *parent, const char *name)
{
    return !follows_underscored(parent, parent->members.count, name) || can_go_bare(name);
}

/* Readers drop one leading underscore, which keeps a name such as `align` from being a keyword. */
static const char *prefix_of(const struct schema *schema, enum scope scope,
                             const struct field_type *parent, const struct type_member *member)
{
    bool known_by_name = parent->kind == TYPE_VARIANT || schema_roles(schema, scope, member) ||
                         (scope == SCOPE_EVENT_HEADER && !strcmp(member->name, "v")) ||
                         (scope == SCOPE_PACKET_CONTEXT && !strcmp(member->name, "cpu_id"));
    size_t index = (size_t)(member - parent->members.items);
    bool would_repeat =
        follows_underscored(parent, index, member->name) && can_go_bare(member->name);
    return known_by_name || would_repeat ? "" : "_";
}

/* `parent` may be NULL. */
static const struct type_member *find_member(const struct field_type *parent, const char *name)
{
    for (size_t i = 0; parent && parent->kind == TYPE_STRUCT && i < parent->members.count; i++)
        if (strcmp(parent->members.items[i].name, name) == 0)
            return &parent->members.items[i];
    return NULL;
}

/* babeltrace2 wants each name of a path spelt as it was declared. */
static int write_location(struct writer *writer, const struct field_location *location)
{
    bool is_absolute = location->kind == LOCATION_ABSOLUTE;
    enum scope scope = is_absolute ? location->scope : writer->scope;
    const struct field_type *parent = writer->roots[scope];
    if (is_absolute)
        text_format(writer->out, "%s.", scope_paths[scope]);
    for (size_t i = 0; i < location->names.count; i++) {
        const char *name = location->names.items[i];
        if (!name)
            return error_fail(writer->error, "CTF 1.8 has no path that leads to a parent");
        for (int depth = 0; i == 0 && !is_absolute && depth < writer->depth; depth++)
            if (find_member(writer->parents[depth], name))
                parent = writer->parents[depth];
        const struct type_member *member = find_member(parent, name);
        text_format(writer->out, "%s%s%s", i ? "." : "",
                    member ? prefix_of(writer->schema, scope, parent, member) : "_", name);
        parent = member ? member->type : NULL;
    }
    return 0;
}

static void write_layout(struct writer *writer, const struct field_type *type)
{
    text_format(writer->out, "align = %u; ", type->alignment);
    if (type->big_endian != writer->schema->big_endian)
        text_format(writer->out, "byte_order = %s; ", type->big_endian ? "be" : "le");
}

static void write_integer(struct writer *writer, const struct field_type *type)
{
    struct text *out = writer->out;
    text_format(out, "integer { size = %u; signed = %s; ", type->bits,
                type->is_signed ? "true" : "false");
    write_layout(writer, type);
    if (type->base != 10)
        text_format(out, "base = %u; ", type->base);
    if (type->unit)
        text_add(out, "encoding = UTF8; ");
    if (type->clock)
        text_format(out, "map = clock.%s.value; ", type->clock);
    text_add_char(out, '}');
}

static void write_bound(struct text *out, const struct field_type *type, uint64_t bound)
{
    if (type->is_signed)
        text_format(out, "%" PRId64, (int64_t)bound);
    else
        text_format(out, "%" PRIu64, bound);
}

static void write_enumeration(struct writer *writer, const struct field_type *type)
{
    struct text *out = writer->out;
    text_add(out, "enum : ");
    write_integer(writer, type);
    text_add(out, " {\n");
    for (size_t i = 0; i < type->labels.count; i++) {
        const struct type_label *label = &type->labels.items[i];
        indent(writer);
        text_add_char(out, '\t');
        write_quoted(out, label->name);
        text_add(out, " = ");
        write_bound(out, type, label->range.low);
        if (label->range.high != label->range.low) {
            text_add(out, " ... ");
            write_bound(out, type, label->range.high);
        }
        text_add(out, ",\n");
    }
    indent(writer);
    text_add_char(out, '}');
}

static int write_member(struct writer *writer, const struct field_type *parent,
                        const struct type_member *member)
{
    const struct field_type *innermost = member->type;
    while (innermost->kind == TYPE_ARRAY)
        innermost = innermost->element;
    indent(writer);
    if (check_name(writer, member->written) < 0 || write_type(writer, innermost) < 0)
        return -1;
    text_format(writer->out, " %s%s", prefix_of(writer->schema, writer->scope, parent, member),
                parent->kind == TYPE_VARIANT ? member->written : member->name);

    for (const struct field_type *type = member->type; type; type = type->element) {
        if (type->kind != TYPE_ARRAY && type->kind != TYPE_TEXT && type->kind != TYPE_BLOB)
            break;
        text_add_char(writer->out, '[');
        if (!type->location)
            text_format(writer->out, "%" PRIu64, type->length);
        else if (write_location(writer, type->location) < 0)
            return -1;
        text_add_char(writer->out, ']');
    }
    text_add(writer->out, ";\n");
    return 0;
}

static int write_members(struct writer *writer, const struct field_type *type)
{
    if (writer->depth == SCHEMA_MAX_DEPTH)
        return error_fail(writer->error, "types are nested more than %d deep", SCHEMA_MAX_DEPTH);
    text_add(writer->out, " {\n");
    writer->parents[writer->depth++] = type;
    for (size_t i = 0; i < type->members.count; i++)
        if (write_member(writer, type, &type->members.items[i]) < 0)
            return -1;
    writer->depth--;
    indent(writer);
    text_add_char(writer->out, '}');
    if (type->kind == TYPE_STRUCT && type->alignment > 1)
        text_format(writer->out, " align(%u)", type->alignment);
    return 0;
}

static bool needs_ctf2(const struct field_type *type)
{
    return type->kind == TYPE_OPTIONAL || type->unit > 1 || type->reversed_bits ||
           (type->kind == TYPE_INTEGER && !type->bits) ||
           (type->kind == TYPE_REAL && type->bits != 32 && type->bits != 64);
}

/* Text and blobs are written as their bytes; write_member() adds the length. */
static int write_type(struct writer *writer, const struct field_type *type)
{
    struct text *out = writer->out;
    if (needs_ctf2(type))
        return error_fail(writer->error, "a field has a type that exists only in CTF 2");
    if (type->kind == TYPE_STRUCT) {
        text_add(out, "struct");
        return write_members(writer, type);
    }
    if (type->kind == TYPE_VARIANT) {
        text_add(out, "variant <");
        if (write_location(writer, type->location) < 0)
            return -1;
        text_add_char(out, '>');
        return write_members(writer, type);
    }
    if (type->kind == TYPE_STRING) {
        text_add(out, "string");
    } else if (type->kind == TYPE_TEXT || type->kind == TYPE_BLOB) {
        text_format(out, "integer { size = 8; align = 8; %s; }",
                    type->kind == TYPE_TEXT ? "encoding = UTF8" : "base = 16");
    } else if (type->kind == TYPE_REAL) {
        text_format(out, "floating_point { exp_dig = %d; mant_dig = %d; ",
                    type->bits == 32 ? 8 : 11, type->bits == 32 ? 24 : 53);
        write_layout(writer, type);
        text_add_char(out, '}');
    } else if (type->kind == TYPE_INTEGER && type->labels.count) {
        write_enumeration(writer, type);
    } else {
        write_integer(writer, type);
    }
    return 0;
}

static int write_scope(struct writer *writer, enum scope scope, const struct field_type *type)
{
    writer->roots[scope] = type;
    if (!type)
        return 0;
    writer->scope = scope;
    text_format(writer->out, "\t%s := ", strchr(scope_paths[scope], '.') + 1);
    if (write_type(writer, type) < 0)
        return -1;
    text_add(writer->out, ";\n");
    return 0;
}

static int write_trace(struct writer *writer)
{
    const struct schema *schema = writer->schema;
    text_format(writer->out, "/* CTF 1.8 */\n\ntrace {\n\tmajor = 1;\n\tminor = 8;\n");
    text_format(writer->out, "\tbyte_order = %s;\n", schema->big_endian ? "be" : "le");
    if (schema->has_uuid)
        write_uuid(writer->out, schema->uuid);
    if (write_scope(writer, SCOPE_PACKET_HEADER, schema->packet_header) < 0)
        return -1;
    text_add(writer->out, "};\n");
    return 0;
}

static int write_env(struct writer *writer)
{
    const struct schema *schema = writer->schema;
    if (!schema->env.count)
        return 0;
    text_add(writer->out, "\nenv {\n");
    for (size_t i = 0; i < schema->env.count; i++) {
        const struct schema_env *entry = &schema->env.items[i];
        if (check_name(writer, entry->name) < 0)
            return -1;
        text_format(writer->out, "\t%s = ", entry->name);
        if (entry->value.kind == VALUE_STRING)
            write_quoted(writer->out, entry->value.string.bytes);
        else
            text_format(writer->out, "%" PRId64, entry->value.signed_integer);
        text_add(writer->out, ";\n");
    }
    text_add(writer->out, "};\n");
    return 0;
}

static void write_clock(struct text *out, const struct schema_clock *clock)
{
    text_add(out, "\nclock {\n\tname = ");
    write_quoted(out, clock->name);
    text_add(out, ";\n");
    if (clock->has_uuid)
        write_uuid(out, clock->uuid);
    if (clock->description) {
        text_add(out, "\tdescription = ");
        write_quoted(out, clock->description);
        text_add(out, ";\n");
    }
    text_format(out, "\tfreq = %" PRIu64 ";\n\toffset_s = %" PRId64 ";\n\toffset = %" PRIu64 ";\n",
                clock->frequency, clock->offset_seconds, clock->offset_cycles);
    text_format(out, "\tabsolute = %s;\n};\n", clock->from_epoch ? "true" : "false");
}

static int write_stream(struct writer *writer, const struct schema_stream *stream)
{
    text_format(writer->out, "\nstream {\n\tid = %" PRIu64 ";\n", stream->id);
    if (write_scope(writer, SCOPE_PACKET_CONTEXT, stream->packet_context) < 0 ||
        write_scope(writer, SCOPE_EVENT_HEADER, stream->event_header) < 0 ||
        write_scope(writer, SCOPE_STREAM_CONTEXT, stream->event_context) < 0)
        return -1;
    text_add(writer->out, "};\n");
    return 0;
}

static int write_event(struct writer *writer, const struct schema_event *event)
{
    writer->roots[SCOPE_PACKET_CONTEXT] = event->stream->packet_context;
    writer->roots[SCOPE_EVENT_HEADER] = event->stream->event_header;
    writer->roots[SCOPE_STREAM_CONTEXT] = event->stream->event_context;
    text_add(writer->out, "\nevent {\n\tname = ");
    write_quoted(writer->out, event->name);
    text_format(writer->out, ";\n\tid = %" PRIu64 ";\n\tstream_id = %" PRIu64 ";\n", event->id,
                event->stream->id);
    if (event->log_level != NO_LOG_LEVEL)
        text_format(writer->out, "\tloglevel = %d;\n", event->log_level);
    if (write_scope(writer, SCOPE_EVENT_CONTEXT, event->context) < 0 ||
        write_scope(writer, SCOPE_PAYLOAD, event->payload) < 0)
        return error_prefix(writer->error, "event %s: ", event->name);
    text_add(writer->out, "};\n");
    return 0;
}

int tsdl_write(const struct schema *schema, struct text *out, struct error *error)
{
    struct writer writer = {.schema = schema, .out = out, .error = error};
    if (schema_failed(schema))
        return error_no_memory(error);
    if (write_trace(&writer) < 0 || write_env(&writer) < 0)
        return -1;
    for (size_t i = 0; i < schema->clocks.count; i++)
        write_clock(out, schema->clocks.items[i]);
    for (size_t i = 0; i < schema->streams.count; i++)
        if (write_stream(&writer, schema->streams.items[i]) < 0)
            return -1;
    for (size_t i = 0; i < schema->events.count; i++)
        if (write_event(&writer, schema->events.items[i]) < 0)
            return -1;
    return out->failed ? error_no_memory(error) : 0;
}
