/* Names that the new metadata can hold. They live in the schema, and are NULL if memory is short.
 */
#pragma once

#include "ctf/plan.h"

/* For a clock, an env entry or an option in CTF 1.8: a name that can stand without a prefix. */
const char *ctf_plain_name(struct schema *schema, const char *wanted);

/* Returns `name` with a number after it. */
const char *ctf_numbered_name(struct schema *schema, const char *name, size_t number);

/*
 * For the next member of `parent`, which is the new type of the structure `old_parent`. `old_type`
 * is NULL for an added field. A name that had to change takes none that a later member has.
 */
const char *ctf_field_name(struct schema *schema, enum scope scope, const struct field_type *parent,
                           const char *wanted, const struct field_type *old_type,
                           const struct node *old_parent);

bool ctf_has_member(const struct field_type *parent, const char *name);
