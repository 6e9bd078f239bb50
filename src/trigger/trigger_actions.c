/* Takes each firing through its actions, in order. Different firings do not wait for each other. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "trigger/trigger_state.h"

/* Linux takes no longer string in an environment than 128 KiB. */
enum {
    DETAILS_IN_ENVIRONMENT_MAX = 100 << 10
};

struct line_job {
    struct job job;
    struct firing *firing;
    struct error error;
};

static void write_line(struct job *job)
{
    struct line_job *line = (struct line_job *)job;
    const struct firing *firing = line->firing;
    struct text text = {0};
    firing_json(&text, firing, true);
    text_add_char(&text, '\n');
    line->error.kind = 0;
    if (text.failed)
        error_fill_no_memory(&line->error);
    else
        (void)line_output_write(&firing->trigger->lines[__builtin_ctz(firing->due)],
                                firing_action(firing)->text, &text, &line->error);
    text_free(&text);
}

static void on_line_written(struct job *job)
{
    struct line_job *line = (struct line_job *)job;
    trigger_action_done(line->firing, line->error.kind ? &line->error : NULL);
    free(line);
}

static int begin_line(struct firing *firing, struct error *error)
{
    struct line_job *line = malloc(sizeof(*line));
    if (!line)
        return error_no_memory(error);
    line->job = (struct job){write_line, on_line_written};
    line->firing = firing;
    worker_add(firing->trigger->chores, &line->job);
    return 0;
}

static void add_variable(struct text *out, const char *name, const char *value)
{
    text_format(out, "%s=%s%c", name, value ? value : "", '\0');
}

/* Each is set, if only to nothing, so that none is inherited from another trigger's command. */
static void add_variables(struct text *out, const struct firing *firing)
{
    add_variable(out, "EOSIN_TRIGGER", firing->name);
    add_variable(out, "EOSIN_RULE", firing->rule ? firing->rule->name : NULL);
    add_variable(out, "EOSIN_FLOW", firing->flow ? firing->flow->name : NULL);
    add_variable(out, "EOSIN_CONDITION", firing->condition.data);
    add_variable(out, "EOSIN_REASON", firing->reason.data);
    add_variable(out, "EOSIN_SNAPSHOT", firing->snapshot);
    add_variable(out, "EOSIN_CHUNK", firing->chunk);
    text_format(out, "EOSIN_NUMBER=%" PRIu64 "%c", firing->number, '\0');
    text_format(out, "EOSIN_BEGIN_NS=%" PRId64 "%c", firing->begin, '\0');
    text_format(out, "EOSIN_END_NS=%" PRId64 "%c", firing->end, '\0');
    text_add(out, "EOSIN_VALUE=");
    if (!isnan(firing->value))
        text_format(out, "%.0f", firing->value);
    text_format(out, "%cEOSIN_JSON=", '\0');
    firing_json(out, firing, firing->details.length <= DETAILS_IN_ENVIRONMENT_MAX);
    text_add_char(out, '\0');
}

static void on_command_ended(void *context, const struct error *error);

static int start_command(struct running_command *place, struct firing *firing, struct error *error)
{
    const struct trigger_config *config = &firing->trigger->config;
    struct text variables = {0};
    add_variables(&variables, firing);
    struct shell_request request = {
        .line = firing_action(firing)->text,
        .variables = &variables,
        .directory = config->directory,
        .owner = config->owner,
        .mailbox = config->mailbox,
        .ended = on_command_ended,
        .context = place,
    };
    place->firing = firing;
    int result = variables.failed ? error_no_memory(error)
                                  : shell_command_start(&place->command, &request, error);
    text_free(&variables);
    return result;
}

static void on_command_ended(void *context, const struct error *error)
{
    struct running_command *place = context;
    struct firing *ended = place->firing;
    struct trigger *trigger = ended->trigger;
    place->command = NULL;
    while (!place->command && trigger->waiting.count) {
        struct firing **waiting = trigger->waiting.items, *next = waiting[0];
        struct error failure;
        memmove(waiting, waiting + 1, --trigger->waiting.count * sizeof(struct firing *));
        if (start_command(place, next, &failure) < 0)
            trigger_action_done(next, &failure);
    }
    trigger_action_done(ended, error);
}

