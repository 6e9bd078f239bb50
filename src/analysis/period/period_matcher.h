/*
 * Opens and closes the instances of some periods as events come, and hands each complete one to an
 * observer. It keeps no event, and may meet new classes of event at any time. It is for one thread
 * at a time, and borrows the set of periods.
 */
#pragma once

#include "analysis/period/period_instance.h"
#include "ctf/event.h"

enum {
    PERIOD_DEFAULT_MAX_OPEN = 1 << 18
};

/* Each instance that began is in one of the other counts. */
struct period_counts {
    uint64_t begun, complete, open;
    uint64_t cut_off;   /* by the end of an ancestor */
    uint64_t forgotten; /* it, or an ancestor, was the oldest when there was no room for another */
};

/*
 * Returns 1 to have the instance held by its parent, with what it holds itself; 0 to let it go; or
 * -1. Only an instance that has a parent can be held.
 */
typedef int period_observer(void *context, struct instance *complete, struct error *error);

struct period_matcher;

/* Each period keeps its newest `max_open` open instances, which must be 1 or more. */
int period_matcher_create(struct period_matcher **out, const struct period_set *set,
                          uint64_t max_open, period_observer *observe, void *context,
                          struct error *error);
void period_matcher_free(struct period_matcher *matcher);

/* Events must come in order of time. Returns 1 if it closed any instance, 0 if not, or -1. */
int period_matcher_offer(struct period_matcher *matcher, const struct event *event,
                         struct error *error);

const struct period_counts *period_matcher_counts(const struct period_matcher *matcher,
                                                  const struct period *period);

/* Returns the period's oldest open instance, from which `newer` leads to the rest; or NULL. */
struct instance *period_matcher_oldest(const struct period_matcher *matcher,
                                       const struct period *period);

/* How many complete instances are held in all, and a way to let go of those that one holds. */
uint64_t period_matcher_held(const struct period_matcher *matcher);
void period_matcher_release_held(struct period_matcher *matcher, struct instance *instance);
