/*
 * The latest parcels of a channel, and of those that it replaced, in a fixed amount of memory.
 * Only the collector's thread may use one.
 */
#pragma once

#include "snapshot/excerpt.h"

struct channel;

/* The outlet of one channel. Its parcels make one trace. */
struct ring_inlet {
    struct outlet outlet;
    struct ring *ring;
    struct ring_inlet *older;
    const struct parcel *metadata; /* NULL if memory was short for the latest */
    struct loss unkept;            /* likewise, and not in the ring's list */
    struct excerpt *facts_to;      /* while it is set, facts go there and not into the ring */
};

struct ring_entry {
    struct ring_entry *newer;
    const struct ring_inlet *inlet;
    const struct parcel *parcel;
};

struct ring_list {
    struct ring_entry *oldest, *newest;
};

struct ring {
    struct channel *channel; /* the latest, whose inlet is the first */
    struct ring_inlet *inlets;
    char *folder;

    struct ring_list packets, losses; /* apart, since word of a loss runs ahead of the packets */
    uint64_t size, limit;
    uint64_t wanted_since; /* for the sake of events from then on, it may double */

    /* Packets from `unjudged` on do not count against the limit, up to `unjudged_max` bytes. */
    const struct ring_entry *unjudged;
    uint64_t unjudged_size, unjudged_max;

    uint64_t horizon;     /* nothing that is later has been overwritten; 0 if nothing has */
    uint64_t overwritten; /* events */
    uint64_t freed;       /* bytes, in all */
};

/* These two return NULL if memory is short. */
struct ring *ring_create(void);
struct ring_inlet *ring_add_inlet(struct ring *ring);

/* Takes the latest inlet away again. It must have had no events. */
void ring_remove_inlet(struct ring *ring);
void ring_free(struct ring *ring);

/* By how many bytes it is over its limit. */
uint64_t ring_surplus(const struct ring *ring);
void ring_set_judged(struct ring *ring, uint64_t judged, uint64_t most);
void ring_trim(struct ring *ring);
void ring_clear(struct ring *ring);

/* Gives the excerpt the inlet's metadata, and whichever of its parcels bear on a span. */
void ring_lend(const struct ring_inlet *inlet, uint64_t begin, uint64_t end,
               struct excerpt *excerpt);
