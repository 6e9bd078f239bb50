/* Writes a schema as CTF 2 metadata: a sequence of JSON fragments, one a line. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ctf/schema.h"

enum {
    CTF2_LOG_LEVEL_MAX = 14 /* levels are kept by name, and higher ones have none */
};

/*
 * Appends the whole of the metadata, with the events last. The schema must state what CTF 1.8 would
 * imply: roles, each stream's clock and each option's ranges. A variant or optional has `is_signed`
 * set if its selector has, and a searched location must lead from the nearest structure. Fails only
 * if memory ran short, here or while the schema was built.
 */
int ctf2_write(const struct schema *schema, struct text *out, struct error *error);
