/*
 * Checks a trigger's condition live. A channel of its own takes just the events that are needed,
 * and a queue passes them to a worker, which judges them and posts firings to the mailbox. Only the
 * collector's thread calls these.
 */
#pragma once

#include "trigger/admission.h"

struct watcher;

/* Both are called on the collector's thread. */
struct watcher_listener {
    void (*fired)(struct job *firing); /* as a sealed firing's `finish` */
    void (*progressed)(struct trigger *trigger);
    struct trigger *trigger;
};

/* It borrows the admission and its config. Free it afterwards, even if this fails. */
int watcher_create(struct watcher **out, struct admission *admission,
                   struct watcher_listener listener, struct error *error);

struct channel *watcher_channel(const struct watcher *watcher);
void watcher_review(const struct watcher *watcher, const struct notes *notes);

/* The job is finished after every firing that the events so far lead to. */
void watcher_follow(struct watcher *watcher, struct job *job);

/* Switches the channel off, and has the last verdicts given. watcher_follow() tells when. */
void watcher_finish(struct watcher *watcher);

/* Adds the counts that are about watching, and sets those of the admission. */
void watcher_count(struct watcher *watcher, struct trigger_counts *counts);

/* As trigger_judged(). */
uint64_t watcher_judged(struct watcher *watcher);

/* Why it has stopped judging, or NULL. */
const char *watcher_failure(const struct watcher *watcher);

/* Once its channel is off. It may be NULL. */
void watcher_free(struct watcher *watcher);
