/* TSDL's types, and the declarations that name them. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "ctf/tsdl_parser.h"

enum {
    MAX_DIMENSIONS = 32
};

static int parse_type(struct tsdl_parser *parser, const struct field_type **type,
                      bool name_follows);

/* The attributes of an integer, a real or a string. */
struct basic {
    struct field_type *type;
    uint64_t size, alignment, exponent, mantissa;
    bool is_native;
};

static int take_base(struct tsdl_parser *parser, const struct attribute *attribute, unsigned *base)
{
    static const struct {
        unsigned base;
        const char *names;
    } bases[] = {
        {10, " decimal dec d i u "},
        {16, " hexadecimal hex x X p "},
        {8, " octal oct o "},
        {2, " binary bin b "},
    };
    char word[16];
    snprintf(word, sizeof(word), " %.13s ", attribute->string);
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        *base = bases[i].base;
        if (attribute->number == *base || strstr(bases[i].names, word))
            return 0;
    }
    return lexer_fail(&parser->lexer, attribute->offset, "base must be 2, 8, 10 or 16");
}

static int take_clock(struct tsdl_parser *parser, const struct attribute *attribute,
                      struct field_type *type)
{
    const char *name = attribute->string + strlen("clock.");
    if (strncmp(attribute->string, "clock.", strlen("clock.")) != 0)
        return lexer_fail(&parser->lexer, attribute->offset, "map must be clock.NAME.value");
    const char *dot = strrchr(name, '.');
    type->clock =
        arena_string_bytes(&parser->schema->arena, name, dot ? (size_t)(dot - name) : strlen(name));
    return 0;
}

static int basic_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                           void *target)
{
    struct basic *basic = target;
    struct field_type *type = basic->type;
    if (attribute_is(attribute, "align")) {
        if (attribute_unsigned(parser, attribute, &basic->alignment) == 0 &&
            metadata_check_alignment(basic->alignment, parser->error) == 0)
            return 0;
        return lexer_fail(&parser->lexer, attribute->offset,
                          "align must be a power of two from 1 to %d", SCHEMA_MAX_ALIGNMENT);
    }
    if (attribute_is(attribute, "byte_order"))
        return attribute_byte_order(parser, attribute, &type->big_endian, &basic->is_native);
    if (attribute_is(attribute, "exp_dig"))
        return attribute_unsigned(parser, attribute, &basic->exponent);
    if (attribute_is(attribute, "mant_dig"))
        return attribute_unsigned(parser, attribute, &basic->mantissa);
    if (type->kind != TYPE_INTEGER)
        return 0;
    if (attribute_is(attribute, "size"))
        return attribute_unsigned(parser, attribute, &basic->size);
    if (attribute_is(attribute, "signed"))
        return attribute_bool(parser, attribute, &type->is_signed);
    if (attribute_is(attribute, "base"))
        return take_base(parser, attribute, &type->base);
    if (attribute_is(attribute, "map"))
        return take_clock(parser, attribute, type);
    if (attribute_is(attribute, "encoding"))
        type->unit = strcasecmp(attribute->string, "none") != 0;
    return 0;
}

static int borrow_order(struct tsdl_parser *parser, struct field_type *type, const bool *big_endian)
{
    struct borrowed_order order = {type, big_endian};
    return array_push(&parser->orders, order) ? 0 : error_no_memory(parser->error);
}

static int parse_basic(struct tsdl_parser *parser, enum type_kind kind,
                       const struct field_type **out)
{
    struct lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    struct basic basic = {.type = schema_type(parser->schema, kind), .is_native = true};
    if (!(*out = basic.type))
        return error_no_memory(parser->error);
    if (kind == TYPE_STRING)
        return lexer_at(lexer, "{") ? tsdl_attributes(parser, basic_attribute, &basic) : 0;
    if (tsdl_attributes(parser, basic_attribute, &basic) < 0)
        return -1;

    if (kind == TYPE_REAL) {
        basic.size = basic.exponent + basic.mantissa;
        if (!(basic.exponent == 5 && basic.size == 16) &&
            !(basic.exponent == 8 && basic.size == 32) &&
            !(basic.exponent == 11 && basic.size == 64))
            return lexer_fail(lexer, offset, "a real must be IEEE 754's of 16, 32 or 64 bits");
    }
    if (basic.size < 1 || basic.size > 64)
        return lexer_fail(lexer, offset, "an integer's size must be 1 to 64 bits, not %" PRIu64,
                          basic.size);
    basic.type->bits = (unsigned)basic.size;
    basic.type->alignment = basic.size % 8 ? 1 : 8;
    if (basic.alignment)
        basic.type->alignment = (unsigned)basic.alignment;
    return basic.is_native ? borrow_order(parser, basic.type, &parser->schema->big_endian) : 0;
}

