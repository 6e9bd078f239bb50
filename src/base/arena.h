/* Many small allocations that are all freed together. A zeroed arena is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *newest;
    size_t used, size; /* of the newest block */
    bool failed;       /* memory ran short at some time */
};

/* These return NULL when memory is short. The memory is zeroed, and aligned for 64-bit values. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_string_bytes(struct arena *arena, const char *bytes, size_t length);
char *arena_string(struct arena *arena, const char *string);

void arena_free(struct arena *arena);

/* For a container that wants a function to free its items with, when they are in an arena. */
static inline void arena_keep(void *item)
{
    (void)item;
}

/* Appends to an ARRAY (base/array.h) whose items live in the arena. False when memory is short. */
#define arena_push(arena, array, ...)                                                     \
    (((array)->count < (array)->capacity ||                                               \
      arena_grow(arena, &(array)->items, &(array)->capacity, sizeof(*(array)->items))) && \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

bool arena_grow(struct arena *arena, void *items, size_t *capacity, size_t item_size);
