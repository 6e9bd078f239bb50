/*
 * Blocks of any size that come and go millions of times. A returned block is kept for the next
 * request of its size, so a steady load makes no calls to malloc(). A zeroed pool is empty.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/sanitizer.h"

enum {
    POOL_GRADES = 128,
    POOL_STEP = 8,
    POOL_STEPPED_GRADES = 96, /* the later ones double */
};

struct slab {
    char *memory;
    size_t size, used;
};

struct pool {
    void *spare[POOL_GRADES]; /* lists, linked through each block's first bytes */
    ARRAY(struct slab) slabs;
};

static inline size_t pool_block_size(size_t grade)
{
    if (grade <= POOL_STEPPED_GRADES)
        return grade * POOL_STEP;
    return (size_t)(POOL_STEPPED_GRADES * POOL_STEP) << (grade - POOL_STEPPED_GRADES);
}

static inline void *pool_take_spare(struct pool *pool, size_t grade)
{
    void *block = pool->spare[grade];
    allow_memory(block, pool_block_size(grade));
    memcpy(&pool->spare[grade], block, sizeof(void *));
    return block;
}

void *pool_take_slowly(struct pool *pool, size_t size, uint8_t *grade);

/* Returns memory aligned for 64-bit values, or NULL. Keep `*grade` for giving it back. */
static inline void *pool_take(struct pool *pool, size_t size, uint8_t *grade)
{
    size_t steps = (size + POOL_STEP - 1) / POOL_STEP;
    if (steps > POOL_STEPPED_GRADES || !pool->spare[steps])
        return pool_take_slowly(pool, size, grade);
    *grade = (uint8_t)steps;
    return pool_take_spare(pool, steps);
}

static inline void pool_give_back(struct pool *pool, void *block, uint8_t grade)
{
    memcpy(block, &pool->spare[grade], sizeof(void *));
    pool->spare[grade] = block;
    forbid_memory(block, pool_block_size(grade));
}

/* Returns the block's grade. Of one that was given back, only the first pointer was overwritten. */
typedef uint8_t pool_finisher(void *block);

/*
 * Frees every block, given back or not, after showing it to `finish` unless that is NULL. It goes
 * in order of address, which is many times faster than following the links between a million
 * blocks.
 */
void pool_free(struct pool *pool, pool_finisher *finish);
