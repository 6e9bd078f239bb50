/* Gives out names that differ in more than case, which file systems and SQL may disregard. */
#pragma once

#include "base/arena.h"

/* A zeroed one has given out none. */
struct distinct_names {
    struct arena arena;
    void *tree;
};

/* Returns `wanted`, or else wanted_2 and so on; NULL when memory is short. The set owns it. */
const char *distinct_name(struct distinct_names *names, const char *wanted);

void distinct_names_free(struct distinct_names *names);
