#include "analysis/period/period_index.h"

bool period_index_add(struct period_index *index, struct instance *instance, struct key *key,
                      struct pool *pool)
{
    key_clear(key);
    for (size_t i = 0; i < index->slots.count; i++)
        if (!key_add(key, instance_value(instance, index->slots.items[i])))
            return false;

    uint8_t grade;
    struct index_link *oldest = period_index_find(index, key);
    struct index_link *link = pool_take(pool, sizeof(*link) + key_size(key), &grade);
    if (!link)
        return false;
    key_entry_set(&link->entry, key);
    if (!oldest && !key_table_add(&index->table, &link->entry))
        return false;

    link->instance = instance;
    link->index = index;
    link->grade = grade;
    link->is_oldest = !oldest;
    link->next = oldest ? oldest : link;
    link->previous = oldest ? oldest->previous : link;
    link->next->previous = link;
    link->previous->next = link;
    link->next_of_instance = instance->links;
    instance->links = link;
    return true;
}

static void leave(struct index_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    if (!link->is_oldest)
        return;
    key_table_remove(&link->index->table, &link->entry);
    /* This cannot fail: it takes the room that has just been freed. */
    if (link->next != link)
        link->next->is_oldest = key_table_add(&link->index->table, &link->next->entry);
}

void period_index_leave_all(struct instance *instance, struct pool *pool)
{
    for (struct index_link *link = instance->links, *next; link; link = next) {
        next = link->next_of_instance;
        leave(link);
        pool_give_back(pool, link, link->grade);
    }
    instance->links = NULL;
}
