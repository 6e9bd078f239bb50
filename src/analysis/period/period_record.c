#include "analysis/period/period_record.h"

#include <stdlib.h>

struct period_record *period_record_create(const struct instance *complete)
{
    const struct period *period = complete->period;
    size_t count = period->captures.count, size = count * sizeof(struct value);
    for (size_t i = 0; i < count; i++) {
        const struct value *value = instance_value(complete, period->captures.items[i]->slot);
        size += value->kind == VALUE_STRING ? value->string.length : 0;
    }
    struct period_record *record = malloc(sizeof(*record) + size);
    if (!record)
        return NULL;

    *record = (struct period_record){period, complete->number, complete->begin, complete->end};
    for (size_t i = 0; i < count; i++)
        record->captures[i] = *instance_value(complete, period->captures.items[i]->slot);
    values_copy(record->captures, record->captures, count, (char *)(record->captures + count));
    for (size_t i = 0; i < period->descendant_count; i++)
        record->descendant_count += complete->tallies[i].count;
    return record;
}

void period_record_free(struct period_record *record)
{
    for (struct period_record *next; record; record = next) {
        next = record->next;
        period_record_free(record->children);
        free(record->aggregate);
        free(record);
    }
}

/* Copies the children that completed first, and lists them in the order in which they began. */
static bool copy_children(struct period_record *record, const struct instance *instance,
                          size_t *room)
{
    for (const struct instance *child = instance->first_held; child && *room;
         child = child->newer) {
        struct period_record *copy = period_record_create(child), **place = &record->children;
        if (!copy)
            return false;
        while (*place && (*place)->number < copy->number)
            place = &(*place)->next;
        copy->next = *place;
        *place = copy;
        --*room;
        if (!copy_children(copy, child, room))
            return false;
    }
    return true;
}

bool period_top_offer(struct period_top *top, const struct instance *complete, bool uncertain)
{
    if (top->is_full && instance_duration(complete) < top->least)
        return true;
    struct period_record *record = NULL;
    size_t room = MOST_SHOWN_DESCENDANTS;
    if (!(record = period_record_create(complete)) || !copy_children(record, complete, &room) ||
        !array_push(&top->records, record)) {
        period_record_free(record);
        return false;
    }
    record->uncertain = uncertain;
    if (top->records.count / 2 >= top->limit)
        period_top_settle(top);
    return true;
}

static int longest_first(const void *left, const void *right)
{
    const struct period_record *a = *(struct period_record *const *)left;
    const struct period_record *b = *(struct period_record *const *)right;
    if (record_duration(a) != record_duration(b))
        return record_duration(a) > record_duration(b) ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

void period_top_settle(struct period_top *top)
{
    if (!top->records.count)
        return;
    qsort(top->records.items, top->records.count, sizeof(*top->records.items), longest_first);
    while (top->records.count > top->limit)
        period_record_free(top->records.items[--top->records.count]);
    top->is_full = top->records.count == top->limit;
    if (top->is_full)
        top->least = record_duration(top->records.items[top->limit - 1]);
}

void period_top_free(struct period_top *top)
{
    for (size_t i = 0; i < top->records.count; i++)
        period_record_free(top->records.items[i]);
    free(top->records.items);
}
