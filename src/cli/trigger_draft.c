#include "cli/trigger_draft.h"

#include <stdlib.h>

#include "base/units.h"
#include "cli/levels.h"
#include "control/triggers.h"
#include "query/suggestion.h"

int draft_add_word(struct trigger_draft *draft, word_list *list, const char *word)
{
    return arena_push(&draft->client->arena, list, word) ? 0
                                                         : error_no_memory(&draft->client->error);
}

static int find_word(const char *option, const char *const *words, const char *given,
                     struct error *error)
{
    struct suggestion known = {.nearest.wanted = given};
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], given) == 0)
            return i;
        suggestion_offer(&known, words[i]);
    }
    error_fill(error, ERROR_USAGE, 0, "--%s: there is no such thing as \"%s\"", option, given);
    error_add_suggestion(error, &known, "The choices are");
    return -1;
}

static int begin_condition(struct trigger_draft *draft, const char *given)
{
    struct error *error = &draft->client->error;
    int type = find_word("condition", ctl_condition_words, given, error);
    if (type < 0)
        return strpbrk(given, "<>[ ") ? error_append(error, "\nA rule is given with --when.") : -1;
    if (draft->has_condition)
        return error_usage(error, "--condition is given twice; a trigger has one");
    draft->trigger.condition = (enum eosin_ctl_condition)type;
    draft->has_condition = true;
    draft->section = IN_CONDITION;
    return 0;
}

static int begin_action(struct trigger_draft *draft, const char *given)
{
    struct client *client = draft->client;
    int type = strcmp(given, "snapshot") == 0
                   ? EOSIN_CTL_SNAPSHOT_SESSION
                   : find_word("action", ctl_action_words, given, &client->error);
    if (type < 0)
        return -1;
    draft->action = arena_allocate(&client->arena, sizeof(*draft->action));
    if (!draft->action || !arena_push(&client->arena, &draft->actions, draft->action))
        return error_no_memory(&client->error);
    *draft->action = (struct eosin_ctl_action){sizeof(*draft->action), .type = type};
    draft->section = IN_ACTION;
    return 0;
}

static int read_type(const char *given, struct error *error)
{
    static const char *const types[] = {"user",
                                        "user:tracepoint",
                                        "kernel",
                                        "kernel:tracepoint",
                                        "kernel:syscall",
                                        "kernel:syscall:entry",
                                        "kernel:syscall:exit",
                                        "kernel:syscall:entry+exit",
                                        "syscall",
                                        "syscall:entry",
                                        "syscall:exit",
                                        "syscall:entry+exit",
                                        "kernel:kprobe",
                                        "kprobe",
                                        "kernel:uprobe",
                                        "uprobe",
                                        "jul",
                                        "jul:logging",
                                        "log4j",
                                        "log4j:logging",
                                        "log4j2",
                                        "log4j2:logging",
                                        "python",
                                        "python:logging",
                                        NULL};
    int type = find_word("type", types, given, error);
    if (type <= 1)
        return type < 0 ? -1 : 0;
    return error_fail(error,
                      "--type=%s: this version of Eosin does not watch such events\n"
                      "it watches those of C and C++ programs, with --type=user.",
                      given);
}

static int read_level(struct trigger_draft *draft, const char *given)
{
    struct error *error = &draft->client->error;
    const char *dots = strstr(given, "..");
    if (dots && dots[2])
        return error_usage(error, "--log-level: give LEVEL, LEVEL.. or .., not \"%s\"", given);
    if (dots == given) {
        draft->event.levels = EOSIN_CTL_ANY_LEVEL;
        return 0;
    }
    const char *name =
        dots ? arena_string_bytes(&draft->client->arena, given, (size_t)(dots - given)) : given;
    uint8_t level;
    if (!name)
        return error_no_memory(error);
    if (parse_level(name, &level, error) < 0)
        return -1;
    draft->event.level = level;
    draft->event.levels = dots ? EOSIN_CTL_AT_LEAST : EOSIN_CTL_EXACTLY;
    return 0;
}

static int read_threshold(struct trigger_draft *draft, const char *given)
{
    struct error *error = &draft->client->error;
    draft->has_threshold = true;
    if (!strchr(given, '%'))
        return parse_size(given, &draft->trigger.threshold_size, error) < 0
                   ? error_prefix(error, "--threshold: ")
                   : 0;
    char *end;
    double percent = strtod(given, &end);
    if (end == given || strcmp(end, "%") != 0 || !(percent >= 0 && percent <= 100))
        return error_usage(error, "--threshold: a share is from 0%% to 100%%, not \"%s\"", given);
    draft->trigger.threshold_ratio = percent / 100;
    return 0;
}

static int read_rate(struct eosin_ctl_action *action, const char *given, struct error *error)
{
    bool is_once = strncmp(given, "once-after:", 11) == 0;
    uint64_t count = 0;
    if ((!is_once && strncmp(given, "every:", 6) != 0) ||
        parse_count(strchr(given, ':') + 1, &count, error) < 0 || !count)
        return error_usage(
            error, "--rate-policy: give every:COUNT or once-after:COUNT, above 0, not \"%s\"",
            given);
    action->once_after = is_once ? count : 0;
    action->every = is_once ? 0 : count;
    return 0;
}

static bool is(const struct given_option *option, const char *name)
{
    return strcmp(option->spec->name, name) == 0;
}

static int set_once(const char **setting, const struct given_option *option, struct error *error)
{
    if (*setting)
        return error_usage(error, "--%s is given twice, as \"%s\" and \"%s\"", option->spec->name,
                           *setting, option->value);
    *setting = option->value;
    return 0;
}

