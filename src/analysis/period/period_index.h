/*
 * A period's open instances, by the values in some of their slots. Adding, finding and removing
 * take constant time, however many instances have the same values.
 */
#pragma once

#include "analysis/key_table.h"
#include "analysis/period/period_instance.h"
#include "base/pool.h"

struct period_index {
    ARRAY(struct slot) slots;
    struct key_table table; /* has the oldest link of each key */
};

/* An instance's place in one index. Links with equal keys form a ring, from old to new. */
struct index_link {
    struct index_link *next_of_instance;
    struct index_link *next, *previous;
    struct instance *instance;
    struct period_index *index;
    bool is_oldest;
    uint8_t grade;
    struct key_entry entry;
};

/* `key` is scratch. False when memory is short. */
bool period_index_add(struct period_index *index, struct instance *instance, struct key *key,
                      struct pool *pool);

/* Returns the oldest link with the key, or NULL. */
static inline struct index_link *period_index_find(const struct period_index *index,
                                                   const struct key *key)
{
    struct key_entry *entry = key_table_find(&index->table, key);
    return entry ? OWNER_OF(entry, struct index_link) : NULL;
}

void period_index_leave_all(struct instance *instance, struct pool *pool);
