/*
 * Takes a condition of the periods' dialect apart. Once an event's name is known, what is left is
 * some terms that must all hold; those that equate two fields can be looked up and not tried.
 */
#pragma once

#include "query/expression.h"

struct term {
    unsigned events;  /* those that it reads, as bits of enum reference_event */
    bool is_equality; /* of the references `left` and `right` */
    bool is_choice;   /* an || inside which fields of two events are equated */
    size_t left, right;
    size_t begin, end; /* private */
};

/* A zeroed list is empty; its owner frees `items`. */
struct term_list {
    struct term *items;
    size_t count, capacity;
};

/*
 * Adds the terms that are left when each of `events` is called `name`. Returns 1; or 0, adding
 * none, if the condition cannot hold; or -1.
 */
int expression_terms(const struct expression *expression, const char *name, unsigned events,
                     struct term_list *terms, struct error *error);

/* The same for the left or the right side of a choice that expression_terms() gave. */
int choice_terms(const struct expression *expression, const struct term *choice, bool right,
                 const char *name, unsigned events, struct term_list *terms, struct error *error);

bool term_holds(const struct expression *expression, const struct term *term,
                reference_fetcher *fetch, void *context);

/* A field or an event's name that is tested with ==, != or =* against a string or another field. */
struct likeness_test {
    const struct reference *subject, *other; /* the second is NULL for a string */
    struct value string;                     /* it has a NUL after it */
    bool is_pattern;
    struct span span; /* of the string */
};

/* Gives each in turn, then false. `*position` starts at 0. */
bool expression_next_likeness_test(const struct expression *expression, size_t *position,
                                   struct likeness_test *test);
