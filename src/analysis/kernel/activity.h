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

/* These return false when memory is short. */
bool activity_take(struct activity *activity, const struct event *event);
bool activity_note_loss(struct activity *activity, const struct notice *loss);

static inline bool activity_offer(struct activity *activity, const struct item *item)
{
    if (!item->event)
        return !item->notice->is_loss || activity_note_loss(activity, item->notice);
    const struct kernel_class *kernel = kernel_class_of(&activity->classes, item->event->class);
    return kernel && (kernel->kind == KERNEL_NONE || activity_take(activity, item->event));
}

/* Finds the thread that emitted the event; or with `is_incoming`, the one that a switch lets in. */
bool activity_find_subject(struct activity *activity, const struct event *event, bool is_incoming,
                           struct subject *subject);

/* Keeps the subject's history from this time on, as far as there is room. */
void subject_watch(struct subject subject, int64_t since);

/* Divides the time from `begin` to `end`, which is later. The durations add up to it. */
void subject_account(struct subject subject, int64_t begin, int64_t end,
                     struct task_account *account);

void activity_free(struct activity *activity);
