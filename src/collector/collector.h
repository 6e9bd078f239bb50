/*
 * Drains the programs of a runtime folder into any number of channels. It holds programs only while
 * some channel is on, so that another collector can have them at other times.
 *
 * Its owner calls collector_pass() again and again from one thread, and in between sleeps for as
 * long as that says, or until collector_fd() is readable. Nothing here waits for a program. If
 * memory runs short in any call, the next pass fails.
 */
#pragma once

#include "collector/channel.h"
#include "collector/ledger_file.h"
#include "collector/merge.h"
#include "collector/refusals.h"
#include "collector/runtime.h"

struct collector {
    struct runtime *runtime; /* borrowed, as the notes and the channels are */
    const struct notes *notes;
    ARRAY(struct channel *) channels;
    struct selection selection; /* of those that are not off */
    uint32_t pool_size;         /* for each new process; 0 leaves it to them */

    struct watch watch;
    ARRAY(struct source *) sources;
    struct refusals refusals;
    struct kinds kinds;
    struct clock_map clocks;
    struct merge merge;
    struct ledger ledger;

    /* CLOCK_MONOTONIC */
    uint64_t began, last_pass, last_commit, last_rounds;
    uint64_t drained; /* the channels have had every event up to this, but for late ones */
    uint64_t marked;  /* when the chunks that await release were marked; 0 if there are none */
    /* When chunks were last freed whose events some outlet had yet to store; 0 once it has. */
    uint64_t released_early;

    bool is_holding;
    bool has_started; /* the processes that were there at the start have been taken on */
    bool stopping, lacks_memory;

    /* For a summary. */
    uint64_t processes, untraced;
    bool met_too_large, met_no_space;
    struct error refusal; /* why the latest process could not be held, if `untraced` */
};

/* The runtime folder need not be open until a channel is switched on. */
int collector_create(struct collector **out, struct runtime *runtime, const struct notes *notes,
                     struct error *error);
void collector_free(struct collector *collector);

/* Makes a channel, which is off. The caller removes it. */
int collector_add_channel(struct collector *collector, const struct channel_config *config,
                          struct channel **out, struct error *error);

/* Frees a channel, having switched it off if need be. It may be NULL. */
void collector_remove_channel(struct collector *collector, struct channel *channel);

/*
 * At one moment, the present, switches the first list of channels off and the second on. The first
 * have then given their outlets every event whose call had returned, and the second their facts.
 * If it fails, that is done all the same, but programs that start later are found late.
 */
int collector_switch(struct collector *collector, struct channel *const *off, size_t off_count,
                     struct channel *const *on, size_t on_count, struct error *error);

/* Has every outlet get all the events up to the present. Call it before changing what is on. */
void collector_sync(struct collector *collector);

/* Has programs follow what has changed in the channels' rules and trackers. It fails as above. */
int collector_update(struct collector *collector, struct error *error);

/* Gives a channel that is on the facts of its processes, and flushes it. */
void collector_replay(struct collector *collector, struct channel *channel);

/* Brings `watch.places` up to date. False if memory is short. */
bool collector_watch(struct collector *collector);

/* Returns the nanoseconds until the next pass is due, or -1 if memory ran short. */
int64_t collector_pass(struct collector *collector, struct error *error);

/* May be -1, which poll() ignores. */
static inline int collector_fd(const struct collector *collector)
{
    return collector->is_holding ? collector->watch.notifier : -1;
}

/* Shuts every gate first, then drains what the programs have published, and switches all off. */
int collector_stop(struct collector *collector, struct error *error);
