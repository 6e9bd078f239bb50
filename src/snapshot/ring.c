#include "snapshot/ring.h"

#include <stdlib.h>

static size_t entry_size(const struct parcel *parcel)
{
    return sizeof(struct ring_entry) + parcel_size(parcel);
}

static void pass_unjudged(struct ring *ring)
{
    ring->unjudged_size -= entry_size(ring->unjudged->parcel);
    ring->unjudged = ring->unjudged->newer;
}

static void remove_oldest(struct ring *ring, struct ring_list *list)
{
    struct ring_entry *entry = list->oldest;
    if (entry == ring->unjudged)
        pass_unjudged(ring);
    if (!(list->oldest = entry->newer))
        list->newest = NULL;
    ring->size -= entry_size(entry->parcel);
    ring->freed += entry_size(entry->parcel);
    parcel_release(entry->parcel);
    free(entry);
}

/* Returns the list whose oldest goes next, and the horizon after that. The newest packet stays. */
static struct ring_list *choose_victim(struct ring *ring, uint64_t *horizon)
{
    const struct parcel *packet = ring->packets.oldest ? ring->packets.oldest->parcel : NULL;
    const struct loss *loss = ring->losses.oldest ? &ring->losses.oldest->parcel->loss : NULL;
    bool is_last = ring->packets.oldest == ring->packets.newest;
    if (loss && (!packet || loss->end < packet->begin)) {
        *horizon = loss->end + 1;
        return &ring->losses;
    }
    *horizon = packet ? packet->end : 0;
    return packet && (!is_last || loss) ? &ring->packets : NULL;
}

uint64_t ring_surplus(const struct ring *ring)
{
    uint64_t spared =
        ring->unjudged_size < ring->unjudged_max ? ring->unjudged_size : ring->unjudged_max;
    return ring->size - spared > ring->limit ? ring->size - spared - ring->limit : 0;
}

void ring_trim(struct ring *ring)
{
    while (ring_surplus(ring)) {
        uint64_t horizon;
        struct ring_list *list = choose_victim(ring, &horizon);
        if (!list || (horizon >= ring->wanted_since && ring_surplus(ring) <= ring->limit))
            break;
        if (list == &ring->packets)
            ring->overwritten += parcel_as_loss(list->oldest->parcel).events;
        if (horizon > ring->horizon)
            ring->horizon = horizon;
        remove_oldest(ring, list);
    }
}

void ring_set_judged(struct ring *ring, uint64_t judged, uint64_t most)
{
    while (ring->unjudged && ring->unjudged->parcel->end <= judged)
        pass_unjudged(ring);
    ring->unjudged_max = most;
    ring_trim(ring);
}

static void keep(struct ring_inlet *inlet, struct ring_list *list, const struct parcel *parcel)
{
    struct ring_entry *entry = malloc(sizeof(*entry));
    const struct parcel *kept = entry ? parcel_keep(parcel) : NULL;
    if (!kept) {
        free(entry);
        loss_add(&inlet->unkept, parcel_as_loss(parcel));
        return;
    }
    *entry = (struct ring_entry){NULL, inlet, kept};
    *(list->newest ? &list->newest->newer : &list->oldest) = entry;
    list->newest = entry;

    struct ring *ring = inlet->ring;
    ring->size += entry_size(kept);
    if (list == &ring->packets) {
        ring->unjudged = ring->unjudged ? ring->unjudged : entry;
        ring->unjudged_size += entry_size(kept);
    }
    ring_trim(ring);
}

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct ring_inlet *inlet = (struct ring_inlet *)outlet;
    switch (parcel->kind) {
    case PARCEL_METADATA:
        parcel_release(inlet->metadata);
        inlet->metadata = parcel_keep(parcel);
        break;
    case PARCEL_EVENTS:
        if (parcel->stream == STREAM_FACTS && inlet->facts_to)
            excerpt_add(inlet->facts_to, parcel);
        else
            keep(inlet, &inlet->ring->packets, parcel);
        break;
    case PARCEL_LOSS:
        keep(inlet, &inlet->ring->losses, parcel);
        break;
    case PARCEL_PROGRESS:
        outlet_give_loss(outlet, &inlet->unkept);
        break;
    }
}

struct ring *ring_create(void)
{
    struct ring *ring = calloc(1, sizeof(*ring));
    if (ring)
        ring->wanted_since = UINT64_MAX;
    return ring;
}

struct ring_inlet *ring_add_inlet(struct ring *ring)
{
    struct ring_inlet *inlet = malloc(sizeof(*inlet));
    if (inlet) {
        *inlet = (struct ring_inlet){{take}, ring, ring->inlets};
        ring->inlets = inlet;
    }
    return inlet;
}

void ring_remove_inlet(struct ring *ring)
{
    struct ring_inlet *inlet = ring->inlets;
    ring->inlets = inlet->older;
    parcel_release(inlet->metadata);
    free(inlet);
}

void ring_clear(struct ring *ring)
{
    while (ring->packets.oldest)
        remove_oldest(ring, &ring->packets);
    while (ring->losses.oldest)
        remove_oldest(ring, &ring->losses);
    ring->horizon = 0;
}

void ring_free(struct ring *ring)
{
    if (!ring)
        return;
    ring_clear(ring);
    while (ring->inlets)
        ring_remove_inlet(ring);
    free(ring->folder);
    free(ring);
}

void ring_lend(const struct ring_inlet *inlet, uint64_t begin, uint64_t end,
               struct excerpt *excerpt)
{
    const struct ring *ring = inlet->ring;
    excerpt->begin = begin > ring->horizon ? begin : ring->horizon;
    excerpt->end = end;
    excerpt->is_short = ring->horizon > begin;
    excerpt->lacks_memory |= !inlet->metadata || loss_is_any(&inlet->unkept);

    /* A process's facts come when it ends, which may be after the span. */
    for (const struct ring_entry *entry = ring->packets.oldest; entry; entry = entry->newer) {
        const struct parcel *parcel = entry->parcel;
        if (entry->inlet == inlet && parcel->end >= excerpt->begin &&
            (parcel->begin <= end || parcel->stream == STREAM_FACTS))
            excerpt_add(excerpt, parcel);
    }
    for (const struct ring_entry *entry = ring->losses.oldest; entry; entry = entry->newer)
        if (entry->inlet == inlet && entry->parcel->loss.end >= excerpt->begin &&
            entry->parcel->loss.begin <= end)
            excerpt_add(excerpt, entry->parcel);
}
