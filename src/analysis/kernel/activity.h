/*
 * Tells what a thread did in a stretch of time, from the kernel's events of its machine. Offer it
 * all of a source's items in order, each before asking about it. Its memory is bounded.
 *
 * It is for one thread at a time. A zeroed one is ready. Free it before the source is closed.
 */
#pragma once

#include "analysis/kernel/scheduler.h"
#include "analysis/thread.h"
#include "ctf/cursor.h"

struct activity {
    struct kernel_classes classes;
    ARRAY(struct scheduler *) machines;
    ARRAY(struct scheduler *) by_class; /* all of its capacity is in use */
    struct thread_reader threads;
    struct field_reader namespace, cpu;
};

/* The thread that an event stands for. It is valid until the next item is offered. */
struct subject {
    struct task *task;       /* or NULL */
    enum culprit_kind lacks; /* why there is none */
};

/* Tells whether the event is already known not to be the kernel's, and so need not be offered. */
static inline bool activity_ignores(const struct activity *activity, const struct event *event)
{
    size_t index = event->class->index;
    const struct kernel_class *const *known = activity->classes.by_index.items;
    return index < activity->classes.by_index.capacity && known[index] &&
           known[index]->kind == KERNEL_NONE;
}

/* These return false when memory is short. */
bool activity_offer(struct activity *activity, const struct item *item);

/* Finds the thread that emitted the event; or with `is_incoming`, the one that a switch lets in. */
bool activity_find_subject(struct activity *activity, const struct event *event, bool is_incoming,
                           struct subject *subject);

/* Keeps the subject's history from this time on, as far as there is room. */
void subject_watch(struct subject subject, int64_t since);

/* Divides the time from `begin` to `end`, which is later. The durations add up to it. */
void subject_account(struct subject subject, int64_t begin, int64_t end,
                     struct task_account *account);

void activity_free(struct activity *activity);
