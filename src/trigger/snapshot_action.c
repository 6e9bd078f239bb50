/* Asks a flight recorder for the span around a firing, and says in the snapshot why. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ctf/eosin_env.h"
#include "trigger/trigger_state.h"

enum {
    NAME_PART_MAX = 64,
    WAITING_MAX = 512, /* half of what a flight takes, so that a storm leaves room for others */
    FOLDERS_SIZE = 32 << 10 /* what a snapshot takes on disk beyond its files' sizes */
};

struct env {
    struct arena arena;
    ARRAY(struct schema_env) entries;
};

static struct value string_value(const char *string)
{
    return (struct value){VALUE_STRING, .string = {string, strlen(string)}};
}

static struct value time_value(int64_t time)
{
    return (struct value){VALUE_SIGNED, .signed_integer = time};
}

static void put(struct env *env, const char *name, struct value value)
{
    (void)arena_push(&env->arena, &env->entries, (struct schema_env){name, value});
}

static void put_numbered(struct env *env, const char *prefix, size_t index, struct value value)
{
    char name[64];
    snprintf(name, sizeof(name), "%s%zu", prefix, index);
    put(env, arena_string(&env->arena, name), value);
}

static bool flow_is_named(const char *source, const char *name)
{
    struct flow_definition *flow;
    struct error error;
    if (flow_definition_parse(&flow, source, &error) < 0)
        return false;
    bool is_named = strcmp(flow->name, name) == 0;
    flow_definition_free(flow);
    return is_named;
}

static bool rule_is_named(const char *source, const char *name)
{
    source += strspn(source, " \t\"");
    size_t length = strlen(name);
    return strncmp(source, name, length) == 0 &&
           source[length + strspn(source + length, " \t\"")] == ':';
}

/* The trigger's comes first. It takes the place of a stored one of its name. */
static void put_definitions(struct env *env, const char *prefix, const char *source,
                            const char *name, const string_list *stored,
                            bool (*is_named)(const char *source, const char *name))
{
    size_t count = 0;
    put_numbered(env, prefix, count++, string_value(source));
    for (size_t i = 0; i < stored->count; i++)
        if (strcmp(stored->items[i], source) != 0 && !is_named(stored->items[i], name))
            put_numbered(env, prefix, count++, string_value(stored->items[i]));
}

static void explain(struct env *env, const struct firing *firing,
                    const struct snapshot_target *target, const struct snapshot_request *request)
{
    put(env, ENV_TRIGGER_NAME, string_value(firing->name));
    put(env, ENV_TRIGGER_CONDITION, string_value(firing->condition.data));
    put(env, ENV_TRIGGER_REASON, string_value(firing->reason.data));
    put(env, ENV_TRIGGER_SPAN_BEGIN, time_value((int64_t)request->begin));
    put(env, ENV_TRIGGER_SPAN_END, time_value((int64_t)request->end));
    put(env, ENV_TRIGGER_BEGIN, time_value(time_between(firing->clock_offset, firing->begin)));
    put(env, ENV_TRIGGER_END, time_value(time_between(firing->clock_offset, firing->end)));
    for (size_t i = 0; i < firing->events.count; i++) {
        const struct firing_event *event = &firing->events.items[i];
        put_numbered(env, ENV_TRIGGER_EVENT_NAME_PREFIX, i, string_value(event->name));
        put_numbered(env, ENV_TRIGGER_EVENT_TIME_PREFIX, i, time_value((int64_t)event->time));
        put_numbered(env, ENV_TRIGGER_EVENT_VTID_PREFIX, i, time_value(event->vtid));
    }
    if (firing->rule) {
        put(env, ENV_TRIGGER_RULE, string_value(firing->rule->name));
        put_definitions(env, ENV_RULE_PREFIX, firing->rule->source, firing->rule->name,
                        &target->rules, rule_is_named);
    }
    if (firing->flow) {
        put(env, ENV_TRIGGER_FLOW, string_value(firing->flow->name));
        put_definitions(env, ENV_FLOW_PREFIX, firing->flow->source, firing->flow->name,
                        &target->flows, flow_is_named);
    }
}

/* With `at` a violation's times may be anything, so its events count too, and the future not. */
static void choose_span(struct snapshot_request *request, const struct firing *firing)
{
    const struct trigger_config *config = &firing->trigger->config;
    int64_t begin = time_between(firing->clock_offset, firing->begin);
    int64_t end = time_between(firing->clock_offset, firing->end);
    int64_t drained = (int64_t)config->collector->drained;
    if (firing->events.count && end > drained)
        end = drained;
    for (size_t i = 0; i < firing->events.count; i++) {
        int64_t time = (int64_t)firing->events.items[i].time;
        begin = time < begin ? time : begin;
        end = time > end ? time : end;
    }
    request->core_begin = begin > 0 ? (uint64_t)begin : 0;
    request->core_end = end > 0 ? (uint64_t)end : 0;
    request->begin = begin > config->before ? (uint64_t)(begin - config->before) : 0;
    request->end = (uint64_t)time_between(-config->after, end);
    if (firing->trigger->is_finished && request->end > (uint64_t)drained)
        request->end = (uint64_t)drained;
}

static void add_name_part(struct text *out, const char *part)
{
    for (size_t i = 0; part[i] && i < NAME_PART_MAX; i++) {
        bool is_plain = isalnum((unsigned char)part[i]) || (i && strchr("-.", part[i]));
        if (part[i] != ' ')
            text_add_char(out, is_plain ? part[i] : '_');
    }
}

