/*
 * Keeps a collector's ledger up to date, for as long as a stored channel is on. With it `recover`
 * can go on exactly where a killed collector left off. Nothing here fails, or needs a ledger to
 * exist. Only the collector's thread calls these.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct channel;
struct collector;
struct source;

/* A channel's part in the ledger. */
struct ledger_account {
    struct ledger_entry *entry; /* NULL unless the ledger has the channel */
    uint64_t since;
    uint32_t choice_digest; /* of its rules and tracked processes */
    uint64_t marked_end;    /* the time of its last event when chunks were last marked */
    uint64_t chunk_began, chunk_follows; /* the second is the time of the event before it */
};

/* Describes the channels anew. It makes the file for the first, and removes it after the last. */
void ledger_describe(struct collector *collector);
void ledger_close(struct collector *collector);

/* For a channel's owner: its trace has been cleared, or goes on in a new chunk. */
void ledger_begin_chunk(struct channel *channel);

/* For a channel's owner: its output has dropped events, and may be unable to write even that. */
void ledger_note_failure(struct collector *collector);

/* Call it after sampling the clocks, and before using them. */
void ledger_follow_clocks(struct collector *collector);

/* Call these before runs_mark() and runs_release(). */
void ledger_mark(struct collector *collector);
void ledger_release(struct collector *collector);

/* From now on, what the source has not stored or passed on belongs to this collector. */
void ledger_hold(struct collector *collector, struct source *source);

/* Call the first before the source's file is removed or given up, and the second after. */
void ledger_let_go(struct source *source);
void ledger_forget(struct source *source);

/* Notes a loss that a channel has been told of. `source` is NULL if its size is unknown. */
void ledger_lose(struct collector *collector, const struct channel *channel,
                 const struct source *source, uint32_t id, uint64_t count, uint64_t begin,
                 uint64_t end);

/* Notes how much of a loss count has been passed on, once every channel has been told. */
void ledger_pass_on(struct collector *collector, struct source *source, uint32_t id);
