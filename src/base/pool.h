/*
 * Blocks of any size that come and go millions of times. A returned block is kept for the next
 * request of its size, so a steady load makes no calls to malloc(). A zeroed pool is empty.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"

enum {
    POOL_GRADES = 128
};

struct slab {
    char *memory;
    size_t size, used;
};

struct pool {
    void *spare[POOL_GRADES]; /* lists, linked through each block's first bytes */
    ARRAY(struct slab) slabs;
};

/* Returns memory aligned for 64-bit values, or NULL. Keep `*grade` for giving it back. */
void *pool_take(struct pool *pool, size_t size, uint8_t *grade);
void pool_give_back(struct pool *pool, void *block, uint8_t grade);

/* Returns the block's grade. Of one that was given back, only the first pointer was overwritten. */
typedef uint8_t pool_finisher(void *block);

/*
 * Frees every block, given back or not, after showing it to `finish` unless that is NULL. It goes
 * in order of address, which is many times faster than following the links between a million
 * blocks.
 */
void pool_free(struct pool *pool, pool_finisher *finish);
