/*
 * Turns one channel's parcels into the items that a cursor would give, so that an analysis can run
 * live. They come in the parcels' order. It is for one thread at a time.
 *
 *     parcel_reader_enter(&reader, parcel, &error);
 *     while (parcel_reader_next(&reader, &item, &error) > 0)
 *         use(&item);
 */
#pragma once

#include "ctf/cursor.h"
#include "ctf/decoder.h"
#include "output/parcel.h"

/* A zeroed one is ready for the first parcel. */
struct parcel_reader {
    /* One for each metadata so far, since copies of events use them. The last is the present one.
     */
    ARRAY(struct trace *) traces;
    size_t class_count; /* in them all, as their classes are numbered */

    struct decoder decoder;
    size_t given; /* of the decoder's events */
    bool has_events;
    uint64_t packet_count;
    struct notice notices[2];
    size_t notice_count;
};

/* The parcel must last until parcel_reader_next() has returned 0. */
int parcel_reader_enter(struct parcel_reader *reader, const struct parcel *parcel,
                        struct error *error);

int parcel_reader_advance(struct parcel_reader *reader, struct item *item, struct error *error);

/* Returns 1 with the next item, 0 at the parcel's end, or -1. */
static inline int parcel_reader_next(struct parcel_reader *reader, struct item *item,
                                     struct error *error)
{
    if (reader->given == reader->decoder.event_count)
        return parcel_reader_advance(reader, item, error);
    *item = (struct item){&reader->decoder.events[reader->given++]};
    return 1;
}

/* The present one, or NULL before any metadata. */
static inline const struct trace *parcel_reader_trace(const struct parcel_reader *reader)
{
    return reader->traces.count ? reader->traces.items[reader->traces.count - 1] : NULL;
}

/* Turns a parcel's time into one like an event's. Only after metadata. */
static inline int64_t parcel_reader_time(const struct parcel_reader *reader, uint64_t monotonic)
{
    return stream_plan_time(parcel_reader_trace(reader)->streams, monotonic);
}

/* Free all copies of its events first. */
void parcel_reader_free(struct parcel_reader *reader);