static struct field_type *copy_type(struct tsdl_parser *parser, const struct field_type *type)
{
    struct field_type *copy = schema_type(parser->schema, type->kind);
    if (copy)
        *copy = *type;
    return copy;
}

static int parse_label(struct tsdl_parser *parser, struct field_type *type, uint64_t *next)
{
    struct lexer *lexer = &parser->lexer;
    struct integer_range range = {*next, *next};
    const char *name = lexer->token.string;
    size_t offset = lexer->token.offset;
    bool is_negative;
    if (lexer->token.kind == TOKEN_STRING)
        lexer_advance(lexer);
    else if (lexer_take_name(lexer, &name) < 0)
        return -1;

    if (lexer_take(lexer, "=")) {
        if (tsdl_number(parser, &range.low, &is_negative) < 0)
            return -1;
        range.high = range.low;
        if (lexer_take(lexer, "...") && tsdl_number(parser, &range.high, &is_negative) < 0)
            return -1;
    }
    if (type->is_signed ? (int64_t)range.low > (int64_t)range.high : range.low > range.high)
        return lexer_fail(lexer, offset, "the range of \"%s\" ends before it begins", name);
    schema_add_label(parser->schema, type, name, range.low, range.high);
    *next = range.high + 1;
    return 0;
}

static int parse_enumeration(struct tsdl_parser *parser, struct field_type **out)
{
    struct lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    const struct field_type *container;
    if ((lexer_take(lexer, ":") ? parse_type(parser, &container, false)
                                : tsdl_need_alias(parser, "int", offset, &container)) < 0)
        return -1;
    if (container->kind != TYPE_INTEGER)
        return lexer_fail(lexer, offset, "an enumeration must be held in an integer");
    struct field_type *type = *out = copy_type(parser, container);
    if (!type)
        return error_no_memory(parser->error);
    memset(&type->labels, 0, sizeof(type->labels));
    type->unit = 0;
    if (borrow_order(parser, type, &container->big_endian) < 0 || lexer_expect(lexer, "{") < 0)
        return -1;

    for (uint64_t next = 0; !lexer_take(lexer, "}");)
        if (parse_label(parser, type, &next) < 0 ||
            (!lexer_at(lexer, "}") && lexer_expect(lexer, ",") < 0))
            return -1;
    return 0;
}

static int make_location(struct tsdl_parser *parser, char *path, struct field_type *type)
{
    static const char *const prefixes[SCOPE_COUNT] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields.",
    };
    struct arena *arena = &parser->schema->arena;
    struct field_location *location = arena_allocate(arena, sizeof(*location));
    if (!location || !type)
        return error_no_memory(parser->error);
    for (int scope = 0; scope < SCOPE_COUNT && location->kind != LOCATION_ABSOLUTE; scope++) {
        if (strncmp(path, prefixes[scope], strlen(prefixes[scope])) == 0) {
            location->kind = LOCATION_ABSOLUTE;
            location->scope = scope;
            path += strlen(prefixes[scope]);
        }
    }
    for (const char *name; (name = strsep(&path, "."));)
        if (!(name = arena_string(arena, name + (name[0] == '_'))) ||
            !arena_push(arena, &location->names, name))
            return error_no_memory(parser->error);
    type->location = location;
    return 0;
}

/* Parses what follows `[`. */
static int parse_length(struct tsdl_parser *parser, struct field_type *array)
{
    struct lexer *lexer = &parser->lexer;
    char path[TSDL_NAME_SIZE];
    if (lexer->token.kind != TOKEN_NAME) {
        size_t offset = lexer->token.offset;
        bool is_negative;
        if (tsdl_number(parser, &array->length, &is_negative) < 0)
            return -1;
        return is_negative ? lexer_fail(lexer, offset, "an array's length must be 0 or more")
                           : lexer_expect(lexer, "]");
    }
    if (tsdl_dotted_name(parser, path) < 0)
        return -1;
    const struct value *constant =
        strncmp(path, "env.", 4) == 0 ? schema_env(parser->schema, path + 4) : NULL;
    if (constant && constant->kind != VALUE_STRING)
        array->length = constant->unsigned_integer;
    else if (make_location(parser, path, array) < 0)
        return -1;
    return lexer_expect(lexer, "]");
}

