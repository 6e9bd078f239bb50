/* `eosin record --snapshot` and `--snapshot-when`: a recording in memory, and what is written. */
#pragma once

#include "cli/record_options.h"
#include "trigger/trigger.h"

struct written_snapshot {
    char *path;
    char *rule, *reason;           /* NULL unless a condition held */
    bool is_last;                  /* it was taken at the end */
    struct snapshot_result result; /* without its pointers */
};

/* Fill the first three, and leave the rest zero. */
struct record_flight {
    const struct record_options *options;
    const struct notes *notes;
    struct collector *collector;

    struct mailbox mailbox;
    struct worker *worker;
    struct flight *flight;
    struct trigger *trigger; /* NULL without a condition */
    struct trigger_action actions[TRIGGER_ACTIONS_MAX];
    bool has_mailbox, made_folder;

    /* The watcher was given the events up to `asked` at `asked_at`. CLOCK_MONOTONIC. */
    uint64_t asked, asked_at;

    unsigned requested; /* by signals and at the end */
    uint64_t told, unwritten;
    struct error failure; /* the latest, if `unwritten` */
    ARRAY(struct written_snapshot) snapshots;

    /* At the end; see record_flight_tally(). */
    uint64_t overwritten;
    struct trigger_counts counts;
    struct error trouble; /* the trigger's latest failure; of kind 0 if it had none */
};

/* Begins the channel. The caller switches it on, together with the trigger's. */
int record_flight_start(struct record_flight *flight, struct channel *channel, struct error *error);

/*
 * In place of that, if the daemon has the memory and checks the conditions. `trigger` then only
 * does --run and --print-json, for the firings that it is given, and is NULL without those.
 */
int record_flight_start_actions(struct record_flight *flight, struct error *error);

/* Makes the output folder, or checks that it is empty. */
int record_flight_prepare_folder(struct record_flight *flight, struct error *error);

/* These report a snapshot, written or failed, and keep it. `context` is the flight. */
void record_flight_hear_triggered(void *context, const struct firing *firing,
                                  const struct snapshot_result *result);
void record_flight_hear_taken(struct record_flight *flight, const struct snapshot_result *result,
                              bool is_last);

/* Adds its trigger's counts and failure to the summary's. */
void record_flight_tally(struct record_flight *flight);

/* Removes the folder after a start that failed. */
void record_flight_discard(struct record_flight *flight);

/* Call it after each pass of the collector, and when the mailbox is readable. */
void record_flight_step(struct record_flight *flight);

/* Writes all that is in memory. */
void record_flight_take(struct record_flight *flight, bool is_last);

bool record_flight_is_busy(const struct record_flight *flight);

/* After the tally: whether a snapshot that was due is missing, or the checking has failed. */
bool record_flight_has_failed(const struct record_flight *flight);

/* Forgets the snapshots that have been removed since they were written. */
void record_flight_review(struct record_flight *flight);

/* Returns the folder of the snapshot that was taken at the end, or NULL. */
const char *record_flight_last(const struct record_flight *flight);

/* Call it once nothing is busy, and before the collector is freed. */
void record_flight_free(struct record_flight *flight);
