/*
 * What a dead collector's buffers hold for one of its channels, encoded as that channel would have
 * done it. It is all in memory. Its first events may be in the trace already: see overlap.h.
 */
#pragma once

#include "base/notes.h"
#include "output/parcel_reader.h"
#include "recover/leftover.h"

struct tail {
    struct outlet outlet;
    const struct plan *plan;
    struct selection counters;
    struct channel *channel;

    const struct parcel *metadata;
    ARRAY(const struct parcel *) parcels; /* of events, and of facts in STREAM_FACTS */
    struct loss loss;                     /* that the collector never heard of */
    uint64_t last_heard;                  /* when the collector last looked at the clock */
    size_t processes, running;
    bool met_damage, lacks_memory;
};

/* It notes each buffer that is damaged or gone. Free the tail even if this fails. */
int tail_read(struct tail **out, const struct plan *plan, const struct notes *notes,
              struct error *error);
void tail_free(struct tail *tail);

/* Gives each event in turn, and NULL after each parcel. A visitor that fails fills the error. */
typedef bool tail_visitor(void *context, const struct parcel *parcel, const struct event *event);
int tail_visit(const struct tail *tail, tail_visitor *visit, void *context, struct error *error);