/* Parses the `[2][n]` after a name, and wraps the type in those arrays. */
static int parse_dimensions(struct tsdl_parser *parser, const struct field_type **type)
{
    struct lexer *lexer = &parser->lexer;
    struct field_type *arrays[MAX_DIMENSIONS];
    size_t count = 0;
    for (; lexer_take(lexer, "["); count++) {
        if (count == MAX_DIMENSIONS)
            return lexer_fail(lexer, lexer->token.offset,
                              "an array has more than the limit of %d dimensions", MAX_DIMENSIONS);
        if (!(arrays[count] = schema_type(parser->schema, TYPE_ARRAY)))
            return error_no_memory(parser->error);
        if (parse_length(parser, arrays[count]) < 0)
            return -1;
    }
    while (count-- > 0) {
        const struct field_type *element = *type;
        struct field_type *array = arrays[count];
        if (element->kind == TYPE_INTEGER && element->unit && element->bits == 8 &&
            element->alignment == 8) {
            array->kind = TYPE_TEXT;
            array->alignment = 8;
            array->unit = 1;
        } else {
            array->element = element;
        }
        *type = array;
    }
    return 0;
}

/* As in C, each name after a comma has stars of its own. `start` is where the type was named. */
static int parse_stars(struct tsdl_parser *parser, struct lexer start,
                       const struct field_type **type)
{
    struct lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    char name[TSDL_NAME_SIZE];
    if (tsdl_take_type_name(&start, name, true) < 0)
        return -1;
    char *stars = strstr(name, " *");
    if (!stars && !lexer_at(lexer, "*"))
        return 0;
    if (stars)
        *stars = '\0';
    while (lexer_at(lexer, "*"))
        if (tsdl_take_word(lexer, name) < 0)
            return -1;
    return tsdl_need_alias(parser, name, offset, type);
}

/* Parses `TYPE a, b[4];`. The names become members of `parent`, or else aliases. */
static int parse_declarators(struct tsdl_parser *parser, struct field_type *parent)
{
    struct lexer *lexer = &parser->lexer, start = *lexer;
    const struct field_type *base;
    if (parse_type(parser, &base, true) < 0)
        return -1;
    if (parent && lexer_take(lexer, ";"))
        return 0;
    for (const struct field_type *type = base;;) {
        const char *name;
        if (lexer_take_name(lexer, &name) < 0 || parse_dimensions(parser, &type) < 0)
            return -1;
        struct type_member member = {name + (name[0] == '_'), name, type};
        if (parent && !arena_push(&parser->schema->arena, &parent->members, member))
            return error_no_memory(parser->error);
        if (!parent && tsdl_add_alias(parser, name, type) < 0)
            return -1;
        if (lexer_at(lexer, ":"))
            return lexer_fail(lexer, lexer->token.offset,
                              "C's bit fields are not read; write integer { size = BITS; } %s",
                              name);
        if (!lexer_take(lexer, ","))
            return lexer_expect(lexer, ";");
        type = base;
        if (parse_stars(parser, start, &type) < 0)
            return -1;
    }
}

static int parse_members(struct tsdl_parser *parser, struct field_type *parent)
{
    struct lexer *lexer = &parser->lexer;
    size_t outer_aliases = parser->aliases.count;
    if (!parent)
        return error_no_memory(parser->error);
    if (lexer_expect(lexer, "{") < 0)
        return -1;
    while (!lexer_take(lexer, "}")) {
        bool names_type = lexer_at(lexer, "typedef") || lexer_at(lexer, "typealias");
        if ((names_type ? tsdl_declaration(parser) : parse_declarators(parser, parent)) < 0)
            return -1;
    }
    tsdl_drop_aliases(parser, outer_aliases);
    return 0;
}

/* Parses `align(N)`, if that comes next. */
static int parse_alignment(struct tsdl_parser *parser, struct field_type *type)
{
    struct lexer *lexer = &parser->lexer;
    if (!lexer_take(lexer, "align"))
        return 0;
    if (lexer_expect(lexer, "(") < 0)
        return -1;
    if (lexer->token.kind != TOKEN_NUMBER)
        return lexer_expected(lexer, "a number");
    if (metadata_check_alignment(lexer->token.number, parser->error) < 0) {
        metadata_add_place(parser->error, lexer->source, lexer->token.offset);
        return -1;
    }
    type->alignment = (unsigned)lexer->token.number;
    lexer_advance(lexer);
    return lexer_expect(lexer, ")");
}

