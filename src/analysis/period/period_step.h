/*
 * What the events of one class may do to one period: close its instances, or open one. The
 * condition is worked out once for the class, into the ways in which it can hold. A candidate is an
 * open instance of the period when closing, and of its parent when opening.
 */
#pragma once

#include "analysis/period/period_index.h"
#include "query/binding.h"
#include "query/terms.h"

/* Terms about the event alone, a key that finds the candidates, and terms to try on each. */
struct period_way {
    struct term_list guards, tests;
    ARRAY(struct bound_value) key;
    ARRAY(struct slot) key_slots; /* what the candidate must have, as it names them itself */
    struct period_index *index;   /* for the step's user to set; NULL if there is no key */
};

struct period_step {
    const struct period *period;
    bool opens;

    ARRAY(struct period_way) ways; /* a candidate may fit several */
    struct bound_value *kept;      /* what goes in the instance's slots for this event */

    /* The rest is private. */
    const struct expression *condition;
    struct bound_value *fields; /* for each reference */
    const struct slot *slots;
};

/* Returns 1; 0 if no event of the class can do it; or -1. Free the step in any case. */
int period_step_plan(struct period_step *step, const struct period *period, bool opens,
                     const struct event_class *class, struct error *error);
void period_step_free(struct period_step *step);

/* `terms` are a way's guards, for which there is no candidate, or its tests. */
bool period_step_passes(const struct period_step *step, const struct term_list *terms,
                        const struct event *event, const struct instance *candidate);
