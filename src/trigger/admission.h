/*
 * Counts the times that a condition holds, and decides which of them become firings, at a cost that
 * a storm cannot raise. One thread decides: the watcher's, or the collector's if there is none.
 */
#pragma once

#include <stdatomic.h>

#include "trigger/trigger.h"

/* Start with `{.config = config}`. */
struct admission {
    const struct trigger_config *config;
    uint64_t fired, skipped;
    int64_t paid_until;                         /* in trace time; see admission.c */
    _Atomic size_t waiting_count, waiting_size; /* of firings whose actions are not all done */
};

/*
 * Counts one time, as fired or skipped. Returns a bit for each action that is due. Unless that is
 * 0, make the firing and pass it to admission_seal().
 */
uint32_t admission_ask(struct admission *admission, int64_t time);

/* False, with the firing freed and counted as skipped, if it is NULL or ran short of memory. */
bool admission_seal(struct admission *admission, struct firing *firing, uint32_t due);

/* Frees a sealed firing, from any thread. */
void admission_release(struct admission *admission, struct firing *firing);