/* A structure, variant or enumeration: each may have a name, a body, or both. */
static int parse_compound(struct tsdl_parser *parser, enum type_kind kind,
                          const struct field_type **out)
{
    struct lexer *lexer = &parser->lexer;
    char name[TSDL_NAME_SIZE] = "", selector[TSDL_NAME_SIZE] = "";
    size_t offset = lexer->token.offset;
    if (tsdl_take_word(lexer, name) < 0)
        return -1;
    bool is_named = lexer->token.kind == TOKEN_NAME;
    if (is_named && tsdl_take_word(lexer, name) < 0)
        return -1;
    if (kind == TYPE_VARIANT && lexer_take(lexer, "<") &&
        (tsdl_dotted_name(parser, selector) < 0 || lexer_expect(lexer, ">") < 0))
        return -1;

    struct field_type *type = NULL;
    if (is_named && !lexer_at(lexer, "{") && !(kind == TYPE_INTEGER && lexer_at(lexer, ":"))) {
        if (tsdl_need_alias(parser, name, offset, out) < 0)
            return -1;
        if (!selector[0] && !(kind == TYPE_STRUCT && lexer_at(lexer, "align")))
            return 0;
        if (!(type = copy_type(parser, *out)))
            return error_no_memory(parser->error);
    } else {
        if (kind != TYPE_INTEGER)
            type = schema_type(parser->schema, kind);
        if ((kind == TYPE_INTEGER ? parse_enumeration(parser, &type)
                                  : parse_members(parser, type)) < 0 ||
            (is_named && tsdl_add_alias(parser, name, type) < 0))
            return -1;
    }
    *out = type;
    if (selector[0])
        return make_location(parser, selector, type);
    return kind == TYPE_STRUCT ? parse_alignment(parser, type) : 0;
}

static int parse_specifier(struct tsdl_parser *parser, const struct field_type **type,
                           bool name_follows)
{
    struct lexer *lexer = &parser->lexer;
    lexer_take(lexer, "const");
    if (lexer_take(lexer, "integer"))
        return parse_basic(parser, TYPE_INTEGER, type);
    if (lexer_take(lexer, "floating_point"))
        return parse_basic(parser, TYPE_REAL, type);
    if (lexer_take(lexer, "string"))
        return parse_basic(parser, TYPE_STRING, type);
    if (lexer_at(lexer, "struct"))
        return parse_compound(parser, TYPE_STRUCT, type);
    if (lexer_at(lexer, "variant"))
        return parse_compound(parser, TYPE_VARIANT, type);
    if (lexer_at(lexer, "enum"))
        return parse_compound(parser, TYPE_INTEGER, type);

    char name[TSDL_NAME_SIZE];
    size_t offset = lexer->token.offset;
    if (tsdl_take_type_name(lexer, name, name_follows) < 0)
        return -1;
    if (lexer->token.kind == TOKEN_END)
        return lexer_expected(lexer, "the rest of a declaration");
    return tsdl_need_alias(parser, name, offset, type);
}

static int parse_type(struct tsdl_parser *parser, const struct field_type **type, bool name_follows)
{
    if (parser->depth == SCHEMA_MAX_DEPTH)
        return lexer_fail(&parser->lexer, parser->lexer.token.offset,
                          "types are nested more than the limit of %d deep", SCHEMA_MAX_DEPTH);
    parser->depth++;
    int result = parse_specifier(parser, type, name_follows);
    parser->depth--;
    lexer_take(&parser->lexer, "const");
    return result;
}

int tsdl_type(struct tsdl_parser *parser, const struct field_type **type)
{
    return parse_type(parser, type, false);
}

bool tsdl_at_declaration(const struct tsdl_parser *parser)
{
    const struct lexer *lexer = &parser->lexer;
    return lexer_at(lexer, "typedef") || lexer_at(lexer, "typealias") ||
           lexer_at(lexer, "struct") || lexer_at(lexer, "variant") || lexer_at(lexer, "enum");
}

/* babeltrace2 shows an integer that is named as a pointer in hexadecimal. */
static int add_type_alias(struct tsdl_parser *parser, const char *name,
                          const struct field_type *type)
{
    if (type->kind != TYPE_INTEGER || !strchr(name, '*'))
        return tsdl_add_alias(parser, name, type);
    struct field_type *pointer = copy_type(parser, type);
    if (!pointer)
        return error_no_memory(parser->error);
    pointer->base = 16;
    if (borrow_order(parser, pointer, &type->big_endian) < 0)
        return -1;
    return tsdl_add_alias(parser, name, pointer);
}

int tsdl_declaration(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const struct field_type *type;
    char name[TSDL_NAME_SIZE];
    if (lexer_take(lexer, "typedef"))
        return parse_declarators(parser, NULL);

    bool is_alias = lexer_take(lexer, "typealias");
    if (parse_type(parser, &type, false) < 0)
        return -1;
    if (is_alias &&
        (parse_dimensions(parser, &type) < 0 || lexer_expect(lexer, ":=") < 0 ||
         tsdl_take_type_name(lexer, name, false) < 0 || add_type_alias(parser, name, type) < 0))
        return -1;
    return lexer_expect(lexer, ";");
}
