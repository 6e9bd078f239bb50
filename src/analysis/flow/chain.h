/*
 * A chain is the events that a flow has matched so far. It holds a copy of its last event, and
 * shares the earlier ones with every other chain that fanned out from them.
 */
#pragma once

#include "analysis/key_table.h"
#include "base/pool.h"
#include "base/units.h"
#include "query/field_reader.h"

struct chain {
    struct chain *previous; /* the same without its last event; NULL at the first stage */
    int64_t time;           /* the stage's, which `at` or skew may set apart from the event's */
    int64_t started;        /* the first event's own time */
    void *annex;            /* for the matcher's observer; NULL at first */
    uint32_t holders;
    uint8_t grade;
    bool continued;
    struct key_entry entry; /* after its key comes the event */
};

static inline struct event *chain_event(const struct chain *chain)
{
    return (struct event *)((uint64_t *)(&chain->entry + 1) + chain->entry.word_count);
}

static inline const struct chain *chain_first(const struct chain *chain)
{
    while (chain->previous)
        chain = chain->previous;
    return chain;
}

/* Where chains live. A zeroed one is empty. */
struct chain_store {
    struct pool pool;
    void (*drop_annex)(void *context, void *annex); /* or NULL; not called by chain_free_all() */
    void *context;
};

/* Returns a chain with one holder, or NULL when memory is short. It holds `previous`. */
struct chain *chain_create(struct chain_store *store, struct chain *previous,
                           const struct event *event, int64_t time, const struct key *key);

static inline struct chain *chain_hold(struct chain *chain)
{
    chain->holders++;
    return chain;
}

void chain_release(struct chain_store *store, struct chain *chain);

/*
 * Asks the cache for as much of the chain as releasing it will read. GCC drops calls to a function
 * that only prefetches, unless it is inlined first.
 */
__attribute__((always_inline)) static inline void chain_prefetch(const struct chain *chain)
{
    __builtin_prefetch(chain, 1);
    __builtin_prefetch((const char *)chain + 64, 1);
    __builtin_prefetch((const char *)chain + 112, 1);
}

/* Frees the store with all of its chains, whoever holds them. */
void chain_free_all(struct chain_store *store);

/*
 * Reads the field from the latest event that has it, among `event` and those of `earlier`, which
 * may be NULL. Returns as field_reader_read() does.
 */
static inline const struct field *chain_read_latest(struct field_reader *reader,
                                                    const struct event *event,
                                                    const struct chain *earlier,
                                                    struct value *value)
{
    const struct field *field = field_reader_read(reader, event, value);
    for (; field && value->kind == VALUE_ABSENT && earlier; earlier = earlier->previous)
        field = field_reader_read(reader, chain_event(earlier), value);
    return field;
}
