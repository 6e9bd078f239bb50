/* The figures of some periods, and of each inside its ancestors: of all instances, or of a group.
 */
#pragma once

#include "analysis/figures.h"
#include "analysis/period/period_instance.h"

/* A share is kept as a whole number. */
#define SHARE_PER_PERCENT 1e7

/* Values of one kind. They are also listed while there is room, so that bins can be exact. */
struct measure {
    struct figures figures;
    ARRAY(int64_t) values;
};

enum measure_kind {
    MEASURE_TIME,  /* the descendants' durations, summed */
    MEASURE_SHARE, /* that, against the ancestor's duration */
    MEASURE_COUNT,
    MEASURE_KINDS
};

/* One period inside another. Each ancestor that has such a descendant gives one value of a kind. */
struct period_pair {
    struct measure measures[MEASURE_KINDS];
};

struct period_row {
    struct measure durations;
    /* Of the instances that the pairs cover: those in a tree whose root is complete. */
    uint64_t ancestor_count;
    double ancestor_time;
    struct period_pair *pairs; /* one for each descendant; NULL until there is an ancestor */
};

/* These take from `*room`, the number of values that may still be listed. False without memory. */
bool measure_add(struct measure *measure, int64_t value, uint64_t *room);
bool period_row_add_ancestor(struct period_row *row, const struct instance *ancestor,
                             uint64_t *room);

/* Frees a row for each period, but not the array. */
void period_rows_free(struct period_row *rows, const struct period_set *set);

/* Counts a complete instance, and its own tallies, in those of its parent. */
void instance_tally_in_parent(const struct instance *child);

/* A measure as it is shown: with a 0 for each ancestor that has no such descendant, or without. */
struct sample {
    const struct measure *measure;
    uint64_t zeros;
    enum measure_kind kind;
    bool is_of_pair;
};

static inline struct sample sample_of_durations(const struct measure *durations)
{
    return (struct sample){durations, 0, MEASURE_TIME, false};
}

/* The row must have an ancestor. `descendant` counts from 0. */
struct sample sample_of_pair(const struct period_row *row, size_t descendant,
                             enum measure_kind kind, bool with_zeros);

enum digest_figure {
    DIGEST_MIN,
    DIGEST_P50,
    DIGEST_P90,
    DIGEST_P99,
    DIGEST_P999,
    DIGEST_MAX,
    DIGEST_MEAN,
    DIGEST_STDEV,
    DIGEST_FIGURES
};

/* In ns, percent or instances. A figure that too few values leave undefined is NaN. */
struct digest {
    uint64_t count;
    double total, figures[DIGEST_FIGURES];
};

struct digest sample_digest(const struct sample *sample);

/* Of the numbers that the measure holds to those that are shown. */
static inline double sample_scale(const struct sample *sample)
{
    return sample->kind == MEASURE_SHARE ? SHARE_PER_PERCENT : 1;
}
