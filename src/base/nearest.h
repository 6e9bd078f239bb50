/* Finds, among names offered one by one, the one that a misspelt name most likely meant. */
#pragma once

#include <stddef.h>

/* Start with `{.wanted = name}`. */
struct nearest {
    const char *wanted;
    const char *best; /* one of the offered pointers; NULL until there is one */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
