/*
 * A source's chunks, as the collector follows them. Each is a run of records in time order, which
 * may still be growing.
 */
#pragma once

#include "collector/source.h"

struct run {
    struct source *source;
    struct chunk *chunk;
    uint32_t block, blocks, ticket;
    uint32_t position;  /* of the next record */
    uint32_t published; /* as of the last scan */
    uint32_t marked, stored;
    bool closed;
    struct thread thread;
};

/* Finds new chunks, and how far each has got. Returns how many have closed, or -1 for no memory. */
int runs_scan(struct source *source);

/* Passes over all that the last scan found. */
void runs_skip(struct source *source);

/* Notes how far each run has been read. */
void runs_mark(struct source *source);

/* Call once all up to the marks is written: notes that in the chunks, and frees finished ones. */
void runs_release(struct source *source);

/* Forgets every run, and leaves the chunks as they are. */
void runs_forget(struct source *source);

/* Whether the pool is filling up, so that its events cannot wait for others to catch up. */
bool runs_are_pressing(const struct source *source);

void thread_set(struct thread *thread, const struct source *source, uint32_t tid, const char *name);
