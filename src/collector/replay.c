#include "collector/replay.h"

#include <stdlib.h>

enum {
    READ_TRIES = 1000
};

struct found_fact {
    uint32_t serial, id, size;
    size_t offset; /* in the list's bytes */
};

/*
 * Copies a slot's fields. False if it keeps changing, as it does while the program is stopped in
 * mid-change; the event that follows the change is then recorded instead.
 */
static bool source_read_fact(struct fact *slot, uint32_t capacity, struct found_fact *found,
                             struct text *bytes)
{
    for (int i = 0; i < READ_TRIES; i++) {
        /* The same even version before and after. Pairs with the two additions in mirror(). */
        uint32_t version = atomic_load(&slot->version);
        *found = (struct found_fact){slot->serial, slot->id, slot->size, bytes->length};
        if (found->size <= capacity - sizeof(*slot))
            text_add_bytes(bytes, slot + 1, found->size);
        if (version % 2 == 0 && atomic_fetch_add(&slot->version, 0) == version)
            return true;
        bytes->length = found->offset;
    }
    return false;
}

static int by_serial(const void *a, const void *b)
{
    uint32_t first = ((const struct found_fact *)a)->serial;
    uint32_t second = ((const struct found_fact *)b)->serial;
    return (first > second) - (first < second);
}

static bool add_record(struct source *source, struct fact_list *facts,
                       const struct found_fact *fact)
{
    /* A fact of an event that was registered a moment ago is being recorded as an event. */
    if (fact->id >= source->events.count)
        return true;
    struct raw_event record = {
        .kind = source->events.items[fact->id].kind,
        .fields = text_string(&facts->bytes) + fact->offset,
        .size = fact->size,
        .replayed = true,
    };
    struct field_offsets offsets;
    if (fact->size <= facts->bytes.length - fact->offset &&
        kind_split(record.kind, record.fields, record.size, &offsets) &&
        offsets.of[record.kind->field_count] == record.size)
        return array_push(&facts->records, record);
    source_damaged(source, "its facts were overwritten");
    return true;
}

int source_read_facts(struct source *source, struct fact_list *facts, struct error *error)
{
    ARRAY(struct found_fact) found = {0};
    bool has_memory = true;
    uint32_t end = atomic_load(&source->file->header.facts_size);

    for (uint32_t at = 0, capacity; at < end && has_memory; at += capacity) {
        struct fact *slot = (struct fact *)(source->file->facts + at);
        capacity = end <= FACTS_SIZE && end - at >= sizeof(*slot) ? slot->capacity : 0;
        if (capacity < sizeof(*slot) || capacity > end - at || capacity % sizeof(uint32_t)) {
            source_damaged(source, "its facts were overwritten");
            break;
        }
        struct found_fact fact;
        if (source_read_fact(slot, capacity, &fact, &facts->bytes) && fact.id)
            has_memory = array_push(&found, fact);
    }

    has_memory &= !facts->bytes.failed;
    if (found.count)
        qsort(found.items, found.count, sizeof(*found.items), by_serial);
    for (size_t i = 0; i < found.count && has_memory; i++)
        has_memory = add_record(source, facts, &found.items[i]);
    free(found.items);
    return has_memory ? 0 : error_no_memory(error);
}

void fact_list_free(struct fact_list *facts)
{
    free(facts->records.items);
    text_free(&facts->bytes);
}
