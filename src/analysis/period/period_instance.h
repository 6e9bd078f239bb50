/* One occurrence of a period. The matcher owns it; its observer may read it, and keep tallies. */
#pragma once

#include <string.h>

#include "analysis/key_table.h"
#include "analysis/period/period_definition.h"
#include "base/pool.h"
#include "base/units.h"
#include "query/field_reader.h"

/* The complete instances of one period inside an instance of another. */
struct tally {
    uint64_t count;
    int64_t time;
};

struct instance {
    /* Among its period's open instances. Once it is held, `newer` is its next held sibling. */
    struct instance *older, *newer;
    const struct period *period;
    struct instance *parent;
    uint64_t number; /* in the order of opening, over all periods */
    int64_t begin, end;

    struct instance *first_held, *last_held; /* complete children, in the order of completion */

    /* For the observer, and zeroed at first. */
    struct tally *tallies; /* one for each of the period's descendants */
    uint64_t mark;
    uint64_t shed; /* descendants that were let go for want of room */
    uint32_t shown_children;

    /* For the matcher. */
    uint8_t grade, end_grade;
    struct instance *first_open, *previous_open, *next_open; /* open children, and siblings */
    struct index_link *links;
    struct value *end_values;
    struct value begin_values[];
};

/*
 * Makes it an open child of `parent`, or a root. The tallies follow the values in memory. Members
 * are set one by one because compilers clear a structure of this size with a slow instruction.
 */
static inline void instance_start(struct instance *instance, const struct period *period,
                                  struct instance *parent)
{
    instance->period = period;
    instance->parent = parent;
    instance->newer = instance->first_held = instance->last_held = NULL;
    instance->mark = instance->shed = instance->shown_children = 0;
    instance->links = NULL;
    instance->end_values = NULL;
    instance->tallies = (struct tally *)(instance->begin_values + period->begin_fields.count);
    for (size_t i = 0; i < period->descendant_count; i++)
        instance->tallies[i] = (struct tally){0};

    instance->first_open = instance->previous_open = NULL;
    instance->next_open = parent ? parent->first_open : NULL;
    if (instance->next_open)
        instance->next_open->previous_open = instance;
    if (parent)
        parent->first_open = instance;
}

static inline int64_t instance_duration(const struct instance *complete)
{
    return time_between(complete->begin, complete->end);
}

/* The copies' strings go to `bytes`, which must have room for them all. */
static inline void values_copy(struct value *copies, const struct value *values, size_t count,
                               char *bytes)
{
    for (size_t i = 0; i < count; i++) {
        copies[i].kind = values[i].kind;
        if (values[i].kind != VALUE_STRING) {
            copies[i].unsigned_integer = values[i].unsigned_integer;
            continue;
        }
        size_t length = copies[i].string.length = values[i].string.length;
        copies[i].string.bytes = length ? memcpy(bytes, values[i].string.bytes, length) : "";
        bytes += length;
    }
}

/* The parent of an instance lasts at least as long as the instance does. */
static inline const struct value *instance_value(const struct instance *instance, struct slot slot)
{
    static const struct value absent = {VALUE_ABSENT};
    if (slot.event == OF_BEGIN_EVENT)
        return &instance->begin_values[slot.index];
    if (slot.event == OF_PARENT_EVENT)
        return &instance->parent->begin_values[slot.index];
    return slot.event ? &instance->end_values[slot.index] : &absent;
}

/* Goes through `top` and all that it holds, each before its children. Returns NULL at the end. */
static inline struct instance *instance_walk(const struct instance *top, const struct instance *at)
{
    if (at->first_held)
        return at->first_held;
    while (at != top && !at->newer)
        at = at->parent;
    return at == top ? NULL : at->newer;
}
