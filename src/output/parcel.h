/*
 * What a channel gives out: its metadata, the contents of packets, losses, and word of its
 * progress. An outlet takes them, and writes them as a trace, keeps them in memory, or reads them.
 *
 * Metadata comes first, and again before any events that need more of it. Each channel's parcels
 * describe one trace.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ctf/schema.h"

/* Streams of events are numbered from 0. */
enum {
    EVENT_STREAMS = 32,
    STREAM_LOSSES = EVENT_STREAMS,
    STREAM_FACTS, /* replayed facts, of a channel that gives them apart */
    STREAM_COUNT
};

enum parcel_kind {
    PARCEL_METADATA, /* `body` is the whole text, which replaces the earlier one */
    PARCEL_EVENTS,
    PARCEL_LOSS,
    PARCEL_PROGRESS, /* every event up to `end` has been given, but for late ones */
};

/* Events that are missing between two times. A zeroed one is none. */
struct loss {
    uint64_t begin, end;
    uint64_t events;
    uint64_t gaps; /* losses of unknown size */
};

struct parcel {
    enum parcel_kind kind;
    _Atomic unsigned references; /* 0 if it is only lent, for the length of a call */
    uint64_t begin, end;         /* CLOCK_MONOTONIC, of the first and the last event */

    unsigned stream;
    uint32_t events, replays; /* the first includes the second */
    uint32_t thread_count;
    const char *body;    /* READ_SLACK more bytes are readable */
    const char *threads; /* as ctf/trailer.h lists them */
    size_t body_size, threads_size;

    struct loss loss;
    uint8_t uuid[UUID_SIZE]; /* with metadata */
};

/* Returns a parcel that lasts until it is released, from any thread; NULL if memory is short. */
const struct parcel *parcel_keep(const struct parcel *parcel);
void parcel_release(const struct parcel *parcel);

/* The memory that a kept one takes. */
static inline size_t parcel_size(const struct parcel *parcel)
{
    return sizeof(*parcel) + parcel->body_size + parcel->threads_size;
}

static inline bool loss_is_any(const struct loss *loss)
{
    return loss->events || loss->gaps;
}

void loss_add(struct loss *sum, struct loss more);

/* What would be missing, were this parcel dropped. */
struct loss parcel_as_loss(const struct parcel *parcel);

/* A packet's header and context, which the body follows. */
struct packet_head {
    uint32_t magic;
    uint8_t uuid[UUID_SIZE];
    uint32_t stream_class;
    uint64_t stream;
    uint64_t begin, end, content_bits, packet_bits, sequence, discarded;
};

/* Leaves the last two members 0. */
struct packet_head parcel_head(const struct parcel *parcel, const uint8_t *uuid);

/* An outlet cannot refuse a parcel. It counts what it cannot deliver as lost. */
struct outlet {
    void (*take)(struct outlet *outlet, const struct parcel *parcel);

    /* These two are NULL unless it works behind its giver's back. */
    /* When the oldest parcel that it is not done with was taken; UINT64_MAX if there is none. */
    uint64_t (*busy_since)(struct outlet *outlet);
    /* Whether programs should wait, if the channel is a blocking one. */
    bool (*is_congested)(struct outlet *outlet);
};

/* Gives the loss to the outlet, if there is any, and zeroes it. */
void outlet_give_loss(struct outlet *outlet, struct loss *loss);
