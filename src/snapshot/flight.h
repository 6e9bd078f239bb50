/*
 * A flight recorder: the latest events of some channels, kept in memory, and snapshots of them.
 * Taking one holds up neither the collector nor the channels; a worker writes it.
 *
 * Only the collector's thread calls these.
 */
#pragma once

#include "collector/collector.h"
#include "output/worker.h"

enum {
    FLIGHT_SIZE_DEFAULT = 16 << 20
};

struct flight;

/* It borrows both. Returns NULL if memory is short. */
struct flight *flight_create(struct collector *collector, struct worker *worker);

/* Call it once flight_is_busy() is false, and its channels are off. */
void flight_free(struct flight *flight);

/* Sets what a channel needs in order to be kept in that much memory. */
void flight_configure(struct channel_config *config, uint64_t size);

/*
 * Begins the channel, and keeps its latest `size` bytes. In a snapshot its trace is in `folder`,
 * such as "ust/channel0", or "" for the snapshot's own. `replaced`, unless it is NULL, is one that
 * this channel goes on from: its events stay until this one needs their room, and it may be freed
 * once it is off.
 */
int flight_attach(struct flight *flight, struct channel *channel, const char *folder, uint64_t size,
                  const struct channel *replaced, struct error *error);

/* How many of a channel's events, and of those that it replaced, have made way for newer ones. */
uint64_t flight_overwritten(const struct flight *flight, const struct channel *channel);

/*
 * For a watcher that lags. Events after `judged` do not count against the channels' sizes, up to
 * `most` bytes each, so that a verdict finds as much of the past as if it had come at once.
 */
void flight_await_verdicts(struct flight *flight, uint64_t judged, uint64_t most);

/* Forgets every event. */
void flight_clear(struct flight *flight);

struct snapshot_result {
    const char *path;
    uint64_t events, lost, bytes;
    bool is_short;             /* some of the span had been overwritten, or did not fit max_size */
    const struct error *error; /* NULL if it was written */
    uint64_t replayed;         /* facts, which `events` leaves out */
    bool lost_is_exact;        /* else a loss is of unknown size, or reaches out of the span */
};

/* All that it points to is copied. */
struct snapshot_request {
    const char *path;  /* if that exists, "-2" and so on is added */
    uint64_t max_size; /* of its files in all, which keep the latest events; 0 for no limit */
    /*
     * CLOCK_MONOTONIC, both included. An `end` of 0 is the present. A later one is waited for,
     * and the memory may then double for the sake of `begin`; if that is too little, the end is
     * cut.
     */
    uint64_t begin, end;
    const struct schema_env *env; /* to add to each trace's metadata */
    size_t env_count;
    /* Called once, on the collector's thread, and never from within flight_request(). */
    void (*done)(void *context, const struct snapshot_result *result);
    void *context;
    const void *asker; /* for flight_settle_for() */
    /* Unless 0, the part of the span around which max_size cuts, instead of keeping the latest. */
    uint64_t core_begin, core_end;
};

/* Fails if too many snapshots are waiting to be written. */
int flight_check_room(const struct flight *flight, struct error *error);

/* Fails likewise, and then never calls `done`. */
int flight_request(struct flight *flight, const struct snapshot_request *request,
                   struct error *error);

/* Call it after each pass of the collector. It takes the snapshots whose end has been drained. */
void flight_step(struct flight *flight);

/* Takes all the others now, as far as they go. */
void flight_settle(struct flight *flight);

/* Likewise, but only one asker's. */
void flight_settle_for(struct flight *flight, const void *asker);

/* Whether some request's `done` has yet to be called. */
bool flight_is_busy(const struct flight *flight);
