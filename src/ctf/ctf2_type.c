/* CTF 2's field classes. */
#include <inttypes.h>

#include "ctf/ctf2_parser.h"
#include "ctf/ctf2_words.h"

#define FOR_EACH_ITEM(item, array)                                                           \
    for (size_t item##_at = 0; (array) && item##_at < json_object_array_length(array) &&     \
                               ((item) = json_object_array_get_idx(array, item##_at), true); \
         item##_at++)

/* Reads the properties that go with one sort of field class. */
typedef int type_reader(struct ctf2_parser *parser, struct json_object *object,
                        struct field_type *type);

static bool is_negative(struct json_object *integer)
{
    return json_object_get_int64(integer) < 0;
}

static int read_range(struct ctf2_parser *parser, struct json_object *pair,
                      struct integer_range *range)
{
    bool is_pair =
        json_object_is_type(pair, json_type_array) && json_object_array_length(pair) == 2;
    struct json_object *low = is_pair ? json_object_array_get_idx(pair, 0) : NULL;
    struct json_object *high = is_pair ? json_object_array_get_idx(pair, 1) : NULL;
    if (!json_object_is_type(low, json_type_int) || !json_object_is_type(high, json_type_int))
        return error_fail(parser->error, "a range must be an array of two integers");
    *range = (struct integer_range){ctf2_integer(low), ctf2_integer(high)};
    if (is_negative(low) == is_negative(high) ? range->low > range->high : is_negative(high))
        return error_fail(parser->error, "a range ends before it begins");
    return 0;
}

static int read_labels(struct ctf2_parser *parser, struct json_object *object, const char *name,
                       enum presence presence, struct field_type *type)
{
    struct json_object *labels, *pair;
    if (ctf2_property(parser, object, name, json_type_object, presence, &labels) < 0)
        return -1;
    if (!labels)
        return 0;
    json_object_object_foreach(labels, label, ranges)
    {
        if (!json_object_is_type(ranges, json_type_array))
            return error_fail(parser->error, "\"%s\" must be an array of ranges", label);
        FOR_EACH_ITEM(pair, ranges)
        {
            struct integer_range range;
            if (read_range(parser, pair, &range) < 0)
                return error_prefix(parser->error, "\"%s\": ", label);
            schema_add_label(parser->schema, type, label, range.low, range.high);
        }
    }
    return 0;
}

static int read_roles(struct ctf2_parser *parser, struct json_object *object,
                      struct field_type *type)
{
    struct json_object *roles, *role;
    if (ctf2_property(parser, object, "roles", json_type_array, OPTIONAL_PROPERTY, &roles) < 0)
        return -1;
    bool holds_uuid = type->kind == TYPE_BLOB && type->length == UUID_SIZE;
    FOR_EACH_ITEM(role, roles)
    {
        const char *name = role ? json_object_get_string(role) : "null";
        size_t i = 0;
        while (ctf2_role_words[i] && strcmp(name, ctf2_role_words[i]) != 0)
            i++;
        if (!ctf2_role_words[i] ||
            !(1U << i == ROLE_UUID ? holds_uuid : type->kind == TYPE_INTEGER))
            return error_fail(parser->error, "this type cannot have the role \"%s\"", name);
        type->roles |= 1U << i;
    }
    return 0;
}

static int read_alignment(struct ctf2_parser *parser, struct json_object *object, const char *name,
                          struct field_type *type)
{
    uint64_t alignment = 1;
    if (ctf2_unsigned(parser, object, name, OPTIONAL_PROPERTY, &alignment) < 0 ||
        metadata_check_alignment(alignment, parser->error) < 0)
        return -1;
    type->alignment = (unsigned)alignment;
    return 0;
}

static int read_fixed(struct ctf2_parser *parser, struct json_object *object,
                      struct field_type *type)
{
    static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
    static const char *const bit_orders[] = {"first-to-last", "last-to-first", NULL};
    uint64_t bits = 0;
    int byte_order = 0;
    if (ctf2_unsigned(parser, object, "length", REQUIRED_PROPERTY, &bits) < 0 ||
        ctf2_word(parser, object, "byte-order", REQUIRED_PROPERTY, byte_orders, &byte_order) < 0)
        return -1;
    int bit_order = byte_order;
    if (ctf2_word(parser, object, "bit-order", OPTIONAL_PROPERTY, bit_orders, &bit_order) < 0)
        return -1;
    if (type->kind == TYPE_REAL && bits != 16 && bits != 32 && bits != 64)
        return error_fail(parser->error, "a real must have 16, 32 or 64 bits, not %" PRIu64, bits);
    if (bits < 1 || bits > 64)
        return error_fail(parser->error, "its length must be 1 to 64 bits, not %" PRIu64, bits);
    type->bits = (unsigned)bits;
    type->big_endian = byte_order == 1;
    type->reversed_bits = bit_order != byte_order;
    return read_alignment(parser, object, "alignment", type);
}

static int read_flags(struct ctf2_parser *parser, struct json_object *object,
                      struct field_type *type)
{
    return read_labels(parser, object, "flags", REQUIRED_PROPERTY, type);
}

static int read_unsigned(struct ctf2_parser *parser, struct json_object *object,
                         struct field_type *type)
{
    uint64_t base = 10;
    if (ctf2_unsigned(parser, object, "preferred-display-base", OPTIONAL_PROPERTY, &base) < 0)
        return -1;
    if (base != 2 && base != 8 && base != 10 && base != 16)
        return error_fail(parser->error, "\"preferred-display-base\" must be 2, 8, 10 or 16");
    type->base = (unsigned)base;
    if (!type->bits)
        type->alignment = 8;
    if (read_labels(parser, object, "mappings", OPTIONAL_PROPERTY, type) < 0)
        return -1;
    return read_roles(parser, object, type);
}

static int read_signed(struct ctf2_parser *parser, struct json_object *object,
                       struct field_type *type)
{
    type->is_signed = true;
    return read_unsigned(parser, object, type);
}

static int read_encoding(struct ctf2_parser *parser, struct json_object *object,
                         struct field_type *type)
{
    int encoding = 0;
    if (ctf2_word(parser, object, "encoding", OPTIONAL_PROPERTY, ctf2_encoding_words, &encoding) <
        0)
        return -1;
    type->unit = 1U << (encoding + 1) / 2;
    type->big_endian = encoding % 2;
    return 0;
}

static int read_location(struct ctf2_parser *parser, struct json_object *object, const char *name,
                         struct field_type *type)
{
    struct arena *arena = &parser->schema->arena;
    struct json_object *given, *path, *step;
    int origin = -1;
    if (ctf2_property(parser, object, name, json_type_object, REQUIRED_PROPERTY, &given) < 0 ||
        ctf2_word(parser, given, "origin", OPTIONAL_PROPERTY, ctf2_origin_words, &origin) < 0 ||
        ctf2_property(parser, given, "path", json_type_array, REQUIRED_PROPERTY, &path) < 0)
        return -1;
    struct field_location *location = arena_allocate(arena, sizeof(*location));
    if (!(type->location = location))
        return error_no_memory(parser->error);
    location->kind = origin < 0 ? LOCATION_RELATIVE : LOCATION_ABSOLUTE;
    location->scope = origin < 0 ? SCOPE_PAYLOAD : (enum scope)origin;
    FOR_EACH_ITEM(step, path)
    {
        if (step && !json_object_is_type(step, json_type_string))
            return error_fail(parser->error, "a path must be made of strings and nulls");
        (void)arena_push(arena, &location->names,
                         step ? arena_string(arena, json_object_get_string(step)) : NULL);
    }
    return 0;
}

static int read_static(struct ctf2_parser *parser, struct json_object *object,
                       struct field_type *type)
{
    return ctf2_unsigned(parser, object, "length", REQUIRED_PROPERTY, &type->length);
}

static int read_dynamic(struct ctf2_parser *parser, struct json_object *object,
                        struct field_type *type)
{
    return read_location(parser, object, "length-field-location", type);
}

static int read_selector(struct ctf2_parser *parser, struct json_object *object,
                         struct field_type *type)
{
    return read_location(parser, object, "selector-field-location", type);
}

static int read_element(struct ctf2_parser *parser, struct json_object *object,
                        struct field_type *type)
{
    if (read_alignment(parser, object, "minimum-alignment", type) < 0)
        return -1;
    return ctf2_type(parser, object, "element-field-class", REQUIRED_PROPERTY, &type->element);
}

/* A structure's member, a variant's option, or an optional itself. */
static int read_member(struct ctf2_parser *parser, struct json_object *object,
                       struct field_type *parent)
{
    const char *name = "";
    const struct field_type *type = NULL;
    struct json_object *ranges, *pair;
    if (ctf2_string(parser, object, "name",
                    parent->kind == TYPE_STRUCT ? REQUIRED_PROPERTY : OPTIONAL_PROPERTY, &name) < 0)
        return -1;
    if (ctf2_type(parser, object, "field-class", REQUIRED_PROPERTY, &type) < 0 ||
        ctf2_property(parser, object, "selector-field-ranges", json_type_array,
                      parent->kind == TYPE_VARIANT ? REQUIRED_PROPERTY : OPTIONAL_PROPERTY,
                      &ranges) < 0)
        return *name ? error_prefix(parser->error, "field %s: ", name) : -1;

    struct type_member *member = schema_add_member(parser->schema, parent, name, type);
    if (!member)
        return error_no_memory(parser->error);
    FOR_EACH_ITEM(pair, ranges)
    {
        struct integer_range range;
        if (read_range(parser, pair, &range) < 0)
            return -1;
        (void)arena_push(&parser->schema->arena, &member->ranges, range);
    }
    return 0;
}

static int read_members(struct ctf2_parser *parser, struct json_object *object,
                        struct field_type *type)
{
    bool is_struct = type->kind == TYPE_STRUCT;
    struct json_object *members, *member;
    if ((is_struct && read_alignment(parser, object, "minimum-alignment", type) < 0) ||
        ctf2_property(parser, object, is_struct ? "member-classes" : "options", json_type_array,
                      is_struct ? OPTIONAL_PROPERTY : REQUIRED_PROPERTY, &members) < 0)
        return -1;
    FOR_EACH_ITEM(member, members)
    {
        if (read_member(parser, member, type) < 0)
            return -1;
    }
    return 0;
}

static int read_type(struct ctf2_parser *parser, struct json_object *object,
                     const struct field_type **out)
{
    static const struct {
        const char *name;
        enum type_kind kind;
        type_reader *readers[2];
    } sorts[] = {
        {"fixed-length-unsigned-integer", TYPE_INTEGER, {read_fixed, read_unsigned}},
        {"fixed-length-signed-integer", TYPE_INTEGER, {read_fixed, read_signed}},
        {"fixed-length-bit-array", TYPE_BITS, {read_fixed}},
        {"fixed-length-bit-map", TYPE_BITS, {read_fixed, read_flags}},
        {"fixed-length-boolean", TYPE_BOOL, {read_fixed}},
        {"fixed-length-floating-point-number", TYPE_REAL, {read_fixed}},
        {"variable-length-unsigned-integer", TYPE_INTEGER, {read_unsigned}},
        {"variable-length-signed-integer", TYPE_INTEGER, {read_signed}},
        {"null-terminated-string", TYPE_STRING, {read_encoding}},
        {"static-length-string", TYPE_TEXT, {read_static, read_encoding}},
        {"dynamic-length-string", TYPE_TEXT, {read_dynamic, read_encoding}},
        {"static-length-blob", TYPE_BLOB, {read_static, read_roles}},
        {"dynamic-length-blob", TYPE_BLOB, {read_dynamic}},
        {"static-length-array", TYPE_ARRAY, {read_static, read_element}},
        {"dynamic-length-array", TYPE_ARRAY, {read_dynamic, read_element}},
        {"structure", TYPE_STRUCT, {read_members}},
        {"variant", TYPE_VARIANT, {read_selector, read_members}},
        {"optional", TYPE_OPTIONAL, {read_selector, read_member}},
    };
    const char *name = "";
    if (ctf2_string(parser, object, "type", REQUIRED_PROPERTY, &name) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(sorts); i++) {
        if (strcmp(name, sorts[i].name) != 0)
            continue;
        struct field_type *type = schema_type(parser->schema, sorts[i].kind);
        if (!(*out = type))
            return error_no_memory(parser->error);
        if (sorts[i].readers[0](parser, object, type) < 0)
            return -1;
        return sorts[i].readers[1] ? sorts[i].readers[1](parser, object, type) : 0;
    }
    return error_fail(parser->error, "CTF 2 has no field class of the type \"%s\"", name);
}

int ctf2_type(struct ctf2_parser *parser, struct json_object *object, const char *name,
              enum presence presence, const struct field_type **type)
{
    struct json_object *value = json_object_object_get(object, name), *index;
    if (json_object_is_type(value, json_type_string)) {
        const char *alias = json_object_get_string(value);
        if (!json_object_object_get_ex(parser->alias_indexes, alias, &index))
            return error_fail(parser->error, "the alias \"%s\" is not declared", alias);
        *type = parser->aliases.items[json_object_get_int(index)];
        return 0;
    }
    if (ctf2_property(parser, object, name, json_type_object, presence, &value) < 0)
        return -1;
    return value ? read_type(parser, value, type) : 0;
}
