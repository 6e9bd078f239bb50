/*
 * The distribution of any number of signed 64-bit values, in bounded memory. A few hundred are kept
 * as they are. Beyond that each power of two that occurs gets 512 counters, whose middles are
 * within 0.1% of what they count. A zeroed histogram is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct histogram {
    ARRAY(int64_t) values; /* until there are pages */
    uint64_t **pages;
};

/* False when memory is short. */
bool histogram_add(struct histogram *histogram, int64_t value);
bool histogram_merge(struct histogram *histogram, const struct histogram *other);

typedef void histogram_visitor(void *context, int64_t value, uint64_t count);

/* Visits the values from the least to the greatest. It may reorder those that are kept. */
void histogram_visit(const struct histogram *histogram, histogram_visitor *visit, void *context);

void histogram_free(struct histogram *histogram);
