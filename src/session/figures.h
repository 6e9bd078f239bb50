/* What a session or one of its channels has recorded and lost, and how fast. */
#pragma once

#include "collector/channel.h"

struct session;
struct session_channel;

struct figures {
    uint64_t events, bytes; /* not lost so far, though some may yet have to be written */
    uint64_t lost;          /* in all */
    uint64_t unwritten;     /* of those, the ones that the output cost */
    uint64_t gaps;          /* losses of unknown size */
    uint64_t overwritten, late, moved, filtered_out, replayed;
    uint64_t undescribed; /* of the lost, those whose program had no room to describe them */
    uint64_t waiting_bytes;
    double events_per_s, lost_per_s, bytes_per_s;
    bool is_upper_bound;         /* `lost` may include events that a filter would have rejected */
    bool has_failed, is_failing; /* the output: with harm done, and now */
    struct error failure;
};

struct kind_tally {
    uint64_t events, lost;
};

enum {
    RATE_SAMPLES = 5,
    RATE_SAMPLE_NS = 250000000
};

struct rate_sample {
    uint64_t time, events, lost, bytes;
};

struct channel_history {
    /* Of the channel's earlier traces. */
    struct trace_counts counts;
    uint64_t filtered_out;
    ARRAY(struct kind_tally) kinds; /* by the kind's index */

    struct rate_sample samples[RATE_SAMPLES]; /* oldest first; a time of 0 is none */
    bool was_failing;
    bool was_too_slow; /* and that has been noted */
};

/* Of one channel, or of all if that is NULL. */
struct figures session_figures(const struct session *session,
                               const struct session_channel *channel);
struct kind_tally session_tally(const struct session *session,
                                const struct session_channel *channel, const struct kind *kind);

/* The rest is for the session. */

void figures_sample(struct session *session, struct session_channel *channel, uint64_t now);

/* Moves the counts of the channel's first lane to its history. */
void figures_carry(struct session_channel *channel);
void figures_forget(struct session_channel *channel);
