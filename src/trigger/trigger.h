/*
 * A trigger: a condition that is checked as the events come, and actions that follow each time it
 * holds. It watches through a channel and a thread of its own, so it needs no recording. Only the
 * collector's thread calls these, and it must deliver the mailbox whenever that is readable.
 *
 *     trigger_create(&trigger, &config, &error);
 *     ...switch trigger_channel(trigger) on, collect, and at last collector_stop()...
 *     trigger_finish(trigger);
 *     while (trigger_is_busy(trigger))
 *         mailbox_await(mailbox);
 *     counts = trigger_counts(trigger);
 *     trigger_free(trigger);
 */
#pragma once

#include "analysis/rule/rule_set.h"
#include "base/units.h"
#include "snapshot/flight.h"
#include "trigger/firing.h"

#define TRIGGER_BEFORE_DEFAULT (100 * NS_PER_MS)
#define TRIGGER_AFTER_DEFAULT (10 * NS_PER_MS)
#define TRIGGER_BEFORE_ALL INT64_MAX /* all that the memory holds */

enum {
    TRIGGER_ACTIONS_MAX = 32
};

struct snapshot_target {
    struct flight *flight;
    const char *folder;       /* in which each snapshot gets a folder of its own */
    uint64_t max_size;        /* of one; 0 for no limit */
    string_list flows, rules; /* that the flight's channels store already */
    const char *name;         /* that the folders begin with; NULL for the trigger's */
    /* NULL, or what to call in place of flight_request(). */
    int (*request)(void *context, const struct snapshot_request *request, struct error *error);
    void *context;
};

enum action_kind {
    ACTION_SNAPSHOT,
    ACTION_RUN,   /* `text` is a shell command; the next action waits for its end */
    ACTION_PRINT, /* a JSON line; `text` is a file to add it to, or NULL for standard output */
    ACTION_HOST,  /* see trigger_host.perform */
};

struct trigger_action {
    enum action_kind kind;
    const char *text;
    uint64_t every; /* it is done at every so many firings; 0 means 1 */
    bool only_once; /* at the first of those */
    const void *context;
};

/* What the trigger's owner does for it, on the collector's thread. Each function may be NULL. */
struct trigger_host {
    /* Finds the target anew for each snapshot. Without it, the config's `target` is used. */
    int (*aim)(void *context, const struct trigger_action *action, struct snapshot_target *target,
               struct error *error);
    /* Hears of each snapshot that has been written. */
    void (*took_snapshot)(void *context, const struct firing *firing,
                          const struct snapshot_result *result);
    /* Begins an action, and calls trigger_action_done() then or later. */
    void (*perform)(void *context, const struct trigger_action *action, struct firing *firing);
    void *context;
};

struct trigger_counts {
    uint64_t checked;    /* events */
    uint64_t violations; /* or matches: the sum of the next three */
    uint64_t fired;
    uint64_t suppressed; /* by the cool-down, or for not being the worst */
    uint64_t skipped;    /* they came faster than the actions could be done */

    uint64_t snapshots;
    uint64_t short_snapshots;   /* of those, the ones that lack a part of their span */
    uint64_t removed_snapshots; /* to keep within `snapshot_space` */
    uint64_t failed_actions;

    /* What it could not check. */
    uint64_t unchecked; /* events that a program dropped, or that the watcher was too slow for */
    uint64_t gaps;      /* losses of unknown size */
    uint64_t forgotten; /* flows that there was no room to follow */
};

struct count_name {
    const char *name; /* as in the struct, and in JSON; NULL ends the list */
    size_t offset;
};

extern const struct count_name trigger_count_names[];

static inline uint64_t trigger_count(const struct trigger_counts *counts,
                                     const struct count_name *count)
{
    return *(const uint64_t *)((const char *)counts + count->offset);
}

/* All that it points to is borrowed, until the trigger is freed. */
struct trigger_config {
    const char *name;  /* NULL to go by the name of the rule that is broken */
    bool goes_by_rule; /* its firings and snapshots do, even though it has a name */
    struct collector *collector;
    struct mailbox *mailbox;
    const struct notes *notes; /* only called on the collector's thread */
    const struct owner *owner; /* of its files and commands; NULL for the process's user */

