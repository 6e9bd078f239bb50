/*
 * The kinds of event that a collector has met. Processes that describe an event alike share one.
 * A kind never changes, and lasts as long as the table.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "buffer/layout.h"

struct kind_label {
    const char *name;
    int64_t value;
};

struct kind_field {
    const char *name;
    const char *count_name; /* of the field that holds an array's count; else NULL */
    unsigned type;
    ARRAY(struct kind_label) labels;
};

#define VARIABLE_SIZE UINT32_MAX

struct kind {
    uint32_t index; /* in the table */
    uint32_t size;  /* of the fields in a record, or VARIABLE_SIZE */
    const char *name;
    const char *stem; /* the name without a span's _begin or _end */
    uint8_t level, field_count;
    bool is_only_name; /* from eosin_enabled(), which records nothing */
    struct kind_field *fields;
    struct kind *older; /* in the same bucket */
};

/* A zeroed table is empty. */
struct kinds {
    struct arena arena;
    ARRAY(struct kind *) all;
    struct kind *buckets[1024];
};

/*
 * Returns the kind of a description, which the caller has copied out of shared memory. NULL if that
 * is malformed, or if `arena.failed`.
 */
const struct kind *kinds_find_or_add(struct kinds *kinds, const char *description, size_t size);
void kinds_free(struct kinds *kinds);

/* Where each field of a record starts, and then where the last one ends. */
struct field_offsets {
    uint32_t of[EOSIN_FIELDS_MAX + 1];
};

/* Reads each length once. False if the fields do not fit in `available` bytes. */
bool kind_split(const struct kind *kind, const char *fields, uint32_t available,
                struct field_offsets *offsets);
