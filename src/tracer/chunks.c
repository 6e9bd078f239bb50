#include "tracer/chunks.h"

#include <pthread.h>

#include "buffer/pool.h"
#include "buffer/stamps.h"
#include "tracer/file.h"

#define RELAXED(object) atomic_load_explicit(&(object), memory_order_relaxed)

enum {
    GROW_WITHIN_NS = 100000000,
    SHRINK_AFTER_NS = 2000000000,
    WAIT_US = 50000,
    NAP_US = 1000,
    SILENT_WAITS = 100, /* a collector that can only be judged by its heartbeat gets 5 s */
};

struct grant {
    uint32_t block, blocks;
    bool held;
};

static uint32_t pool_groups(void)
{
    return process.pool_size / GROUP_SIZE;
}

/* Never 0. It changes every 134 ms, which is how often a full file system is tried again. */
static uint32_t coarse_time(void)
{
    return 1 + (uint32_t)(clock_ns(CLOCK_MONOTONIC_COARSE) >> 27);
}

static bool warm(uint32_t block, uint32_t blocks)
{
    _Atomic uint32_t *words = &process.unshared->warm[block / GROUP_BLOCKS];
    uint32_t mask = pool_mask(block, blocks);
    for (uint32_t i = 0; i < pool_span(blocks); i++) {
        if ((RELAXED(words[i]) & mask) == mask)
            continue;
        if (!file_reserve(pool_chunk(process.file, block + i * GROUP_BLOCKS),
                          blocks < GROUP_BLOCKS ? blocks * BLOCK_SIZE : GROUP_SIZE)) {
            atomic_store(&process.unshared->no_space_time, coarse_time());
            return false;
        }
        atomic_fetch_or_explicit(&words[i], mask, memory_order_relaxed);
    }
    return true;
}

/* Takes blocks whose pages are there. While the file system is full, only warm ones will do. */
static uint32_t take_warm(struct pool_request request)
{
    for (;;) {
        uint32_t refused = RELAXED(process.unshared->no_space_time);
        if (refused && refused == coarse_time())
            request.usable = process.unshared->warm;
        else if (refused)
            atomic_store(&process.unshared->no_space_time, 0);

        uint32_t block = pool_take_blocks(process.file, &request);
        if (block == NO_BLOCK || warm(block, request.blocks))
            return block;
        pool_free_blocks(process.file, block, request.blocks);
    }
}

/* `wanted` is 0 if the chunk is for one record. */
static bool try_take(struct grant *grant, uint32_t needed, uint32_t wanted)
{
    uint32_t groups = pool_groups(), lower = groups - pool_spare_groups(groups);
    uint32_t held = RELAXED(process.unshared->held_blocks), half = lower * GROUP_BLOCKS / 2;

    /* A sixteenth of what is left of half the pool: threads that fall idle cannot hoard it all. */
    uint32_t blocks = wanted > needed ? wanted : needed;
    if (needed > GROUP_BLOCKS)
        wanted = 0;
    while (blocks > 1 && held + blocks * 16 > half)
        blocks /= 2;

    for (; wanted && blocks >= needed; blocks /= 2) {
        /* One event never pays for touching more than a group. */
        struct pool_request request = {blocks, lower, false,
                                       blocks > GROUP_BLOCKS ? process.unshared->warm : NULL};
        *grant = (struct grant){take_warm(request), blocks, true};
        if (grant->block != NO_BLOCK) {
            if (grant->block >= held + (groups * GROUP_BLOCKS - held) / 4)
                file_wake_collector();
            return true;
        }
    }
    /* A pool that is merely behind will have room soon, and the spare part is not for that. */
    if (wanted && needed == 1 && held <= half)
        return false;

    *grant = (struct grant){take_warm((struct pool_request){needed, groups, true}), needed, false};
    if (grant->block < lower * GROUP_BLOCKS)
        file_wake_collector();
    return grant->block != NO_BLOCK;
}

/* A zeroed one is for a wait that has just begun. */
struct patience {
    uint32_t heartbeat, silent_waits;
    uint64_t began;
};

/* Returns how many microseconds to sleep, at most `most`; 0 if the event has waited long enough. */
static long time_left(struct patience *patience, long most)
{
    uint64_t allowed = process.file->header.selection.wait_us, now = clock_ns(CLOCK_MONOTONIC);
    if (!patience->began)
        patience->began = now;
    uint64_t waited = (now - patience->began) / 1000;
    if (RELAXED(process.unshared->dead_claim) == 1 + atomic_load(&process.file->header.claims) ||
        (allowed && waited >= allowed))
        return 0;
    return allowed && allowed - waited < (uint64_t)most ? (long)(allowed - waited) : most;
}

/* Call it after each WAIT_US of waiting in vain. */
static bool collector_lives(struct patience *patience)
{
    struct buffer_header *header = &process.file->header;
    uint32_t claim = 1 + atomic_load(&header->claims), heartbeat = RELAXED(header->heartbeat);
    patience->silent_waits = heartbeat == patience->heartbeat ? patience->silent_waits + 1 : 0;
    patience->heartbeat = heartbeat;
    enum liveness liveness = file_collector_liveness();
    if (liveness == COLLECTOR_ALIVE ||
        (liveness == COLLECTOR_UNKNOWN && patience->silent_waits < SILENT_WAITS))
        return true;
    atomic_store(&process.unshared->dead_claim, claim);
    return false;
}

