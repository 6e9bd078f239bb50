#include "base/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALL_SLAB = 1 << 16,
    SMALL_SLABS = 16,
    LARGE_SLAB = 1 << 19,
    CACHE_LINE = 64,
    LOOK_AHEAD = 4096
};

/*
 * Mapping a slab's pages all at once costs about half as much as a fault for each. Huge pages are
 * slower than that in a virtual machine that gives its free memory back to the host.
 */
static struct slab *add_slab(struct pool *pool, size_t least)
{
    size_t size = pool->slabs.count < SMALL_SLABS ? SMALL_SLAB : LARGE_SLAB;
    size = size < least ? least : size;
    if (!array_reserve(&pool->slabs, pool->slabs.count + 1))
        return NULL;
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    pool->slabs.items[pool->slabs.count] = (struct slab){memory, size};
    return &pool->slabs.items[pool->slabs.count++];
}

static void *take_new(struct pool *pool, size_t size)
{
    size_t count = pool->slabs.count;
    bool fits =
        count && pool->slabs.items[count - 1].size - pool->slabs.items[count - 1].used >= size;
    struct slab *slab = fits ? &pool->slabs.items[count - 1] : add_slab(pool, size);
    if (!slab)
        return NULL;
    slab->used += size;
    return slab->memory + slab->used - size;
}

void *pool_take_slowly(struct pool *pool, size_t size, uint8_t *grade)
{
    if (size > INT32_MAX)
        return NULL;
    size_t found = size ? (size + POOL_STEP - 1) / POOL_STEP : 1;
    if (found > POOL_STEPPED_GRADES)
        for (found = POOL_STEPPED_GRADES; pool_block_size(found) < size;)
            found++;
    *grade = (uint8_t)found;
    return pool->spare[found] ? pool_take_spare(pool, found)
                              : take_new(pool, pool_block_size(found));
}

void pool_free(struct pool *pool, pool_finisher *finish)
{
    for (size_t i = 0; i < pool->slabs.count; i++) {
        const struct slab *slab = &pool->slabs.items[i];
        allow_memory(slab->memory, slab->used);
        for (size_t at = 0, fetched = 0; finish && at < slab->used;) {
            for (; fetched < at + LOOK_AHEAD && fetched < slab->used; fetched += CACHE_LINE)
                __builtin_prefetch(slab->memory + fetched);
            at += pool_block_size(finish(slab->memory + at));
        }
        munmap(slab->memory, slab->size);
    }
    free(pool->slabs.items);
    *pool = (struct pool){0};
}
