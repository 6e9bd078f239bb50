/* A trigger's life, its counts and its notes. */
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/json.h"
#include "buffer/stamps.h"
#include "trigger/trigger_state.h"

#define NOTE_PERIOD_NS (10 * NS_PER_S)

#define NAMED(member) #member, offsetof(struct trigger_counts, member)

const struct count_name trigger_count_names[] = {
    {NAMED(checked)},
    {NAMED(violations)},
    {NAMED(fired)},
    {NAMED(suppressed)},
    {NAMED(skipped)},
    {NAMED(snapshots)},
    {NAMED(short_snapshots)},
    {NAMED(removed_snapshots)},
    {NAMED(failed_actions)},
    {NAMED(unchecked)},
    {NAMED(gaps)},
    {NAMED(forgotten)},
    {0},
};

void trigger_note(struct trigger *trigger, enum trouble trouble, uint64_t count, const char *format,
                  ...)
{
    if (count == trigger->noted[trouble].count)
        return;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (trigger->noted[trouble].count && now - trigger->noted[trouble].time < NOTE_PERIOD_NS)
        return;
    trigger->noted[trouble].time = now;
    trigger->noted[trouble].count = count;

    char message[sizeof(trigger->failure.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    const char *name = trigger->config.name;
    note(trigger->config.notes, "trigger%s%s: %s", name ? " " : "", name ? name : "", message);
}

static void note_counts(struct trigger *trigger)
{
    const struct trigger_counts counts = trigger_counts(trigger),
                                *earlier = &trigger->config.earlier;
    const char *stopped = trigger->watcher ? watcher_failure(trigger->watcher) : NULL;
    if (stopped)
        trigger_note(trigger, TROUBLE_STOPPED, 1, "it has stopped checking: %s", stopped);
    if (counts.unchecked > earlier->unchecked || counts.gaps > earlier->gaps)
        trigger_note(trigger, TROUBLE_UNCHECKED, counts.unchecked + counts.gaps,
                     "events were lost before they were checked (%s%s so far), so violations may "
                     "be missed",
                     format_count(counts.unchecked).string, counts.gaps ? " or more" : "");
    if (counts.forgotten > earlier->forgotten)
        trigger_note(trigger, TROUBLE_FORGOTTEN, counts.forgotten,
                     "too many flows are open to follow them all (%s forgotten so far), so "
                     "violations may be missed; \"within\" in the flow lets old ones go",
                     format_count(counts.forgotten).string);
    if (counts.skipped > earlier->skipped)
        trigger_note(trigger, TROUBLE_SKIPPED, counts.skipped,
                     "its condition holds more often than its actions can be done (%s skipped so "
                     "far); --cooldown limits that",
                     format_count(counts.skipped).string);
}

static void on_fired(struct job *job)
{
    struct firing *firing = (struct firing *)job;
    trigger_act(firing->trigger, firing);
}

void trigger_fire(struct trigger *trigger, struct firing *firing)
{
    int64_t now = (int64_t)clock_ns(CLOCK_MONOTONIC);
    bool is_suppressed = now < trigger->cool_at;
    uint32_t due = is_suppressed ? 0 : admission_ask(&trigger->admission, now);
    trigger->counts.suppressed += is_suppressed;
    if (!is_suppressed)
        trigger->cool_at = time_between(-trigger->config.cooldown, now);
    if (!due)
        firing_free(firing);
    else if (admission_seal(&trigger->admission, firing, due))
        trigger_act(trigger, firing);
    note_counts(trigger);
}

static void send_marks(struct trigger *trigger)
{
    if (trigger->marks_sent != trigger->marks_judged || trigger->marks_sent == trigger->marks_asked)
        return;
    trigger->marks_sent = trigger->marks_asked;
    if (trigger->watcher)
        watcher_follow(trigger->watcher, &trigger->mark_job);
    else
        trigger->marks_judged = trigger->marks_sent;
}

static void on_marks_judged(struct job *job)
{
    struct trigger *trigger = (struct trigger *)((char *)job - offsetof(struct trigger, mark_job));
    trigger->marks_judged = trigger->marks_sent;
    note_counts(trigger);
    send_marks(trigger);
}

uint64_t trigger_mark(struct trigger *trigger)
{
    trigger->marks_asked++;
    send_marks(trigger);
    return trigger->marks_asked;
}

static uint32_t actions_of_kind(const struct trigger *trigger, enum action_kind kind)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < trigger->config.action_count; i++)
        bits |= (uint32_t)(trigger->config.actions[i].kind == kind) << i;
    return bits;
}

bool trigger_has_passed(const struct trigger *trigger, uint64_t mark)
{
    uint32_t commands = actions_of_kind(trigger, ACTION_RUN);
    for (const struct firing *firing = trigger->oldest; firing && firing->mark < mark;
         firing = firing->newer)
        if (firing->due & ~commands)
            return false;
    return trigger->marks_judged >= mark;
}

