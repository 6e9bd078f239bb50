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

struct pool {
    void *spare[POOL_GRADES]; /* lists, linked through each block's first bytes */
    ARRAY(void *) slabs;
    char *unused; /* the rest of the newest slab */
    size_t unused_size;
};

/* Returns memory aligned for 64-bit values, or NULL. Keep `*grade` for giving it back. */
void *pool_take(struct pool *pool, size_t size, uint8_t *grade);
void pool_give_back(struct pool *pool, void *block, uint8_t grade);

/* Frees every block, given back or not. */
void pool_free(struct pool *pool);
