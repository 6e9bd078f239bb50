/*
 * Goes through the stream files of one trace, in one folder or in several chunks. It copies their
 * sound packets, cuts a torn one back to its whole events, and learns how far the trace got.
 */
#pragma once

#include "base/notes.h"
#include "ctf/catalogue.h"
#include "recover/overlap.h"

/* Fill the first three members, and leave the rest zero. Times are CLOCK_MONOTONIC. */
struct mending {
    const struct tail *tail; /* may be NULL */
    struct overlap *overlap;
    const struct notes *notes;

    uint64_t events, mended; /* the first is only counted in copying, and includes the second */
    uint64_t lost, gaps;
    uint64_t lost_lately, lately; /* of the lost, those after a time just before the overlap */
    uint64_t last_event, last_loss;
    uint64_t highest_stream;
    bool has_start;            /* its very first packet is there */
    bool has_recovered_losses; /* from an earlier recovery */

    size_t torn;
    uint64_t torn_end; /* the earliest time that a torn packet was to reach; 0 if there is none */
    bool met_damage, hides_damage; /* the second: no gap in a stream's sequence shows it */
};

/*
 * Writes the streams in the folder `target`. If that is NULL it mends them where they are, and
 * reads only the packets that the overlap needs.
 */
int mend_folder(struct mending *mending, const struct trace_folder *folder, const char *target,
                struct error *error);
