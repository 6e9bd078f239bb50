#include "base/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STEP = 16,
    STEPPED_GRADES = 64, /* the later ones double */
    SMALL_SLAB = 1 << 16,
    SMALL_SLABS = 32,
    HUGE_PAGE = 1 << 21
};

/* A pool that has grown large is missing the TLB, and faulting, all the time with small pages. */
static bool add_slab(struct pool *pool, size_t least)
{
    size_t unit = pool->slabs.count < SMALL_SLABS ? SMALL_SLAB : HUGE_PAGE;
    size_t size = least > unit ? least : unit;
    void *slab;
    if (!array_reserve(&pool->slabs, pool->slabs.count + 1) ||
        posix_memalign(&slab, unit == HUGE_PAGE ? HUGE_PAGE : STEP, size) != 0)
        return false;
    if (unit == HUGE_PAGE)
        madvise(slab, size, MADV_HUGEPAGE);
    pool->slabs.items[pool->slabs.count++] = pool->unused = slab;
    pool->unused_size = size;
    return true;
}

void *pool_take(struct pool *pool, size_t size, uint8_t *grade)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t found = size ? (size + STEP - 1) / STEP : 1, rounded = found * STEP;
    if (found > STEPPED_GRADES)
        for (found = STEPPED_GRADES, rounded = found * STEP; rounded < size; rounded *= 2)
            found++;
    *grade = (uint8_t)found;

    void *block = pool->spare[found];
    if (block) {
        memcpy(&pool->spare[found], block, sizeof(void *));
    } else if (rounded <= pool->unused_size || add_slab(pool, rounded)) {
        block = pool->unused;
        pool->unused += rounded;
        pool->unused_size -= rounded;
    }
    return block;
}

void pool_give_back(struct pool *pool, void *block, uint8_t grade)
{
    memcpy(block, &pool->spare[grade], sizeof(void *));
    pool->spare[grade] = block;
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->slabs.count; i++)
        free(pool->slabs.items[i]);
    free(pool->slabs.items);
    *pool = (struct pool){0};
}