/* These three return 1 for an option that is not theirs. */
static int take_event_option(struct trigger_draft *draft, const struct given_option *option)
{
    struct error *error = &draft->client->error;
    if (is(option, "name"))
        return set_once(&draft->event.pattern, option, error);
    if (is(option, "filter"))
        return set_once(&draft->event.filter, option, error);
    if (is(option, "type"))
        return read_type(option->value, error);
    if (is(option, "log-level"))
        return read_level(draft, option->value);
    if (is(option, "exclude-name"))
        return draft_add_word(draft, &draft->exclusions, option->value);
    if (is(option, "capture"))
        return draft_add_word(draft, &draft->captures, option->value);
    return 1;
}

static int take_session_option(struct trigger_draft *draft, const struct given_option *option)
{
    enum eosin_ctl_condition type = draft->trigger.condition;
    bool is_usage = type == EOSIN_CTL_BUFFER_USAGE_HIGH || type == EOSIN_CTL_BUFFER_USAGE_LOW;
    if (is(option, "session"))
        return set_once(&draft->trigger.session, option, &draft->client->error);
    if (is(option, "channel") && is_usage)
        return set_once(&draft->trigger.channel, option, &draft->client->error);
    if (is(option, "threshold") && (is_usage || type == EOSIN_CTL_CONSUMED_SIZE))
        return read_threshold(draft, option->value);
    return 1;
}

static int take_action_option(struct eosin_ctl_action *action, const struct given_option *option,
                              struct error *error)
{
    bool is_snapshot = action->type == EOSIN_CTL_SNAPSHOT_SESSION;
    if (is(option, "rate-policy"))
        return read_rate(action, option->value, error);
    if (is(option, "session") && action->type >= EOSIN_CTL_START_SESSION)
        return set_once(&action->session, option, error);
    if ((is(option, "path") || is(option, "url")) &&
        (is_snapshot || action->type == EOSIN_CTL_PRINT_JSON))
        return set_once(&action->path, option, error);
    if (is(option, "max-size") && is_snapshot)
        return parse_size(option->value, &action->max_size, error) < 0
                   ? error_prefix(error, "--max-size: ")
                   : 0;
    return 1;
}

/* LTTng names snapshots so. But after our own --when, a first --name is surely the trigger's. */
static int take_name(struct trigger_draft *draft, const struct given_option *option)
{
    bool is_of_snapshot = draft->section == IN_ACTION &&
                          draft->action->type == EOSIN_CTL_SNAPSHOT_SESSION &&
                          (draft->has_condition || draft->trigger.name);
    return set_once(is_of_snapshot ? &draft->action->name : &draft->trigger.name, option,
                    &draft->client->error);
}

static bool is_among(const struct given_option *option, const struct option_spec *table)
{
    while (table->name && table != option->spec)
        table++;
    return table->name != NULL;
}

static int take_option(struct trigger_draft *draft, const struct given_option *option)
{
    struct error *error = &draft->client->error;
    if (is(option, "condition"))
        return begin_condition(draft, option->value);
    if (is(option, "action"))
        return begin_action(draft, option->value);

    int result = 1;
    if (draft->section == IN_ACTION)
        result = take_action_option(draft->action, option, error);
    else if (draft->section == IN_CONDITION && draft->trigger.condition == EOSIN_CTL_EVENT_MATCHES)
        result = take_event_option(draft, option);
    else if (draft->section == IN_CONDITION && draft->trigger.condition != EOSIN_CTL_RULE_BROKEN)
        result = take_session_option(draft, option);
    if (result <= 0)
        return result;
    if (is(option, "name"))
        return take_name(draft, option);
    if (is_among(option, trigger_condition_options) || is_among(option, trigger_action_options))
        return error_usage(error,
                           "--%s does not belong here: it must follow the --%s that it is for\n"
                           "\"eosin add-trigger --help\" has examples.",
                           option->spec->name,
                           is(option, "session")                      ? "condition or --action"
                           : is_among(option, trigger_action_options) ? "action"
                                                                      : "condition");
    return 0;
}

static int take_operand(struct trigger_draft *draft, const char *operand)
{
    struct eosin_ctl_action *action = draft->section == IN_ACTION ? draft->action : NULL;
    const char **setting = NULL;
    if (draft->section == IN_CONDITION && draft->trigger.condition >= EOSIN_CTL_CONSUMED_SIZE)
        setting = &draft->trigger.session;
    else if (action && action->type >= EOSIN_CTL_START_SESSION)
        setting = &action->session;
    else if (action && action->type != EOSIN_CTL_NOTIFY)
        setting = action->type == EOSIN_CTL_RUN ? &action->command : &action->path;
    if (!setting || *setting)
        return error_usage(&draft->client->error,
                           "\"%s\" belongs to no option\nput a rule or a command in quotes, and "
                           "name the trigger with --name.",
                           operand);
    *setting = operand;
    return 0;
}

int draft_take_words(struct trigger_draft *draft)
{
    const struct arguments *arguments = draft->client->arguments;
    size_t operand = 0;
    /* First, so that a kernel rule is refused as that, wherever its --type is. */
    if (option_given(arguments, "type") &&
        read_type(option_value(arguments, "type"), &draft->client->error) < 0)
        return -1;
    if (option_given(arguments, "location") || option_given(arguments, "event-name"))
        return error_usage(&draft->client->error,
                           "--location and --event-name are for the kernel's probes; give --name");
    for (size_t i = 0; i <= arguments->options.count; i++) {
        bool is_last = i == arguments->options.count;
        while (operand <
               (is_last ? arguments->operand_count : arguments->options.items[i].operands))
            if (take_operand(draft, arguments->operands[operand++]) < 0)
                return -1;
        if (!is_last && take_option(draft, &arguments->options.items[i]) < 0)
            return -1;
    }
    return 0;
}
