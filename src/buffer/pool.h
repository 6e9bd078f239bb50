/*
 * The pool of blocks, from which writers take chunks and to which the collector gives them back.
 *
 * Every function is free of locks and safe in a signal handler. A thread that is stopped or killed
 * at any point holds up no other: at worst, the blocks it was taking stay taken.
 */
#pragma once

#include <stdbool.h>

#include "buffer/layout.h"

#define NO_BLOCK UINT32_MAX

static inline struct chunk *pool_chunk(struct buffer_file *file, uint32_t block)
{
    return (struct chunk *)((char *)file + POOL_OFFSET + (size_t)block * BLOCK_SIZE);
}

/* Rounds a size that a user asked for to one that a pool can have. */
uint32_t pool_size_for(uint64_t wanted);

/*
 * The top eighth of a pool is kept from the chunks that threads hold on to. So a record of up to
 * that size always fits once the collector has caught up, however many idle threads there are.
 */
static inline uint32_t pool_spare_groups(uint32_t groups)
{
    return groups >= 8 ? groups / 8 : 1;
}

/* A chunk has a power of two blocks within a group, or else whole groups. */
uint32_t pool_blocks_for(uint32_t bytes);
bool pool_is_chunk(uint32_t block, uint32_t blocks, uint32_t groups);

struct pool_request {
    uint32_t blocks;
    uint32_t groups;                /* look only in the first so many */
    bool from_top;                  /* else from the bottom, where pages are warm */
    const _Atomic uint32_t *usable; /* a bitmap of the blocks to choose from; NULL for all */
};

/* Returns the first block, or NO_BLOCK. */
uint32_t pool_take_blocks(struct buffer_file *file, const struct pool_request *request);

/* Lets the collector find a chunk whose header has been written. */
void pool_announce(struct buffer_file *file, uint32_t block);

/* Frees blocks. Call pool_wake() after a batch. */
void pool_free_blocks(struct buffer_file *file, uint32_t block, uint32_t blocks);

/* Says that there is room, and wakes at most so many waiting writers. */
void pool_wake(struct buffer_file *file, int most);

/* Sleeps until `releases` differs from `seen`, for at most that long. */
void pool_wait(struct buffer_file *file, uint32_t seen, long microseconds);

uint32_t pool_blocks_taken(struct buffer_file *file, uint32_t groups);

/* The bits, in the words of a bitmap from `block / GROUP_BLOCKS` on, of a chunk's blocks. */
static inline uint32_t pool_mask(uint32_t block, uint32_t blocks)
{
    return blocks >= GROUP_BLOCKS ? UINT32_MAX : ((1U << blocks) - 1) << block % GROUP_BLOCKS;
}

static inline uint32_t pool_span(uint32_t blocks)
{
    return (blocks + GROUP_BLOCKS - 1) / GROUP_BLOCKS;
}

/* Returns how many of a chunk's bytes may be read, and whether more can follow. */
static inline uint32_t chunk_published(struct chunk *chunk, bool *closed)
{
    /* The state first, so that a closed chunk's count is final. Pairs with chunk_close(). */
    uint32_t state = atomic_load_explicit(&chunk->state, memory_order_acquire);
    /* Makes the records visible. Pairs with the release store in eosin_commit_(). */
    uint32_t published = atomic_load_explicit(&chunk->published, memory_order_acquire);
    *closed = state == CHUNK_CLOSED || (state == CHUNK_SINGLE && published > sizeof(*chunk));
    return published;
}

static inline void chunk_close(struct chunk *chunk)
{
    /* The writer's last touch. Pairs with the acquire load in chunk_published(). */
    atomic_store_explicit(&chunk->state, CHUNK_CLOSED, memory_order_release);
}
