#include "output/queue.h"

#include <stdlib.h>

#include "buffer/stamps.h"

/* What programs had in their pools when they were told to wait still has to go somewhere. */
#define BLOCKING_EXCESS ((size_t)1 << 30)

struct queue_entry {
    struct job job;
    struct queue *queue;
    const struct parcel *parcel;
    uint64_t since;
    struct queue_entry *older, *newer;
};

static size_t entry_size(const struct parcel *parcel)
{
    return sizeof(struct queue_entry) + parcel_size(parcel);
}

/* Call it with the lock. */
static void remove_entry(struct queue *queue, struct queue_entry *entry)
{
    *(entry->older ? &entry->older->newer : &queue->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &queue->newest) = entry->older;
    queue->size -= entry_size(entry->parcel);
}

static void free_entry(struct queue_entry *entry)
{
    parcel_release(entry->parcel);
    free(entry);
}

static void deliver(struct job *job)
{
    struct queue_entry *entry = (struct queue_entry *)job;
    struct queue *queue = entry->queue;
    pthread_mutex_lock(&queue->lock);
    struct loss overwritten = queue->overwritten;
    queue->overwritten = (struct loss){0};
    pthread_mutex_unlock(&queue->lock);

    outlet_give_loss(queue->target, &overwritten);
    queue->target->take(queue->target, entry->parcel);

    pthread_mutex_lock(&queue->lock);
    remove_entry(queue, entry);
    pthread_mutex_unlock(&queue->lock);
    free_entry(entry);
}

static bool add(struct queue *queue, const struct parcel *parcel)
{
    struct queue_entry *entry = malloc(sizeof(*entry));
    if (!entry || !(parcel = parcel_keep(parcel))) {
        free(entry);
        return false;
    }
    *entry = (struct queue_entry){{deliver}, queue, parcel, clock_ns(CLOCK_MONOTONIC)};
    pthread_mutex_lock(&queue->lock);
    entry->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = entry;
    queue->newest = entry;
    queue->size += entry_size(parcel);
    pthread_mutex_unlock(&queue->lock);
    worker_add(queue->worker, &entry->job);
    return true;
}

static void count_dropped(struct queue *queue, struct loss *sum, const struct parcel *parcel)
{
    if (parcel->kind == PARCEL_EVENTS)
        queue->dropped += parcel_as_loss(parcel).events;
    loss_add(sum, parcel_as_loss(parcel));
}

/* A parcel that is larger than the limit may still go through alone. */
static bool make_room(struct queue *queue, const struct parcel *parcel)
{
    size_t limit = queue->limit + (queue->when_full == DROP_NOTHING ? BLOCKING_EXCESS : 0);
    /* No count could stand in for missing facts. */
    if (parcel->replays)
        limit += queue->limit;
    pthread_mutex_lock(&queue->lock);
    struct queue_entry *entry =
        queue->when_full == DROP_OLDEST && parcel->kind == PARCEL_EVENTS ? queue->oldest : NULL;
    for (struct queue_entry *newer; entry && queue->size + entry_size(parcel) > limit;
         entry = newer) {
        newer = entry->newer;
        if (entry->parcel->kind == PARCEL_METADATA || entry->parcel->replays ||
            !worker_withdraw(queue->worker, &entry->job))
            continue;
        count_dropped(queue, &queue->overwritten, entry->parcel);
        remove_entry(queue, entry);
        free_entry(entry);
    }
    bool has_room = !queue->size || queue->size + entry_size(parcel) <= limit;
    pthread_mutex_unlock(&queue->lock);
    return has_room;
}

static bool add_what_is_owed(struct queue *queue)
{
    if (queue->later && add(queue, queue->later)) {
        parcel_release(queue->later);
        queue->later = NULL;
    }
    if (loss_is_any(&queue->refused) &&
        add(queue, &(struct parcel){PARCEL_LOSS, .loss = queue->refused}))
        queue->refused = (struct loss){0};
    return !queue->later && !queue->lacks_metadata;
}

void queue_settle(struct queue *queue)
{
    add_what_is_owed(queue);
    pthread_mutex_lock(&queue->lock);
    struct parcel overwritten = {PARCEL_LOSS, .loss = queue->overwritten};
    queue->overwritten = (struct loss){0};
    pthread_mutex_unlock(&queue->lock);
    if (loss_is_any(&overwritten.loss) && !add(queue, &overwritten))
        loss_add(&queue->refused, overwritten.loss);
}

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct queue *queue = (struct queue *)outlet;
    if (parcel->kind == PARCEL_METADATA) {
        parcel_release(queue->later);
        queue->later = parcel_keep(parcel);
        queue->lacks_metadata = !queue->later;
        if (make_room(queue, parcel))
            add_what_is_owed(queue);
    } else if (!make_room(queue, parcel) || !add_what_is_owed(queue) || !add(queue, parcel)) {
        count_dropped(queue, &queue->refused, parcel);
    }
}

static uint64_t busy_since(struct outlet *outlet)
{
    struct queue *queue = (struct queue *)outlet;
    pthread_mutex_lock(&queue->lock);
    uint64_t since = queue->oldest ? queue->oldest->since : UINT64_MAX;
    pthread_mutex_unlock(&queue->lock);
    return since;
}

size_t queue_size(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t size = queue->size;
    pthread_mutex_unlock(&queue->lock);
    return size;
}

/* Two marks, so that programs are not stopped and started for each parcel. */
static bool is_congested(struct outlet *outlet)
{
    struct queue *queue = (struct queue *)outlet;
    queue->is_congested = queue_size(queue) > queue->limit / (queue->is_congested ? 8 : 4);
    return queue->is_congested;
}

struct queue *queue_create(struct worker *worker, struct outlet *target, size_t limit,
                           enum when_full when_full)
{
    struct queue *queue = malloc(sizeof(*queue));
    if (queue)
        *queue = (struct queue){{take, busy_since, is_congested}, worker, target, limit, when_full,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    return queue;
}

void queue_free(struct queue *queue)
{
    if (!queue)
        return;
    parcel_release(queue->later);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
