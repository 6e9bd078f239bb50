/*
 * How a thread gets a chunk: of what size, from where, and what happens when there is none.
 *
 * A thread's chunks start at one block and grow with its rate, but shrink as other threads hold
 * more of the pool. A record that is large, or that finds its thread's writer busy, gets a chunk to
 * itself. Any thread may call, also from a signal handler.
 */
#pragma once

#include "tracer/process.h"

enum {
    HELD_BLOCKS_MAX = 4 * GROUP_BLOCKS
};

/*
 * Returns an announced chunk with room for a record of `size` bytes, or NULL. If `may_hold`, it
 * first closes the writer's chunk, and the new one usually becomes the writer's. Otherwise the
 * writer only says who the thread is.
 */
struct chunk *chunk_take(struct writer *writer, bool may_hold, uint64_t size, uint32_t id);

/* Closes the writer's chunk, if it has one. */
void chunk_let_go(struct writer *writer);

/* Reserves and maps the whole pool. False if the file system has no room for it. */
bool chunks_warm_all(void);

/* Waits while an event's gate is held and there is reason to. Returns the gate as it is then. */
unsigned chunks_await_gate(uint32_t id);
