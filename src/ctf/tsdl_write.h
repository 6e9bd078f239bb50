/* Writes a schema as CTF 1.8 metadata text. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ctf/schema.h"

/*
 * Appends the whole of the metadata. Names of fields, clocks and env entries must be made of
 * letters, digits and underscores, and the options of a variant must not be keywords. Fails if
 * memory ran short, here or while the schema was built, or if a type exists only in CTF 2.
 */
int tsdl_write(const struct schema *schema, struct text *out, struct error *error);

/* Whether the name is an identifier and no keyword, as that of a clock or an option must be. */
bool tsdl_is_plain_name(const char *name);

/* False of the few names that babeltrace2 refuses after the members that the structure has. */
bool tsdl_can_follow(const struct field_type *parent, const char *name);
