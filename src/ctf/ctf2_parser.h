/* What the two halves of the CTF 2 parser share: ctf2_parse.c has fragments, ctf2_type.c types. */
#pragma once

#include <json-c/json.h>

#include "ctf/metadata.h"

struct ctf2_parser {
    struct schema *schema;
    struct error *error;
    size_t offset;                     /* of the fragment that is being read */
    struct json_object *alias_indexes; /* from a name to its place in `aliases` */
    ARRAY(const struct field_type *) aliases;
};

enum presence {
    OPTIONAL_PROPERTY,
    REQUIRED_PROPERTY,
};

/*
 * These read a property of an object, and fail if it is of the wrong type. If an optional one is
 * absent, the first gives NULL and the others leave the result as it is.
 */
int ctf2_property(struct ctf2_parser *parser, struct json_object *object, const char *name,
                  enum json_type type, enum presence presence, struct json_object **value);
int ctf2_unsigned(struct ctf2_parser *parser, struct json_object *object, const char *name,
                  enum presence presence, uint64_t *number);
/* The string belongs to the JSON object. */
int ctf2_string(struct ctf2_parser *parser, struct json_object *object, const char *name,
                enum presence presence, const char **string);
/* The string must be one of `words`, which end with NULL; gives its index. */
int ctf2_word(struct ctf2_parser *parser, struct json_object *object, const char *name,
              enum presence presence, const char *const *words, int *index);
int ctf2_type(struct ctf2_parser *parser, struct json_object *object, const char *name,
              enum presence presence, const struct field_type **type);

/* Of either sign, in two's complement. */
uint64_t ctf2_integer(struct json_object *integer);
