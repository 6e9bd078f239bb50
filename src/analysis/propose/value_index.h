/* Where each value of a sample's column occurs, or each pair of values of two columns. */
#pragma once

#include "analysis/propose/sample.h"

struct occurrence {
    uint64_t value;
    uint32_t place; /* among the sample's events */
    uint32_t owner; /* a row; or a column, where several share a list */
};

struct value_index {
    const struct column *first, *second; /* of one kind; the second may be NULL */
    struct occurrence *list;             /* by value, then by place */
    size_t count, distinct;
};

/* False when memory is short. The caller frees `list`. */
bool value_index_build(struct value_index *index, const struct column *first,
                       const struct column *second);

/* Returns CELL_ABSENT if the row lacks either value. */
uint64_t value_index_at(const struct value_index *index, size_t row);

/* The nearest occurrences of the value before a place, and at or after it. Either may be NULL. */
struct neighbours {
    const struct occurrence *before, *after;
};

struct neighbours value_index_around(const struct value_index *index, uint64_t value,
                                     uint32_t place);

void occurrences_sort(struct occurrence *list, size_t count);
