/*
 * Tells which of a tail's events the trace has already, since packets are written before chunks
 * say so. An event is known by its time, name and bytes. A thread's last time in the trace would
 * not do: a late event waits in another stream, and a coarse clock gives many events one time.
 */
#pragma once

#include "recover/tail.h"

struct sighting {
    uint64_t time;
    uint32_t digest;
    uint32_t place; /* in the order of tail_visit() */
};

/* A zeroed one has no events. */
struct overlap {
    ARRAY(struct sighting) events; /* by time */
    bool *is_in_trace;             /* by place */
};

int overlap_index(struct overlap *overlap, const struct tail *tail, struct error *error);
void overlap_free(struct overlap *overlap);

/* No event before this time is of interest. */
static inline uint64_t overlap_begin(const struct overlap *overlap)
{
    return overlap->events.count ? overlap->events.items[0].time : UINT64_MAX;
}

/* Takes note of an event of the trace. */
void overlap_strike(struct overlap *overlap, const struct event *event);

/* Returns what follows the header of a recorded event: its vtid, contexts and fields. */
const uint8_t *event_body(const struct event *event, size_t *size);
