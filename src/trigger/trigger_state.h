/* What the files that carry out a trigger share. Nothing outside src/trigger includes it. */
#pragma once

#include "trigger/admission.h"
#include "trigger/json_line.h"
#include "trigger/shell_command.h"
#include "trigger/snapshot_space.h"
#include "trigger/watcher.h"

enum {
    COMMANDS_AT_ONCE = 4,
    COMMANDS_WAITING_MAX = 256
};

/* Each is noted at once, and then only now and again. */
enum trouble {
    TROUBLE_FAILURE,
    TROUBLE_UNCHECKED,
    TROUBLE_FORGOTTEN,
    TROUBLE_SKIPPED,
    TROUBLE_SHORT,
    TROUBLE_REMOVED,
    TROUBLE_STOPPED,
    TROUBLE_COUNT
};

struct running_command {
    struct shell_command *command; /* NULL if the place is free */
    struct firing *firing;
};

struct trigger {
    struct trigger_config config;
    struct admission admission;
    struct watcher *watcher;      /* or NULL */
    struct trigger_counts counts; /* those about actions */
    int64_t cool_at;              /* when the cool-down ends, without a watcher */
    struct error failure;         /* of kind 0 if there has been none */
    struct {
        uint64_t time, count;
    } noted[TROUBLE_COUNT];

    struct firing *oldest, *newest; /* whose actions are not all done */
    struct job mark_job;
    uint64_t marks_asked, marks_sent, marks_judged; /* the job is away while the last two differ */
    bool is_finished, is_abandoned;

    struct worker *chores; /* for lines and the snapshots' space; NULL if it needs neither */
    struct line_output lines[TRIGGER_ACTIONS_MAX];
    struct snapshot_space space;
    size_t snapshots_waiting;
    uint64_t turned_away; /* firings that were admitted, and then skipped for want of room */
    struct running_command commands[COMMANDS_AT_ONCE];
    ARRAY(struct firing *) waiting; /* for a place among those, oldest first */
};

/* Passes a note on unless this trouble, which has now come `count` times, was noted lately. */
void trigger_note(struct trigger *trigger, enum trouble trouble, uint64_t count, const char *format,
                  ...) PRINTF_LIKE(4);

/* Takes a sealed firing over, and begins its actions. */
void trigger_act(struct trigger *trigger, struct firing *firing);

static inline const struct trigger_action *firing_action(const struct firing *firing)
{
    return &firing->trigger->config.actions[__builtin_ctz(firing->due)];
}

enum {
    ACTION_HAS_NO_ROOM = -2 /* a failure that comes only of firing too often */
};

/* Unless it fails, trigger_action_done() follows. */
int snapshot_action_begin(struct firing *firing, struct error *error);