static void destroy(struct trigger *trigger)
{
    watcher_free(trigger->watcher);
    worker_end(trigger->chores);
    snapshot_space_free(&trigger->space);
    free(trigger->waiting.items);
    free(trigger);
}

static int prepare(struct trigger *trigger, struct error *error)
{
    const struct trigger_config *config = &trigger->config;
    if (config->action_count > TRIGGER_ACTIONS_MAX)
        return error_usage(error, "a trigger has at most %d actions", TRIGGER_ACTIONS_MAX);
    if (config->rules && !config->rules->rules.count)
        return error_usage(error, "the trigger has no rule; give one, as in 'order > 500us'");
    if (config->worst_so_far && !config->rules)
        return error_usage(error, "--worst-so-far is for a rule, whose violations have a size\n"
                                  "leave it out, or limit the firings with --cooldown.");
    trigger->space = (struct snapshot_space){.limit = config->snapshot_space, .id = config->id};
    if (!config->id && getrandom(&trigger->space.id, sizeof(config->id), GRND_NONBLOCK) < 0)
        trigger->space.id = clock_ns(CLOCK_REALTIME);

    if ((config->snapshot_space || actions_of_kind(trigger, ACTION_PRINT)) &&
        worker_start(&trigger->chores, config->mailbox, config->owner, error) < 0)
        return -1;
    if (!config->rules && !config->matches)
        return 0;
    return watcher_create(&trigger->watcher, &trigger->admission,
                          (struct watcher_listener){on_fired, note_counts, trigger}, error);
}

int trigger_create(struct trigger **out, const struct trigger_config *config, struct error *error)
{
    struct trigger *trigger = calloc(1, sizeof(*trigger));
    if (!trigger)
        return error_no_memory(error);
    trigger->config = *config;
    trigger->admission.config = &trigger->config;
    trigger->admission.fired = config->earlier.fired;
    trigger->admission.skipped = config->earlier.skipped;
    trigger->counts = config->earlier;
    trigger->mark_job.finish = on_marks_judged;
    if (prepare(trigger, error) < 0) {
        destroy(trigger);
        return -1;
    }
    *out = trigger;
    return 0;
}

struct channel *trigger_channel(const struct trigger *trigger)
{
    return trigger->watcher ? watcher_channel(trigger->watcher) : NULL;
}

void trigger_review(const struct trigger *trigger, const struct notes *notes)
{
    if (trigger->watcher)
        watcher_review(trigger->watcher, notes);
}

void trigger_finish(struct trigger *trigger)
{
    if (trigger->is_finished)
        return;
    trigger->is_finished = true;
    if (trigger->watcher)
        watcher_finish(trigger->watcher);
    trigger_mark(trigger);

    struct flight *settled = NULL;
    for (struct firing *firing = trigger->oldest; firing; firing = firing->newer)
        if (firing->flight && firing->flight != settled)
            flight_settle_for(settled = firing->flight, trigger);
}

bool trigger_is_busy(const struct trigger *trigger)
{
    return trigger->oldest || trigger->marks_judged != trigger->marks_asked;
}

struct trigger_counts trigger_counts(const struct trigger *trigger)
{
    struct trigger_counts counts = trigger->counts;
    if (trigger->watcher) {
        watcher_count(trigger->watcher, &counts);
    } else {
        counts.fired = trigger->admission.fired;
        counts.skipped = trigger->admission.skipped;
    }
    /* A firing may arrive before the watcher has published its count. */
    counts.fired -= trigger->turned_away < counts.fired ? trigger->turned_away : counts.fired;
    counts.skipped += trigger->turned_away;
    counts.violations = counts.fired + counts.suppressed + counts.skipped;
    return counts;
}

const char *trigger_failure(const struct trigger *trigger)
{
    if (trigger->watcher && watcher_failure(trigger->watcher))
        return watcher_failure(trigger->watcher);
    return trigger->failure.kind ? trigger->failure.message : NULL;
}

uint64_t trigger_judged(const struct trigger *trigger)
{
    return trigger->watcher ? watcher_judged(trigger->watcher) : UINT64_MAX;
}

uint64_t trigger_id(const struct trigger *trigger)
{
    return trigger->space.id;
}

void trigger_counts_json(struct json *json, const struct trigger_counts *counts)
{
    for (const struct count_name *count = trigger_count_names; count->name; count++)
        json_unsigned(json, count->name, trigger_count(counts, count));
}

void trigger_free(struct trigger *trigger)
{
    if (!trigger)
        return;
    trigger_finish(trigger);
    trigger_abandon(trigger);
    while (trigger_is_busy(trigger))
        mailbox_await(trigger->config.mailbox);
    destroy(trigger);
}
