/*
 * One viewer's way through one feed, as a CTF stream. Its packets are framed for that viewer alone,
 * so that their count of discarded events includes what the viewer was too slow for.
 * Only the server's thread uses one, without holding the lock.
 */
#pragma once

#include "wire/live_server.h"

struct live_stream {
    struct live_feed *feed;
    struct live_place place;
    uint64_t time; /* the latest that the viewer has been given */
    size_t number; /* among its session's */
    uint64_t sequence, discarded;
    uint64_t welcome; /* whose facts are for it; 0 if it has the feed from the beginning */
    size_t metadata_given;
    unsigned nudges;     /* beacons to give without waiting */
    bool follows_packet; /* rather than a beacon, or nothing */
    bool has_ended, is_prompt;
    struct text packet; /* of the latest index */

    /*
     * babeltrace2 2.0.4 sets memory aside for the lengths of sequences as it meets a stream, and
     * overruns that if more are declared later. So the stream then goes on under another id.
     */
    bool is_described, is_outgrown;
    uint64_t generation;
    struct text former_packet; /* the last of the generation before */
};

/*
 * Fills in the stream's next index. Returns 1, or 0 if there is no news, or -1 without memory. If
 * the session has more than `feeds_met`, time stands still until the viewer has asked for them.
 */
int live_stream_next(struct live_stream *stream, size_t feeds_met, struct live_index *index);

/* Begins the next generation of one that is outgrown. */
void live_stream_renew(struct live_stream *stream);

/* Each adds its whole reply. */
void live_packet_add(const struct text *packet, uint64_t offset, uint32_t size, struct text *reply);
void live_stream_add_metadata(struct live_stream *stream, struct text *reply);