/* Waits for the collector to free something. False if that is not going to happen in time. */
static bool wait_for_room(struct patience *patience, uint32_t releases)
{
    struct buffer_header *header = &process.file->header;
    struct unshared *unshared = process.unshared;
    long sleep = time_left(patience, WAIT_US);
    if (!sleep ||
        (RELAXED(unshared->no_space_time) && atomic_load(&header->releases) == releases &&
         pool_blocks_taken(process.file, pool_groups()) <= RELAXED(unshared->held_blocks)))
        return false;
    pool_wait(process.file, releases, sleep);
    return atomic_load(&header->releases) != releases || collector_lives(patience);
}

/* It looks again and again, so as to take no wake-up from a writer that waits for room. */
unsigned chunks_await_gate(uint32_t id)
{
    struct patience patience = {0};
    for (unsigned naps = 1;; naps++) {
        unsigned gate = RELAXED(process.file->gates[id]);
        long sleep = gate & GATE_HELD ? time_left(&patience, NAP_US) : 0;
        if (!sleep || (naps % (WAIT_US / NAP_US) == 0 && !collector_lives(&patience)))
            return gate;
        process_nap(sleep);
    }
}

static bool take_or_wait(struct grant *grant, uint32_t needed, uint32_t wanted, uint32_t id)
{
    struct unshared *unshared = process.unshared;
    struct patience patience = {0};
    for (;;) {
        /* Remembering a full pool keeps a dropped event as cheap as a recorded one. */
        uint32_t releases = atomic_load(&process.file->header.releases);
        if (!wanted || needed > 1 || RELAXED(unshared->full_at) != (releases << 1 | 1)) {
            if (try_take(grant, needed, wanted))
                return true;
            if (wanted && needed == 1 && !RELAXED(unshared->no_space_time))
                atomic_store(&unshared->full_at, releases << 1 | 1);
        }
        file_wake_collector();
        if (!(RELAXED(process.file->gates[id]) & EOSIN_GATE_BLOCKING) ||
            !wait_for_room(&patience, releases))
            return false;
    }
}

void chunk_let_go(struct writer *writer)
{
    struct eosin_writer *part = &writer->inline_part;
    if (!part->chunk)
        return;
    chunk_close((struct chunk *)part->chunk);
    atomic_fetch_sub_explicit(&process.unshared->held_blocks, writer->limit / BLOCK_SIZE,
                              memory_order_relaxed);
    part->chunk = NULL;
    part->used = part->room = writer->limit = 0;
}

static void follow_rate(struct writer *writer)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE), lasted = now - writer->opened;
    if (lasted < GROW_WITHIN_NS && writer->wanted < HELD_BLOCKS_MAX)
        writer->wanted *= 2;
    else if (lasted > SHRINK_AFTER_NS && writer->wanted > 1)
        writer->wanted /= 2;
    writer->opened = now;
}

struct chunk *chunk_take(struct writer *writer, bool may_hold, uint64_t size, uint32_t id)
{
    struct buffer_header *header = &process.file->header;
    size += sizeof(struct chunk);
    if (size > (uint64_t)pool_spare_groups(pool_groups()) * GROUP_SIZE) {
        atomic_store_explicit(&header->too_large, 1, memory_order_relaxed);
        return NULL;
    }
    if (may_hold && writer->inline_part.chunk) {
        follow_rate(writer);
        chunk_let_go(writer);
    }
    struct grant grant;
    if (!take_or_wait(&grant, pool_blocks_for((uint32_t)size), may_hold ? writer->wanted : 0, id))
        return NULL;

    struct chunk *chunk = pool_chunk(process.file, grant.block);
    atomic_store_explicit(&chunk->published, sizeof(*chunk), memory_order_relaxed);
    atomic_store_explicit(&chunk->state, grant.held ? CHUNK_OPEN : CHUNK_SINGLE,
                          memory_order_relaxed);
    chunk->blocks = grant.blocks;
    chunk->ticket = atomic_fetch_add_explicit(&header->tickets, 1, memory_order_relaxed);
    chunk->stored = sizeof(*chunk);
    chunk->tid = writer->tid;
    chunk->pthread_id = (uintptr_t)pthread_self();
    __builtin_memcpy(chunk->name, writer->name, sizeof(chunk->name));
    pool_announce(process.file, grant.block);

    if (grant.held) {
        atomic_fetch_add_explicit(&process.unshared->held_blocks, grant.blocks,
                                  memory_order_relaxed);
        writer->limit = grant.blocks * BLOCK_SIZE;
        writer->inline_part.chunk = (char *)chunk;
        writer->inline_part.used = sizeof(*chunk);
        writer->inline_part.room = process.clock == STAMPS_CYCLES ? writer->limit : 0;
    }
    return chunk;
}

bool chunks_warm_all(void)
{
    for (uint32_t block = 0; block < pool_groups() * GROUP_BLOCKS; block += GROUP_BLOCKS)
        if (!warm(block, GROUP_BLOCKS))
            return false;
    return true;
}
