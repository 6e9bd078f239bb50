/* What one CPU is doing: the tasks that had it of late, and the interrupts that it is in. */
#pragma once

#include "analysis/kernel/task_history.h"

enum {
    RECENT_TENANTS = 32,
    NESTED_INTERRUPTS = 4
};

/* A task's stay on a CPU. */
struct tenant {
    int64_t start;
    struct culprit task;
    bool has_no_end; /* the switch that ended it is not in the trace */
};

struct processor {
    uint64_t tenant_count; /* 0 while it is not known which task is on it */
    struct tenant tenants[RECENT_TENANTS];
    size_t depth;
    struct culprit interrupts[NESTED_INTERRUPTS];
};

/* Returns the tid of the task that is on it, or -1. The processor may be NULL. */
int64_t processor_tid(struct processor *processor);

void processor_begin_stay(struct processor *processor, int64_t time, struct culprit task);
void processor_end_stay(struct processor *processor, struct culprit previous);

/* Returns the task that had the CPU for the longest since then; else `otherwise`. */
struct culprit processor_longest_tenant(const struct processor *processor, int64_t since,
                                        int64_t now, struct culprit otherwise);

/* Leaves the innermost interrupt of this kind, and any within it. False if it is in none. */
bool processor_leave_interrupt(struct processor *processor, enum culprit_kind kind);
