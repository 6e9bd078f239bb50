/*
 * Gives the kernel's events the `tid` and `pid` contexts that their trace may lack: the task is the
 * one that the CPU's last switch let in, and its process is known from a fork or the state dump.
 *
 * It is for one thread at a time. A zeroed one is ready. Its memory is bounded.
 */
#pragma once

#include "analysis/kernel/kernel_event.h"
#include "analysis/key_table.h"
#include "query/expression.h"

struct implied_context {
    struct kernel_classes classes;
    struct key_table tasks, processes; /* by trace and CPU, and by trace and tid */
    struct key key;
};

/* Tells whether the reference is $ctx.tid or $ctx.pid. */
bool context_may_be_implied(const struct reference *reference);

bool implied_context_learns_from(const struct event_class *class);

/* Offer it the events of those classes, each after asking about it. False when memory is short. */
bool implied_context_offer(struct implied_context *implied, const struct event *event);

/*
 * Leaves the value as it is if the trace has not told yet. A task whose process is unknown stands
 * for that process. False when memory is short.
 */
bool implied_context_read(struct implied_context *implied, const struct reference *reference,
                          const struct event *event, struct value *value);

void implied_context_free(struct implied_context *implied);
