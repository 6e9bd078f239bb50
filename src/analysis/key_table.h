/*
 * Keys made of field values, and a hash table of entries under them. Entries with equal keys form a
 * queue, and all entries a list by age, so every operation takes constant time.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/value.h"

/* Two keys are equal when their values are, whatever types held them. A zeroed key is empty. */
struct key {
    ARRAY(uint64_t) words;
    uint64_t hash;
};

static inline void key_clear(struct key *key)
{
    key->words.count = 0;
    key->hash = 0;
}

/*
 * Most keys are counters. The last word is not scrambled, and the number of buckets is prime, so
 * successive keys fall in successive buckets and the cache keeps up, while strides still spread.
 */
static inline void key_add_word(struct key *key, uint64_t word)
{
    uint64_t scrambled = (key->hash ^ key->hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    key->hash = (scrambled ^ scrambled >> 29) + word;
    key->words.items[key->words.count++] = word;
}

bool key_add_any(struct key *key, const struct value *value);

/* False when memory is short. */
static inline bool key_add(struct key *key, const struct value *value)
{
    if ((value->kind != VALUE_UNSIGNED && value->kind != VALUE_SIGNED) ||
        value->signed_integer < 0 || key->words.count == key->words.capacity)
        return key_add_any(key, value);
    key_add_word(key, value->unsigned_integer);
    return true;
}

void key_free(struct key *key);

/* Make it the last member of what the table holds: the key's words follow it in memory. */
struct key_entry {
    struct key_entry *next_in_bucket; /* only for the newest of a queue */
    struct key_entry *next_equal;     /* the next newer; for the newest, the oldest */
    struct key_entry *older, *newer;
    _Alignas(uint64_t) uint32_t hash;
    uint32_t word_count;
};

#define OWNER_OF(pointer, type) ((type *)((char *)(pointer)-offsetof(type, entry)))

/* The room that an entry needs after itself. */
static inline size_t key_size(const struct key *key)
{
    return key->words.count * sizeof(uint64_t);
}

void key_entry_set(struct key_entry *entry, const struct key *key);

/* It owns no entries. A zeroed table is empty. */
struct key_table {
    struct key_entry **buckets;
    uint32_t bucket_count, reciprocal;
    size_t count;
    struct key_entry *oldest, *newest;
};

/* These return the newest entry with the key, or NULL. Its `next_equal` is the oldest. */
struct key_entry *key_table_find(const struct key_table *table, const struct key *key);
struct key_entry *key_table_find_like(const struct key_table *table, const struct key_entry *like);

/* Adds the entry as the newest. False when memory is short. */
bool key_table_add(struct key_table *table, struct key_entry *entry);

/* The time that it takes grows with the number of older entries that have the same key. */
void key_table_remove(struct key_table *table, struct key_entry *entry);

void key_table_free(struct key_table *table);
