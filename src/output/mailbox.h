/* Jobs, and the way back from other threads to the collector's, which polls `fd`. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Put one first in a struct of your own. Either function may be NULL, and the last may free it. */
struct job {
    void (*run)(struct job *job);    /* on a worker's thread */
    void (*finish)(struct job *job); /* afterwards, on the collector's */
    struct job *next, *previous;
};

struct mailbox {
    int fd; /* readable while there are jobs to finish */
    pthread_mutex_t lock;
    struct job *first, *last;
};

int mailbox_open(struct mailbox *mailbox, struct error *error);

/* Every worker that uses it must have ended. */
void mailbox_close(struct mailbox *mailbox);

/* From any thread. Jobs are finished in the order in which they were posted. */
void mailbox_post(struct mailbox *mailbox, struct job *job);

/* Finishes the jobs that have been posted so far. */
void mailbox_deliver(struct mailbox *mailbox);

/* Sleeps until there is a job, and then does the same. */
void mailbox_await(struct mailbox *mailbox);
