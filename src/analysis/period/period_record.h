/* Copies of complete instances that outlast them: the slowest, and the lines of a log. */
#pragma once

#include "analysis/period/period_groups.h"

/* The instances of one period inside one instance of another. */
struct period_aggregate {
    const struct period *period;
    const struct period_group *group; /* or NULL */
    struct digest digest;
};

struct period_record {
    const struct period *period;
    uint64_t number;
    int64_t begin, end;
    bool uncertain;

    struct period_record *next, *children;
    uint64_t descendant_count;          /* whether or not they are among the children */
    struct period_aggregate *aggregate; /* of a line of the aggregated log */
    struct value captures[];            /* one for each of the period's */
};

/* The line lasts until the call returns. */
typedef int period_line_taker(void *context, const struct period_record *line, struct error *error);

static inline int64_t record_duration(const struct period_record *record)
{
    return time_between(record->begin, record->end);
}

/* Returns NULL when memory is short. */
struct period_record *period_record_create(const struct instance *complete);

/* Frees it, its children, and all that follow it. */
void period_record_free(struct period_record *record);

enum {
    MOST_SHOWN_DESCENDANTS = 200
};

/* The slowest instances so far, each with the first of its descendants. Start with `limit`. */
struct period_top {
    uint64_t limit;
    ARRAY(struct period_record *) records;
    bool is_full;
    int64_t least; /* the duration of the last, when it was last full and in order */
};

/* False when memory is short. */
bool period_top_offer(struct period_top *top, const struct instance *complete, bool uncertain);

/* Leaves at most `limit` records, the slowest first. */
void period_top_settle(struct period_top *top);
void period_top_free(struct period_top *top);