    /* The condition. With neither of the first two, only trigger_fire() fires it. */
    const struct rule_set *rules;     /* resolved; see trigger_add_condition() */
    const struct event_rule *matches; /* each event that this takes */
    string_list captures;             /* fields to give with such an event */
    const struct tracker *tracker;    /* or NULL */
    bool is_blocking;                 /* programs wait, rather than have events go unchecked */
    size_t backlog; /* bytes of events that may wait to be checked, if more than usual */
    /*
     * NULL, or a channel that records the same run. Its clock is then used, and as for `eosin
     * check` on its trace, windows count from its first event and the watch ends at its last.
     */
    const struct channel *recording;
    int64_t clock_offset; /* without one: as a channel's */

    /* These two hold for each rule by itself. */
    int64_t cooldown;  /* in trace time, from the end of the violation that last fired */
    bool worst_so_far; /* refused for rules whose violations have no size */

    const struct trigger_action *actions;
    size_t action_count;
    struct trigger_host host;
    const char *directory; /* in which commands run; NULL for the process's own */

    struct snapshot_target target;
    int64_t before, after;   /* there is no default here: 0 is none */
    uint64_t snapshot_space; /* beyond which its oldest snapshots are removed; 0 for no limit */

    /* For one that goes on from an earlier life: its trigger_id(), and its counts. Else zero. */
    uint64_t id;
    struct trigger_counts earlier;
};

struct trigger;
struct json; /* whose header cannot be included beside json-c's */

/*
 * Adds a rule to a set from what a user typed: `NAME: CONDITION`, or a bare condition, which is
 * then named `name`, with a number if the set has such a rule already. Add the flows first.
 */
int trigger_add_condition(struct rule_set *set, const char *condition, const char *name,
                          struct error *error);

/*
 * Adds to `list` the contexts that the rules name and that a trace does not have anyway. A snapshot
 * needs them too if its flow is to be found in it. The list is the arena's. False without memory.
 */
bool trigger_add_contexts(const struct rule_set *set, struct arena *arena, string_list *list);

/* Fails for a ready-made flow: it follows the kernel's events, which Eosin does not record. */
int trigger_refuse_kernel_flow(const struct flow_definition *flow, struct error *error);
int trigger_refuse_kernel_flows(const struct rule_set *set, struct error *error);

int trigger_create(struct trigger **out, const struct trigger_config *config, struct error *error);

/* It is off until the caller switches it on. NULL if the condition is not about events. */
struct channel *trigger_channel(const struct trigger *trigger);

/* Notes the names in the condition that fit no event or field met so far, with the nearest name. */
void trigger_review(const struct trigger *trigger, const struct notes *notes);

/* For another kind of condition. It takes the firing over; NULL is counted as skipped. */
void trigger_fire(struct trigger *trigger, struct firing *firing);

/* Ends an ACTION_HOST. `error` is NULL after a success. */
void trigger_action_done(struct firing *firing, const struct error *error);

/*
 * Call it after collector_sync(). trigger_has_passed() becomes true of the result once the events
 * so far have been judged and acted on, but for commands that no other kind of action follows.
 */
uint64_t trigger_mark(struct trigger *trigger);
bool trigger_has_passed(const struct trigger *trigger, uint64_t mark);

/* CLOCK_MONOTONIC. The firings of events up to then are in the mailbox, if not yet delivered. */
uint64_t trigger_judged(const struct trigger *trigger);

/*
 * Switches its channel off if need be, and has the last verdicts given. From now on no snapshot
 * waits for the end of its span.
 */
void trigger_finish(struct trigger *trigger);

/* After that: whether verdicts or actions are still to come. The mailbox tells of each change. */
bool trigger_is_busy(const struct trigger *trigger);

/* Leaves running commands to themselves, and starts no more. That counts as their failing. */
void trigger_abandon(struct trigger *trigger);

struct trigger_counts trigger_counts(const struct trigger *trigger);

/* By which it knows its own snapshots. */
uint64_t trigger_id(const struct trigger *trigger);

/* Why the latest action failed, or the watching; NULL if nothing has. */
const char *trigger_failure(const struct trigger *trigger);

/* Adds the counts as members, under their own names. */
void trigger_counts_json(struct json *json, const struct trigger_counts *counts);

/*
 * Call it before freeing the collector or a flight; it may be NULL. If the trigger is not finished
 * or is busy, it finishes and abandons it, and delivers the mailbox until it is not.
 */
void trigger_free(struct trigger *trigger);
