/*
 * Finds the events of one stream in bytes that its user supplies, from a file or from anywhere
 * else. It allocates nothing for an event, and trusts nothing in the bytes.
 *
 *     packet_open(&packet, trace, bytes, size, &error);
 *     decoder_enter(&decoder, packet, &error);
 *     decoder_supply(&decoder, bytes, 0, size);
 *     while (decoder.position < packet->content_bits &&
 *            decoder_next(&decoder, packet->content_bits) == RECORD_WHOLE)
 *         use(decoder.events, decoder.event_count);
 */
#pragma once

#include "ctf/packet.h"

enum {
    /* Each event's place depends on the one before; in a loop of its own that chain is short. */
    DECODER_BATCH = 32
};

/* A zeroed one is ready for the stream's first packet. Positions are bits from a packet's start. */
struct decoder {
    struct packet *packet;
    uint64_t position; /* of the next event */
    uint64_t cycles;   /* the stream's clock */
    uint64_t id;       /* after RECORD_UNKNOWN_ID */

    const uint8_t *bytes;
    uint64_t first_byte, limit; /* the part of the packet's content that `bytes` holds */
    ARRAY(uint32_t) marks;

    size_t event_count;
    struct event events[DECODER_BATCH];
};

/* Moves on to this packet, and takes over the caller's reference to it, even on failure. */
int decoder_enter(struct decoder *decoder, struct packet *packet, struct error *error);
void decoder_free(struct decoder *decoder);

/*
 * Supplies `size` bytes from offset `first_byte` of the packet on, which must not be past
 * `position`. READ_SLACK more must be readable.
 */
void decoder_supply(struct decoder *decoder, const uint8_t *bytes, uint64_t first_byte,
                    size_t size);

/*
 * Finds the event at `position`, and some more that follow it in order of time and begin before
 * `stop`. They are valid until the next call. After a fault, which is always that of the first
 * event, the decoder has not moved, and may be tried again with more bytes.
 */
enum record_fault decoder_next(struct decoder *decoder, uint64_t stop);
