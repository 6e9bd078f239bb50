/*
 * Weighs whether values really pass from one kind of event to another, or merely coincide. Some of
 * the later kind's events are probed: each is matched, as a flow would match it, with the latest
 * earlier event that has its value, and the matches are held against what chance would give.
 */
#pragma once

#include "analysis/propose/value_index.h"

enum {
    MOST_PROBES = 384,
    FEWEST_MATCHES = 3
};

struct match {
    uint32_t row, earlier_row;
    double lag; /* in ns */
};

struct evidence {
    const struct sample *sample;
    const struct value_index *from, *to;
    size_t probes;
    size_t count; /* of the matches */
    size_t fresh; /* matches whose earlier event had not been followed yet */
    size_t ahead; /* probes that are nearer to the next event with their value than to the last */
    struct match matches[MOST_PROBES];
};

void evidence_gather(struct evidence *evidence, const struct sample *sample,
                     const struct value_index *from, const struct value_index *to);

/* `corroborated` says that another field passes along the same matches. */
bool evidence_convinces(const struct evidence *evidence, bool corroborated);

/* The share of the matches at which the columns are equal, with the earlier rows moved on by
 * `shift`. */
double evidence_agreement(const struct evidence *evidence, const struct column *from,
                          const struct column *to, size_t shift);

double evidence_median_lag(const struct evidence *evidence);

/* Values recur, and each use of one is followed once, as with the address of a buffer. */
bool evidence_is_reuse(const struct evidence *evidence);

/* False for constants, flags, small enumerations and thread ids, which identify no piece of work.
 */
bool index_may_identify(const struct value_index *index);

/* Few of its values recur. */
bool index_is_unique(const struct value_index *index);
