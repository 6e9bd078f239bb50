#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sanitizer.h"

enum {
    FIRST_BLOCK = 4096,
    LARGEST_BLOCK = 128 * 1024
};

/* AddressSanitizer sees an overrun only if each allocation has a block to itself. */
#define SHARES_BLOCKS (!CHECKS_ADDRESSES)

struct arena_block {
    struct arena_block *older;
    _Alignas(8) char bytes[];
};

static bool add_block(struct arena *arena, size_t least)
{
    size_t size = arena->size < FIRST_BLOCK ? FIRST_BLOCK : arena->size * 2;
    if (size > LARGEST_BLOCK)
        size = LARGEST_BLOCK;
    if (size < least + 8)
        size = least + 8;
    if (!SHARES_BLOCKS)
        size = least;
    struct arena_block *block = calloc(1, sizeof(*block) + size);
    if (!block)
        return false;
    block->older = arena->newest;
    *arena = (struct arena){.newest = block, .size = size, .failed = arena->failed};
    return true;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size_t rounded = SHARES_BLOCKS ? (size + 7) & ~(size_t)7 : size;
    if (size > SIZE_MAX / 4 ||
        (rounded >= arena->size - arena->used && !add_block(arena, rounded))) {
        arena->failed = true;
        return NULL;
    }
    arena->used += rounded;
    return arena->newest->bytes + arena->used - rounded;
}

char *arena_string_bytes(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    if (copy && length)
        memcpy(copy, bytes, length);
    return copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return arena_string_bytes(arena, string, strlen(string));
}

bool arena_grow(struct arena *arena, void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : 2;
    void *old, *memory = arena_allocate(arena, larger * item_size);
    if (!memory)
        return false;
    memcpy(&old, items, sizeof(old));
    if (old)
        memcpy(memory, old, *capacity * item_size);
    memcpy(items, &memory, sizeof(memory));
    *capacity = larger;
    return true;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){0};
}
