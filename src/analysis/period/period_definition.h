/*
 * Periods as they are written, with no trace. Add the periods, arrange them, add their captures,
 * and only then match. A zeroed set is empty; free it even after a failure.
 */
#pragma once

#include "base/arena.h"
#include "query/expression.h"

/* An instance keeps not its events but the values that will be wanted of them, each in a slot. */
struct slot {
    enum reference_event event; /* OF_THIS_EVENT stands for the end; 0 for a value never there */
    size_t index;
};

struct slot_list {
    const struct reference **items;
    size_t count, capacity;
};

struct period_capture {
    const char *name;
    bool at_end;
    struct reference reference;
    struct slot slot;
};

struct period {
    const char *name, *path; /* "upd" and "pkt/upd" */
    const char *source, *captures_source;
    struct expression *begin, *end; /* the same one, if no end was written */
    ARRAY(struct period_capture *) captures;

    /* In the set, a period is followed by its descendants. */
    struct period *parent;
    size_t index, depth, descendant_count;

    struct slot_list begin_fields, end_fields;
    struct slot *begin_slots, *end_slots; /* for each reference of the two conditions */

    /* The rest is for parsing. */
    const char *parent_name;
    struct span name_span, parent_span;
};

struct period_set {
    ARRAY(struct period *) periods;
    struct arena arena;
};

int period_set_add(struct period_set *set, const char *definition, struct error *error);

/* Names those with no name, finds the parents, and puts the periods in the order of their tree. */
int period_set_arrange(struct period_set *set, struct error *error);

int period_set_add_captures(struct period_set *set, const char *captures, struct error *error);
void period_set_free(struct period_set *set);

/* Finds the period whose name is at `span` in `source`, or fails with the nearest name. */
struct period *period_set_find(const struct period_set *set, const char *source, struct span span,
                               struct error *error);

/* Takes a name, or a path such as pkt/upd, of which `name` is then the last part. */
bool scanner_take_period_name(struct scanner *scanner, struct span *name);

/* Finds or makes the slot in which the period's instances have the value. */
int period_keep_value(struct period *period, const struct reference *reference,
                      enum reference_event event, struct slot *slot, struct error *error);

static inline bool period_is_inside(const struct period *period, const struct period *ancestor)
{
    return period->index > ancestor->index &&
           period->index <= ancestor->index + ancestor->descendant_count;
}
