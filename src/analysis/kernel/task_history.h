/*
 * What one task did of late, as spans end to end, and how a stretch of that time divides among its
 * states. The spans lie in a ring that grows only while its oldest may still be asked for.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum task_state {
    TASK_RUNNING,
    TASK_RUNNABLE,
    TASK_BLOCKED,
    TASK_FAULT,
    TASK_INTERRUPT,
    TASK_UNKNOWN,
    TASK_STATES
};

enum culprit_kind {
    CULPRIT_NONE,
    CULPRIT_TASK,    /* `number` is its tid, and 0 for an idle CPU */
    CULPRIT_IRQ,     /* `number` is the interrupt's */
    CULPRIT_VECTOR,  /* an interrupt that has only a name */
    CULPRIT_SOFTIRQ, /* `number` is the soft interrupt's */
    CULPRIT_NO_WAKINGS,

    /* Why time is unknown. */
    LACKS_KERNEL,
    LACKS_SWITCHES,
    LACKS_FIRST_SWITCH,
    LACKS_NAMESPACE,
    LACKS_THREAD, /* the event came from an interrupt or an idle CPU */
    LACKS_LOST_EVENTS,
    LACKS_LATER_EVENTS, /* the kernel's trace has ended */
    LACKS_AGREEMENT,    /* the events contradict each other, so some are missing */
    LACKS_HISTORY,
};

/* Who had the CPU, who woke the task, which interrupt ran, or what the trace lacks. */
struct culprit {
    const char *call; /* the system call that a blocked task was in, or NULL */
    int32_t number;
    uint8_t kind;
    char name[19];
};

struct task_span {
    int64_t start; /* it ends where the next starts */
    struct culprit culprit;
    uint8_t state;
    bool begins_fault;
};

/* A zeroed one is empty. */
struct task_history {
    struct task_span *spans;
    uint32_t capacity, first, count;
    bool has_forgotten;
    bool is_watched;
    int64_t needed_since; /* if it is watched */
};

struct task_account {
    int64_t durations[TASK_STATES];
    struct culprit culprits[TASK_STATES]; /* the one with the most of each state's time */
    uint32_t faults;
};

/* The span that has not ended, or NULL if there is none yet. */
static inline struct task_span *history_latest(const struct task_history *history)
{
    return history->count
               ? &history->spans[(history->first + history->count - 1) & (history->capacity - 1)]
               : NULL;
}

/* `all_spans` counts the room in all histories, which is bounded. False when memory is short. */
bool history_add(struct task_history *history, struct task_span span, uint64_t *all_spans);
void history_free(struct task_history *history, uint64_t *all_spans);

/* Divides the time from `begin` to `end`, which is later. The durations add up to it. */
void history_account(const struct task_history *history, int64_t begin, int64_t end,
                     struct task_account *account);
