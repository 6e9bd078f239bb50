/* Growable arrays. A zeroed one is empty; its owner frees `items`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define ARRAY(type)                                                   \
    struct {                                                          \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t count, capacity;                                       \
    }

/* Makes room for `wanted` items in all. False when memory is short; the array is then unchanged. */
#define array_reserve(array, wanted)  \
    ((wanted) <= (array)->capacity || \
     array_grow(&(array)->items, &(array)->capacity, (wanted), sizeof(*(array)->items)))

/* Appends the value. False when memory is short. */
#define array_push(array, ...)                   \
    (array_reserve(array, (array)->count + 1) && \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* `items` is the address of the pointer to the items. New room is zeroed. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
