/* Names for fields and labels, from their source text. Programs store that, and do no parsing. */
#pragma once

#include <stddef.h>

enum {
    FIELD_NAME_SIZE = 128
};

struct piece {
    const char *begin, *end;
};

/* Takes the text up to the next comma that a preprocessor would split at, and moves past that. */
struct piece piece_next(struct piece *list);

/*
 * Writes the name in (name, expression), or else the last identifier outside subscripts and a
 * call's arguments; a wrapper is named after its value. It is "" for a literal.
 */
void field_name_of(char name[FIELD_NAME_SIZE], struct piece field);
