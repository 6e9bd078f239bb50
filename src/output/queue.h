/*
 * The outlet that passes parcels to another on a worker's thread, in order with that worker's other
 * jobs. It holds only so much: a target that falls behind loses events, is told so, and hurts
 * nobody else. Only the collector's thread calls these.
 */
#pragma once

#include "output/parcel.h"
#include "output/worker.h"

enum when_full {
    DROP_NEWEST,
    DROP_OLDEST,
    DROP_NOTHING, /* for a channel whose programs wait while it is congested */
};

enum {
    QUEUE_SIZE_DEFAULT = 32 << 20
};

struct queue_entry;

struct queue {
    struct outlet outlet;
    struct worker *worker;
    struct outlet *target;
    size_t limit;
    enum when_full when_full;

    uint64_t dropped;           /* events, in all */
    struct loss refused;        /* that the target has yet to be told of */
    const struct parcel *later; /* metadata that has yet to be queued */
    bool lacks_metadata, is_congested;

    pthread_mutex_t lock; /* for the rest */
    struct queue_entry *oldest, *newest;
    size_t size;
    struct loss overwritten; /* likewise */
};

/* The worker and the target are borrowed. Returns NULL if memory is short. */
struct queue *queue_create(struct worker *worker, struct outlet *target, size_t limit,
                           enum when_full when_full);

/* Queues what it owes the target even if it is full. Call it before a job that needs all that. */
void queue_settle(struct queue *queue);

size_t queue_size(struct queue *queue);

/* Only once the worker has got to a job that was added after the last parcel, or has ended. */
void queue_free(struct queue *queue);
