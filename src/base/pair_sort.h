/*
 * Sorts any number of pairs of integers in a fixed amount of memory, through a scratch file. They
 * are added in any order, and then taken in the order of `first`, and of `second` where that ties.
 */
#pragma once

#include "base/array.h"
#include "base/buffered_file.h"

struct pair {
    uint64_t first, second;
};

/* Start with a zeroed one, and open its file. */
struct pair_sort {
    struct buffered_file file;    /* sorted runs, all of one length but the last */
    ARRAY(struct pair) in_memory; /* the next run; later, a window on each run */
    ARRAY(struct pair_run) runs;  /* a heap, with the run whose pair is next at its top */
};

int pair_sort_add(struct pair_sort *sort, struct pair pair, struct error *error);

/* Ends the adding. */
int pair_sort_finish(struct pair_sort *sort, struct error *error);

/* Returns the next one, or NULL after the last. It is valid until it has been passed. */
const struct pair *pair_sort_peek(const struct pair_sort *sort);
int pair_sort_pass(struct pair_sort *sort, struct error *error);

void pair_sort_free(struct pair_sort *sort);
