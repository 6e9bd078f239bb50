/*
 * A thread that does jobs in order, so that nothing slow is done on the collector's. It takes no
 * signal. Only the collector's thread calls these.
 */
#pragma once

#include "output/mailbox.h"
#include "output/owner.h"

struct worker;

/* `owner`, unless it is NULL, is the user as whom the jobs touch files. */
int worker_start(struct worker **out, struct mailbox *mailbox, const struct owner *owner,
                 struct error *error);

void worker_add(struct worker *worker, struct job *job);

/* Takes a job back, and is true, unless it has been begun. It must not have been freed. */
bool worker_withdraw(struct worker *worker, struct job *job);

/* Does the remaining jobs, waits for that, and frees the worker. Some may be left to finish. */
void worker_end(struct worker *worker);

/* For a thread that is no worker, and takes no signal either. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
