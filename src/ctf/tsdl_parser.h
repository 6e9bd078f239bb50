/* What the parts of the TSDL parser share: tsdl_parse.c has the blocks, tsdl_type.c the types. */
#pragma once

#include "ctf/metadata.h"
#include "ctf/tsdl_lexer.h"

enum {
    TSDL_NAME_SIZE = 256,
    TSDL_BUCKETS = 4096,
    TSDL_MAX_ALIASES = 1 << 16, /* in scope at once */
};

/* A name for a type. Those of structures, variants and enumerations begin with that keyword. */
struct alias {
    const char *name;
    const struct field_type *type;
    size_t bucket, older; /* the alias before it in its bucket, counting from 1; or 0 */
};

/* A type has its container's byte order, or the trace's, which may be declared after it. */
struct borrowed_order {
    struct field_type *type;
    const bool *big_endian;
};

struct tsdl_parser {
    struct lexer lexer;
    struct schema *schema;
    struct error *error;
    unsigned depth;
    ARRAY(struct alias) aliases; /* a stack, from which those of a closed scope are dropped */
    size_t buckets[TSDL_BUCKETS];
    ARRAY(struct borrowed_order) orders;
};

/* `name = value;`, or `name := type;`. */
struct attribute {
    char name[TSDL_NAME_SIZE];
    size_t offset; /* of the value, for errors */
    enum {
        ATTRIBUTE_NUMBER,
        ATTRIBUTE_STRING,
        ATTRIBUTE_WORDS, /* names joined by dots */
        ATTRIBUTE_TYPE,
    } kind;
    bool is_negative;
    uint64_t number;    /* in two's complement */
    const char *string; /* of a string or of words; else "" */
    const struct field_type *type;
};

typedef int attribute_handler(struct tsdl_parser *parser, const struct attribute *attribute,
                              void *target);

/* Parses `{ ... }`, and passes on each attribute in it. */
int tsdl_attributes(struct tsdl_parser *parser, attribute_handler *handle, void *target);

static inline bool attribute_is(const struct attribute *attribute, const char *name)
{
    return strcmp(attribute->name, name) == 0;
}

int attribute_unsigned(struct tsdl_parser *parser, const struct attribute *attribute,
                       uint64_t *number);
int attribute_bool(struct tsdl_parser *parser, const struct attribute *attribute, bool *truth);
/* `*is_native` is set if the order is the trace's. */
int attribute_byte_order(struct tsdl_parser *parser, const struct attribute *attribute,
                         bool *big_endian, bool *is_native);

/* Takes a number with an optional sign, in two's complement. */
int tsdl_number(struct tsdl_parser *parser, uint64_t *number, bool *is_negative);
/* Takes names joined by dots, into a buffer of TSDL_NAME_SIZE bytes. */
int tsdl_dotted_name(struct tsdl_parser *parser, char *name);

/* Parses a type that no field's name follows. */
int tsdl_type(struct tsdl_parser *parser, const struct field_type **type);

/* A typedef, a typealias, or a named structure, variant or enumeration. */
bool tsdl_at_declaration(const struct tsdl_parser *parser);
int tsdl_declaration(struct tsdl_parser *parser);

int tsdl_add_alias(struct tsdl_parser *parser, const char *name, const struct field_type *type);
/* Fails, with the place `offset`, if no type in scope has the name. */
int tsdl_need_alias(struct tsdl_parser *parser, const char *name, size_t offset,
                    const struct field_type **type);
void tsdl_drop_aliases(struct tsdl_parser *parser, size_t keep);

/* Appends the next token to a name of TSDL_NAME_SIZE bytes, with a blank before it. */
int tsdl_take_word(struct lexer *lexer, char *name);
/* Takes a name such as `unsigned long` or `char *`, and leaves a field's name that follows it. */
int tsdl_take_type_name(struct lexer *lexer, char *name, bool name_follows);
