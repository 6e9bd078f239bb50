#include "analysis/key_table.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An integer from 0 to 2^63 - 1 is one word. Anything else starts with a word that says what. */
#define TAG(kind) (UINT64_C(1) << 63 | (uint64_t)(kind) << 56)

enum {
    BUCKETS_AHEAD = 16
};

static uint32_t short_hash(const struct key *key)
{
    return (uint32_t)key->hash + (uint32_t)(key->hash >> 32) * UINT32_C(0x85ebca6b);
}

static void add_string(struct key *key, const char *bytes, size_t length)
{
    key_add_word(key, TAG(VALUE_STRING) | length);
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, length - at < sizeof(word) ? length - at : sizeof(word));
        key_add_word(key, word);
    }
}

static struct value as_integer_if_whole(const struct value *value)
{
    if (value->kind != VALUE_REAL || value->real != floor(value->real) || value->real < -0x1p63 ||
        value->real >= 0x1p64)
        return *value;
    if (value->real < 0)
        return (struct value){VALUE_SIGNED, .signed_integer = (int64_t)value->real};
    return (struct value){VALUE_UNSIGNED, .unsigned_integer = (uint64_t)value->real};
}

bool key_add_any(struct key *key, const struct value *value)
{
    size_t text = value->kind == VALUE_STRING ? value->string.length / sizeof(uint64_t) : 0;
    if (!array_reserve(&key->words, key->words.count + 2 + text))
        return false;

    if (value->kind == VALUE_STRING) {
        add_string(key, value->string.bytes, value->string.length);
    } else if (value->kind == VALUE_ABSENT) {
        key_add_word(key, TAG(VALUE_ABSENT));
    } else {
        struct value number = as_integer_if_whole(value);
        if (number.kind == VALUE_REAL || number.signed_integer < 0)
            key_add_word(key, TAG(number.kind));
        key_add_word(key, number.unsigned_integer);
    }
    return true;
}

void key_free(struct key *key)
{
    free(key->words.items);
}

void key_entry_set(struct key_entry *entry, const struct key *key)
{
    uint64_t *words = (uint64_t *)(entry + 1);
    entry->hash = short_hash(key);
    entry->word_count = (uint32_t)key->words.count;
    if (__builtin_expect(key->words.count == 1, 1))
        *words = *key->words.items;
    else if (key->words.count)
        memcpy(words, key->words.items, key_size(key));
}

static inline bool has_words(const struct key_entry *entry, const uint64_t *words, size_t count)
{
    const uint64_t *own = (const uint64_t *)(entry + 1);
    if (entry->word_count != count)
        return false;
    if (__builtin_expect(count == 1, 1))
        return *own == *words;
    for (size_t i = 0; i < count; i++)
        if (own[i] != words[i])
            return false;
    return true;
}

/* The remainder by the number of buckets, without a division. The quotient is at most 1 short. */
static inline struct key_entry **bucket_of(const struct key_table *table, uint32_t hash)
{
    uint32_t count = table->bucket_count;
    uint32_t rest = hash - (uint32_t)((uint64_t)hash * table->reciprocal >> 32) * count;
    return &table->buckets[rest < count ? rest : rest - count];
}

/* Returns the pointer that leads to the key's newest entry, or the NULL that ends its bucket. */
static inline struct key_entry **seek(const struct key_table *table, uint32_t hash,
                                      const uint64_t *words, size_t count)
{
    struct key_entry **link = bucket_of(table, hash);
    /* With a counter for a key, these are the buckets that come next. */
    __builtin_prefetch(link + BUCKETS_AHEAD);
    while (*link && ((*link)->hash != hash || !has_words(*link, words, count)))
        link = &(*link)->next_in_bucket;
    return link;
}

static inline struct key_entry **seek_like(const struct key_table *table,
                                           const struct key_entry *like)
{
    return seek(table, like->hash, (const uint64_t *)(like + 1), like->word_count);
}

struct key_entry *key_table_find(const struct key_table *table, const struct key *key)
{
    if (!table->count || has_words(table->newest, key->words.items, key->words.count))
        return table->newest;
    return *seek(table, short_hash(key), key->words.items, key->words.count);
}

struct key_entry *key_table_find_like(const struct key_table *table, const struct key_entry *like)
{
    return table->count ? *seek_like(table, like) : NULL;
}

static uint32_t prime_from(uint32_t number)
{
    number |= 1;
    for (uint32_t divisor = 3; divisor <= number / divisor; divisor += 2) {
        if (number % divisor == 0) {
            number += 2;
            divisor = 1;
        }
    }
    return number;
}

__attribute__((noinline)) static bool grow(struct key_table *table)
{
    if (table->bucket_count > UINT32_MAX / 32)
        return true;
    /* Moving an entry is a cache miss, so the steps are few and large. */
    uint32_t count = prime_from(table->bucket_count ? table->bucket_count * 16 : 1100);
    struct key_entry **buckets = calloc(count + BUCKETS_AHEAD, sizeof(*buckets));
    if (!buckets)
        return false;
    for (uint32_t i = 0; i < table->bucket_count; i++) {
        for (struct key_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            entry->next_in_bucket = buckets[entry->hash % count];
            buckets[entry->hash % count] = entry;
        }
    }
    free(table->buckets);
    table->buckets = buckets;
    table->bucket_count = count;
    table->reciprocal = UINT32_MAX / count;
    return true;
}

bool key_table_add(struct key_table *table, struct key_entry *entry)
{
    if (table->count >= table->bucket_count && !grow(table))
        return false;

    struct key_entry **link = seek_like(table, entry), *newest = *link;
    entry->next_in_bucket = newest ? newest->next_in_bucket : NULL;
    entry->next_equal = newest ? newest->next_equal : entry;
    if (newest)
        newest->next_equal = entry;
    *link = entry;

    entry->older = table->newest;
    entry->newer = NULL;
    *(table->newest ? &table->newest->newer : &table->oldest) = entry;
    table->newest = entry;
    table->count++;
    return true;
}

static void leave_queue(struct key_entry **link, struct key_entry *entry)
{
    struct key_entry *before = *link;
    assert(before);
    while (before->next_equal != entry)
        before = before->next_equal;

    if (before == entry) {
        *link = entry->next_in_bucket;
        return;
    }
    before->next_equal = entry->next_equal;
    if (*link == entry) {
        before->next_in_bucket = entry->next_in_bucket;
        *link = before;
    }
}

void key_table_remove(struct key_table *table, struct key_entry *entry)
{
    leave_queue(seek_like(table, entry), entry);
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    table->count--;
}

void key_table_free(struct key_table *table)
{
    free(table->buckets);
    *table = (struct key_table){0};
}
