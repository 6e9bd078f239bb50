/* The last line of a "no such name" error: the nearest name, and a short list of the others. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/nearest.h"

/* Start with `{.nearest.wanted = name}`. It borrows the names that it is offered. */
struct suggestion {
    struct nearest nearest;
    const char *listed[12];
    size_t count;
    bool more;
};

/* A name may be offered more than once. */
void suggestion_offer(struct suggestion *suggestion, const char *name);

/*
 * Adds `did you mean "upd"? Its fields are upd, oid.` on a new line, `introduction` being
 * "Its fields are". Adds nothing if no name was offered.
 */
void error_add_suggestion(struct error *error, const struct suggestion *suggestion,
                          const char *introduction);
