/* Which thread emitted an event, as far as its trace tells. */
#pragma once

#include "analysis/key_table.h"
#include "query/field_reader.h"

enum {
    THREAD_CONTEXTS = 4
};

/* A zeroed one is ready. */
struct thread_reader {
    struct field_reader contexts[THREAD_CONTEXTS];
};

/* Gives the vtid, else the tid, else an absent value. False when memory is short. */
bool thread_read_id(struct thread_reader *reader, const struct event *event, struct value *id);

/* Makes a key that is equal for one thread's events. Returns 1, 0 if none is named, or -1. */
int thread_read_key(struct thread_reader *reader, const struct event *event, struct key *key);

/*
 * Returns 1 if one thread emitted both events, 0 if not, and -1 when memory is short. Where events
 * do not name their thread, each stream stands for one.
 */
int thread_is_same(struct thread_reader *reader, const struct event *one,
                   const struct event *other);

void thread_reader_free(struct thread_reader *reader);
