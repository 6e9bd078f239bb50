/*
 * A selection of events, encoded as one trace for one outlet. A collector feeds any number of
 * channels the same records, and a program writes each event once for them all. Sessions record
 * through channels; triggers and viewers watch through channels of their own.
 *
 * Only the collector's thread may use one. Changes take effect at collector_update().
 */
#pragma once

#include "base/notes.h"
#include "collector/filter.h"
#include "collector/ledger.h"
#include "collector/trace_writer.h"
#include "collector/tracker.h"

typedef ARRAY(const char *) string_list;

/* The arena says if memory was short. */
string_list string_list_copy(struct arena *arena, const string_list *list);

/* An event is recorded, once, if any of a channel's rules takes it. */
struct event_rule {
    string_list patterns; /* none means all */
    string_list exclusions;
    const char *filter; /* or NULL */
    uint8_t most_severe, least_severe;
};

#define BLOCK_FOR_EVER UINT32_MAX

/* All of it may be left zero. */
struct channel_config {
    string_list contexts;
    string_list flows, rules; /* definitions to store in the trace */
    bool writes_ctf2;         /* rather than CTF 1.8 */
    int64_t clock_offset;     /* 0 to measure it now */
    uint32_t blocking_us;     /* how long a program may wait for room */
    uint32_t pool_size;       /* that it wants programs to start with */
    uint64_t flush_ns; /* how often the outlet gets what there is, if more often than usual */
    size_t packet_size;
    enum late_events late_events;
    /*
     * Facts are not replayed at the start, but as a process or the channel ends, in STREAM_FACTS.
     * That is for an outlet that keeps only the latest events.
     */
    bool has_facts_last;
    bool is_stored;    /* programs' chunks are kept, within reason, until the outlet is done */
    bool only_appends; /* its metadata's text never changes but at the end */
    const struct tracker *tracker; /* borrowed; NULL for every process */

    /* For `recover`, if it is stored. */
    const char *stored_in; /* borrowed: the absolute path of a folder that its trace is under */
    bool is_spare;         /* another stored channel has the same events */
};

struct channel_rule {
    struct event_rule given;
    struct filter filter;
    bool is_enabled;
};

struct bound_filter {
    const struct filter *filter;
    uint8_t *places;
};

/* What a channel does with one kind of event. */
struct kind_choice {
    bool selected; /* by some rule's names and levels */
    bool wanted;   /* and it has the fields of that rule's filter */
    bool is_described, owes_replay;
    uint8_t gate;
    uint32_t id;
    uint32_t replay_id; /* 0 until there is a replay */
    uint64_t taken, lost;
    ARRAY(struct bound_filter) filters; /* one must pass; none if a rule takes every event */
    const struct kind *kind;
};

enum channel_state {
    CHANNEL_OFF,
    CHANNEL_ARMED, /* programs write its events, but it does not take them yet */
    CHANNEL_ON,
};

struct channel {
    struct channel_config config; /* without the lists */
    struct selection *counters;
    struct arena arena;
    ARRAY(struct channel_rule *) rules;
    bool has_changed; /* set it after changing a rule's `is_enabled` */
    bool has_filtered;

    enum channel_state state;
    bool holds_writers; /* while its outlet is congested */
    uint64_t last_flush;
    /* If not 0, a pass ends early once channel_bytes() reaches it, for a rotation to fall there. */
    uint64_t pause_at;
    ARRAY(struct kind_choice) choices; /* by the kind's index */
    struct trace_writer writer;
    uint64_t filtered_out, undescribed;
    struct ledger_account account;
};

/* Checks the configuration, and copies what it needs. `counters` is as for context_find(). */
int channel_create(struct channel **out, const struct channel_config *config,
                   struct selection *counters, struct error *error);
void channel_free(struct channel *channel);

/* Checks and copies the rule, which is then the channel's last, and enabled. */
int channel_add_rule(struct channel *channel, const struct event_rule *rule, struct error *error);

/* Gives the outlet, which is borrowed, its first parcel. It must precede the switching on. */
int channel_begin(struct channel *channel, struct outlet *outlet, struct error *error);

/* Notes each pattern and field that fits none of the events met so far, with the nearest name. */
void channel_review(const struct channel *channel, const struct kinds *kinds,
                    const struct notes *notes);
void channel_rule_review(const struct channel_rule *rule, const struct kinds *kinds,
                         const struct notes *notes);

/* All that it has encoded, whether or not its outlet has had it. */
static inline uint64_t channel_bytes(const struct channel *channel)
{
    const struct packer *stream = channel->writer.streams[0];
    return channel->writer.counts.bytes + (stream ? stream->body.length : 0);
}

/* The rest is for the collector. */

bool event_rule_selects(const struct event_rule *rule, const struct kind *kind);
uint8_t channel_rule_gate(const struct channel *channel, const struct channel_rule *rule);

/* Decides about kinds and rules that are new. It must precede records. False if memory is short. */
bool channel_meet(struct channel *channel, const struct kinds *kinds);

void channel_take(struct channel *channel, const struct raw_event *records, size_t count);
void channel_replay(struct channel *channel, const struct raw_event *record);

/* `kind` is NULL for events that their program had no room to describe. False if unwanted. */
bool channel_lose(struct channel *channel, const struct kind *kind, uint64_t count, uint64_t begin,
                  uint64_t end);