static int begin_command(struct firing *firing, struct error *error)
{
    struct trigger *trigger = firing->trigger;
    if (trigger->is_abandoned)
        return error_fail(error, "a command was not run, since the trigger was ending");
    for (size_t i = 0; i < COMMANDS_AT_ONCE; i++)
        if (!trigger->commands[i].command)
            return start_command(&trigger->commands[i], firing, error);
    if (trigger->waiting.count == COMMANDS_WAITING_MAX)
        return error_fail(error,
                          "a command was not run, since %d are running and %d waiting\n"
                          "make it quicker, or fire less often with --cooldown.",
                          COMMANDS_AT_ONCE, COMMANDS_WAITING_MAX);
    return array_push(&trigger->waiting, firing) ? 0 : error_no_memory(error);
}

static int begin_action(struct firing *firing, struct error *error)
{
    const struct trigger_action *action = firing_action(firing);
    const struct trigger_host *host = &firing->trigger->config.host;
    switch (action->kind) {
    case ACTION_SNAPSHOT:
        return snapshot_action_begin(firing, error);
    case ACTION_RUN:
        return begin_command(firing, error);
    case ACTION_PRINT:
        return begin_line(firing, error);
    case ACTION_HOST:
        break;
    }
    host->perform(host->context, action, firing);
    return 0;
}

static void end_action(struct firing *firing, const struct error *error)
{
    struct trigger *trigger = firing->trigger;
    firing->due &= firing->due - 1;
    firing->has_acted = true;
    if (!error)
        return;
    trigger->failure = *error;
    trigger_note(trigger, TROUBLE_FAILURE, ++trigger->counts.failed_actions, "%s", error->message);
}

static bool may_be_skipped(const struct firing *firing)
{
    const struct trigger_config *config = &firing->trigger->config;
    for (size_t i = 0; i < config->action_count; i++)
        if ((firing->due >> i & 1) && config->actions[i].only_once)
            return false;
    return !firing->has_acted;
}

/* An action that fails does not hold the others back. */
static void proceed(struct firing *firing)
{
    struct trigger *trigger = firing->trigger;
    for (struct error error; firing->due; end_action(firing, &error)) {
        int result = begin_action(firing, &error);
        if (result == 0)
            return;
        if (result == ACTION_HAS_NO_ROOM && may_be_skipped(firing)) {
            trigger->turned_away++;
            break;
        }
    }
    *(firing->older ? &firing->older->newer : &trigger->oldest) = firing->newer;
    *(firing->newer ? &firing->newer->older : &trigger->newest) = firing->older;
    admission_release(&trigger->admission, firing);
}

void trigger_action_done(struct firing *firing, const struct error *error)
{
    end_action(firing, error);
    proceed(firing);
}

void trigger_act(struct trigger *trigger, struct firing *firing)
{
    firing->trigger = trigger;
    firing->mark = trigger->marks_judged;
    firing->older = trigger->newest;
    *(trigger->newest ? &trigger->newest->newer : &trigger->oldest) = firing;
    trigger->newest = firing;
    proceed(firing);
}

void trigger_abandon(struct trigger *trigger)
{
    struct error error;
    trigger->is_abandoned = true;
    for (size_t i = 0; i < trigger->config.action_count; i++)
        trigger->lines[i].is_hurried = true;
    for (size_t i = 0; i < COMMANDS_AT_ONCE; i++) {
        struct running_command *place = &trigger->commands[i];
        if (!place->command)
            continue;
        shell_command_abandon(place->command);
        place->command = NULL;
        error_fill(&error, ERROR_FAILED, 0, "this command was left running: %s",
                   firing_action(place->firing)->text);
        trigger_action_done(place->firing, &error);
    }
    for (size_t i = 0; i < trigger->waiting.count; i++)
        proceed(trigger->waiting.items[i]);
    trigger->waiting.count = 0;
}