/* As in slow-20240131-121524.476857-2.84ms, so that a listing is in order and tells the worst. */
static void add_folder_name(struct text *out, const char *name, const struct firing *firing)
{
    const struct rule_definition *rule = firing->rule;
    const struct rule_set *rules = firing->trigger->config.rules;
    add_name_part(out, name);
    if (rule && rules->rules.count > 1 && strcmp(rule->name, name) != 0) {
        text_add_char(out, '-');
        add_name_part(out, rule->name);
    }
    char date[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){firing->begin / NS_PER_S}, &local))
        strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &local);
    text_format(out, "-%s.%06d", date, abs((int)(firing->begin % NS_PER_S / NS_PER_US)));
    if (rule &&
        (rule->kind == RULE_FLOW || (rule->kind == RULE_FIGURE && rule->figure != RULE_COUNT))) {
        text_add_char(out, '-');
        add_name_part(out, format_duration(firing->value).string);
    }
}

struct space_job {
    struct job job;
    struct firing *firing;
    uint64_t removed;
    struct error error; /* of kind 0 after a success */
};

static void make_space(struct job *base)
{
    struct space_job *job = (struct space_job *)base;
    (void)snapshot_space_add(&job->firing->trigger->space, job->firing->snapshot, &job->removed,
                             &job->error);
}

static void on_space_made(struct job *base)
{
    struct space_job *job = (struct space_job *)base;
    struct trigger *trigger = job->firing->trigger;
    trigger->counts.removed_snapshots += job->removed;
    trigger_note(trigger, TROUBLE_REMOVED, trigger->counts.removed_snapshots,
                 "its oldest snapshots are being removed, to keep within %s (%s so far)",
                 format_size(trigger->config.snapshot_space).string,
                 format_count(trigger->counts.removed_snapshots).string);
    trigger_action_done(job->firing, job->error.kind ? &job->error : NULL);
    free(job);
}

static void count_snapshot(struct firing *firing, const struct snapshot_result *result)
{
    struct trigger *trigger = firing->trigger;
    const struct trigger_host *host = &trigger->config.host;
    trigger->counts.snapshots++;
    if (result->is_short && trigger->config.before != TRIGGER_BEFORE_ALL)
        trigger_note(trigger, TROUBLE_SHORT, ++trigger->counts.short_snapshots,
                     "snapshot %s lacks a part of its span, which had been overwritten or did "
                     "not fit\nkeep more in memory, or shorten --before and --after.",
                     result->path);
    if (host->took_snapshot)
        host->took_snapshot(host->context, firing, result);
}

static void on_written(void *context, const struct snapshot_result *result)
{
    struct firing *firing = context;
    struct trigger *trigger = firing->trigger;
    firing->flight = NULL;
    trigger->snapshots_waiting--;
    if (result->error) {
        trigger_action_done(firing, result->error);
        return;
    }
    free(firing->snapshot);
    firing->snapshot = strdup(result->path);
    firing_take_snapshot_figures(firing, result);
    count_snapshot(firing, result);

    struct space_job *job = trigger->config.snapshot_space ? calloc(1, sizeof(*job)) : NULL;
    if (!firing->snapshot || (trigger->config.snapshot_space && !job)) {
        struct error error;
        error_fill_no_memory(&error);
        free(job);
        trigger_action_done(firing, &error);
    } else if (job) {
        job->job = (struct job){make_space, on_space_made};
        job->firing = firing;
        worker_add(trigger->chores, &job->job);
    } else {
        trigger_action_done(firing, NULL);
    }
}

static uint64_t largest_size(uint64_t of_target, uint64_t space)
{
    uint64_t share = space - (space / 4 < FOLDERS_SIZE ? space / 4 : FOLDERS_SIZE);
    return share && (!of_target || share < of_target) ? share : of_target;
}

int snapshot_action_begin(struct firing *firing, struct error *error)
{
    const struct trigger_config *config = &firing->trigger->config;
    struct snapshot_target target = config->target;
    if (firing->trigger->snapshots_waiting == WAITING_MAX) {
        error_fill(error, ERROR_FAILED, 0,
                   "a snapshot was not taken, since %d are still waiting to be written\n"
                   "fire less often, with --cooldown or --worst-so-far.",
                   WAITING_MAX);
        return ACTION_HAS_NO_ROOM;
    }
    if (config->host.aim &&
        config->host.aim(config->host.context, firing_action(firing), &target, error) < 0)
        return -1;
    if (flight_check_room(target.flight, error) < 0)
        return ACTION_HAS_NO_ROOM;

    struct text path = {0};
    struct env env = {0};
    text_format(&path, "%s/", target.folder);
    add_folder_name(&path, target.name ? target.name : firing->name, firing);
    struct snapshot_request request = {
        .path = text_string(&path),
        .max_size = largest_size(target.max_size, config->snapshot_space),
        .done = on_written,
        .context = firing,
        .asker = firing->trigger,
    };
    choose_span(&request, firing);
    explain(&env, firing, &target, &request);
    request.env = env.entries.items;
    request.env_count = env.entries.count;

    int result = path.failed || env.arena.failed ? error_no_memory(error)
                 : target.request                ? target.request(target.context, &request, error)
                                                 : flight_request(target.flight, &request, error);
    text_free(&path);
    arena_free(&env.arena);
    if (result < 0)
        return -1;
    firing->flight = target.flight;
    firing->trigger->snapshots_waiting++;
    return 0;
}
