/*
 * Follows one machine's kernel events, and keeps the history of each task's states.
 *
 * The trace may hold only some kinds of event, or only those of some tasks. So a state is believed
 * only if the event that ends it fits it; if not, the whole span becomes unknown.
 */
#pragma once

#include "analysis/kernel/processor.h"
#include "analysis/kernel/task_table.h"

struct scheduler {
    const struct schema *schema; /* of the first of its traces */
    const struct trace *trace;   /* of its latest event; NULL once that trace has ended */
    bool records[KERNEL_KINDS];
    int64_t lost_until;
    struct task_table table;
    ARRAY(struct processor) processors; /* all of its capacity is in use */
};

/* False when memory is short. Events come in time order. */
bool scheduler_offer(struct scheduler *scheduler, const struct kernel_class *kernel,
                     const struct event *event);

/* Every state is unknown from `begin`, until an event after `end` tells it again. */
void scheduler_note_loss(struct scheduler *scheduler, int64_t begin, int64_t end);

/* Every state is unknown from the end of the trace, until an event of another tells it again. */
void scheduler_note_end(struct scheduler *scheduler, int64_t end);

/* Returns the tid of the task that is on the CPU, or -1. */
int64_t scheduler_tid_on(const struct scheduler *scheduler, int64_t cpu);
bool scheduler_is_in_interrupt(const struct scheduler *scheduler, int64_t cpu);

/* The task has just emitted an event, so any belief that it is off its CPU was wrong. */
void scheduler_note_activity(struct task *task);

void scheduler_free(struct scheduler *scheduler);
