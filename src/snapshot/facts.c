#include "snapshot/facts.h"

#include <stdlib.h>

#include "collector/packer.h"

struct stated_fact {
    uint64_t pid_namespace;
    uint32_t id;
    const uint8_t *bytes; /* from its vtid on */
    size_t size;
    bool is_repeated;
};

typedef ARRAY(struct stated_fact) stated_facts;

static size_t header_size(uint8_t first_byte)
{
    return first_byte == ID_EXTENDED ? 1 + sizeof(uint32_t) + sizeof(uint64_t)
           : first_byte == ID_WIDE   ? 1 + sizeof(uint16_t) + sizeof(uint32_t)
                                     : sizeof(uint32_t);
}

static int read_facts(const struct parcel *parcel, struct parcel_reader *reader,
                      stated_facts *facts, struct error *error)
{
    struct item item;
    int result = parcel_reader_enter(reader, parcel, error);
    while (result >= 0 && (result = parcel_reader_next(reader, &item, error)) > 0) {
        const struct record *record = &item.event->record;
        size_t header = header_size(record->bytes[0]);
        struct value pid_namespace;
        event_fact(item.event, THREAD_PID_NS, &pid_namespace);
        struct stated_fact fact = {
            pid_namespace.unsigned_integer,
            (uint32_t)item.event->class->declaration->id,
            record->bytes + header,
            record->end / 8 - header,
        };
        if (!array_push(facts, fact))
            return error_no_memory(error);
    }
    return result;
}

static int compare_contents(const struct stated_fact *one, const struct stated_fact *other)
{
    if (one->id != other->id)
        return one->id < other->id ? -1 : 1;
    if (one->pid_namespace != other->pid_namespace)
        return one->pid_namespace < other->pid_namespace ? -1 : 1;
    if (one->size != other->size)
        return one->size < other->size ? -1 : 1;
    return memcmp(one->bytes, other->bytes, one->size);
}

static int by_contents_then_place(const void *a, const void *b)
{
    const struct stated_fact *one = *(struct stated_fact *const *)a;
    const struct stated_fact *other = *(struct stated_fact *const *)b;
    int order = compare_contents(one, other);
    return order ? order : (one > other) - (one < other);
}

static bool mark_repeats(const stated_facts *facts)
{
    ARRAY(struct stated_fact *) sorted = {0};
    if (!facts->count)
        return true;
    if (!array_reserve(&sorted, facts->count))
        return false;
    for (size_t i = 0; i < facts->count; i++)
        sorted.items[i] = &facts->items[i];
    qsort(sorted.items, facts->count, sizeof(struct stated_fact *), by_contents_then_place);
    for (size_t i = 1; i < facts->count; i++)
        sorted.items[i - 1]->is_repeated = !compare_contents(sorted.items[i - 1], sorted.items[i]);
    free(sorted.items);
    return true;
}

/* Returns a kept parcel like `model`, of those facts that are no repeats; or NULL. */
static const struct parcel *restate(const struct parcel *model, const struct stated_fact *facts,
                                    uint64_t time)
{
    struct packer *packer = packer_create(STREAM_FACTS);
    if (!packer)
        return NULL;
    for (const struct stated_fact *fact = facts; fact < facts + model->events; fact++) {
        char *at = fact->is_repeated ? NULL : text_room(&packer->body, EVENT_HEAD_MAX + fact->size);
        if (!at)
            continue;
        at = packer_put_head(packer, at, fact->id, time, 0) - sizeof(uint32_t);
        packer->body.length =
            (size_t)((char *)mempcpy(at, fact->bytes, fact->size) - packer->body.data);
    }
    packer->replays = packer->events;
    packer->thread_count = model->thread_count;
    text_add_bytes(&packer->threads, model->threads, model->threads_size);

    struct parcel parcel;
    const struct parcel *kept =
        packer_wrap(packer, &parcel) && !packer->body.failed ? parcel_keep(&parcel) : NULL;
    packer_free(packer);
    return kept;
}

int facts_drop_repeats(parcel_list *list, struct parcel_reader *reader, struct error *error)
{
    stated_facts facts = {0};
    int result = 0;
    for (size_t i = 0; i < list->count && result == 0; i++)
        result = read_facts(list->items[i], reader, &facts, error);
    if (result == 0 && !mark_repeats(&facts))
        result = error_no_memory(error);

    size_t kept = 0;
    for (size_t i = 0, first = 0; i < list->count; i++) {
        const struct parcel *old = list->items[i];
        const struct parcel *new = result == 0 ? restate(old, facts.items + first, old->end) : NULL;
        if (!new &&result == 0)
            result = error_no_memory(error);
        first += old->events;
        parcel_release(old);
        if (new &&new->events)
            list->items[kept++] = new;
        else
            parcel_release(new);
    }
    list->count = kept;
    free(facts.items);
    return result;
}

int facts_give(const struct parcel *facts, uint64_t time, struct parcel_reader *reader,
               struct outlet *outlet, struct error *error)
{
    stated_facts stated = {0};
    int result = read_facts(facts, reader, &stated, error);
    const struct parcel *moved = result == 0 ? restate(facts, stated.items, time) : NULL;
    if (moved)
        outlet->take(outlet, moved);
    else if (result == 0)
        result = error_no_memory(error);
    parcel_release(moved);
    free(stated.items);
    return result;
}
