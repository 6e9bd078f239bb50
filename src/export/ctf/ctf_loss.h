/*
 * Records losses in a CTF export. Readers place a loss between the ends of two packets, so it gets
 * an empty packet at each end. A loss of unknown size is a gap in the packets' sequence.
 */
#pragma once

#include "ctf/cursor.h"
#include "export/ctf/ctf_stream.h"

/* Packets that are missing, events that were discarded, or both. A zeroed one is none. */
struct ctf_loss {
    uint64_t packets, events;
    bool has_unknown_count; /* of discarded events */
    int64_t begin, packets_end, end;
};

/* The times of the export's first and last events, which stand for a stream's start and end. */
struct ctf_span {
    int64_t first, last;
};

/* Whether the notice tells more of this loss, rather than of a later one. */
bool ctf_loss_goes_on(const struct ctf_loss *loss, const struct notice *notice);
void ctf_loss_add(struct ctf_loss *loss, const struct notice *notice);

/* Leaves the loss zeroed. */
int ctf_loss_write(struct ctf_loss *loss, struct ctf_stream *stream, struct ctf_span span,
                   struct error *error);
