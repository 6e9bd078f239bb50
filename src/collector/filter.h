/* A rule's filter, run on records as they lie in a program's buffer. */
#pragma once

#include "collector/context.h"
#include "query/expression.h"

struct filter {
    struct expression *expression; /* NULL if there is no filter */
    struct context *contexts;      /* by reference, for those to a context */
};

/* `counters` is as for context_find(). */
int filter_create(struct filter *filter, const char *source, struct selection *counters,
                  struct error *error);
void filter_free(struct filter *filter);

/* The gate bits that its contexts need. */
uint8_t filter_extras(const struct filter *filter);

/*
 * Writes, for each reference, where the kind's field is. False if the kind lacks one, and so no
 * event of it passes.
 */
bool filter_bind(const struct filter *filter, const struct kind *kind, uint8_t *places);
bool filter_passes(const struct filter *filter, const uint8_t *places,
                   const struct raw_event *record);

/* Fails, with the nearest name, if a field is in none of these kinds or is of the wrong type. */
int filter_review(const struct filter *filter, const struct kind *const *kinds, size_t count,
                  struct error *error);
