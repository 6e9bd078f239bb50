/* Finds the hops that a flow could have: pairs of kinds between which a field's values pass. */
#pragma once

#include "analysis/propose/sample.h"

enum {
    MOST_LINK_KEYS = 2
};

struct link {
    const struct kind *from, *to;
    struct {
        const struct column *earlier, *own; /* both NULL if the key has no such part */
    } keys[MOST_LINK_KEYS];
    bool once;       /* its values are reused, so a chain must be used up */
    bool unique;     /* its values seldom recur */
    double coverage; /* the share of the later kind's events that follow one of the earlier */
    double variety;  /* how many values it has */
    double lag;      /* the median, in ns */
};

/* At most one for each pair of kinds. A zeroed list is empty; its owner frees `items`. */
struct links {
    struct link *items;
    size_t count, capacity;
};

/* The links borrow from the sample. False when memory is short. */
bool links_find(struct links *links, const struct sample *sample);
