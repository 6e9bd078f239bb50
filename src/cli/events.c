/* `enable-event` and `disable-event`. */
#include "cli/levels.h"
#include "cli/lttng_options.h"

static int read_event_domain(struct client *client, enum eosin_ctl_domain *domain)
{
    static const char *const kernel_only[] = {"syscall", "probe", "function", "userspace-probe"};
    if (limit_operands(client, 1) < 0 || read_domain(client, domain) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(kernel_only); i++)
        if (option_given(client->arguments, kernel_only[i]))
            return error_usage(&client->error, "--%s is for kernel events, not for -u",
                               kernel_only[i]);
    return 0;
}

/* Of several, the last counts, as in LTTng. */
static int read_level(struct client *client, struct eosin_ctl_event *event)
{
    for (size_t i = 0; i < client->arguments->options.count; i++) {
        const struct given_option *option = &client->arguments->options.items[i];
        bool is_only = strcmp(option->spec->name, "loglevel-only") == 0;
        uint8_t level;
        if (!is_only && strcmp(option->spec->name, "loglevel") != 0)
            continue;
        if (parse_level(option->value, &level, &client->error) < 0)
            return -1;
        if (event->levels != EOSIN_CTL_ANY_LEVEL)
            client_note("a level is given twice, and the last one counts");
        event->levels = is_only ? EOSIN_CTL_EXACTLY : EOSIN_CTL_AT_LEAST;
        event->level = level;
    }
    return 0;
}

static const char *last_value(const struct client *client, const char *name)
{
    const char *last = option_value(client->arguments, name);
    if (last != option_next(client->arguments, name, &(size_t){0}))
        client_note("--filter or --exclude is given twice, and the last one counts");
    return last;
}

static int read_patterns(struct client *client, const char *all_option, const char ***patterns)
{
    const char *given = client->arguments->operands[0];
    bool all = option_given(client->arguments, all_option);
    if (all && given)
        client_note("--all overrides the events' names");
    return split_list(client, all ? "*" : given, "an event's name, or -a,", patterns);
}

static int enable_event(struct client *client)
{
    struct eosin_ctl_event event = {
        .size = sizeof(event),
        .channel = option_value(client->arguments, "channel"),
        .filter = last_value(client, "filter"),
    };
    const char *excluded = last_value(client, "exclude"), **patterns, **exclusions = NULL;
    if (read_event_domain(client, &event.domain) < 0 || read_level(client, &event) < 0 ||
        read_patterns(client, "all", &patterns) < 0 ||
        (excluded && split_list(client, excluded, "a name for --exclude", &exclusions) < 0))
        return -1;
    event.exclusions = exclusions;

    for (; (event.pattern = *patterns); patterns++) {
        int result = client_report(
            client, eosin_ctl_enable_event(client->ctl, target_session(client), &event));
        if (result == 0)
            client_line(client, "Events %s enabled in channel %s of session %s.", event.pattern,
                        client_result(client, "channel"), client_result(client, "session"));
        client_carry_on(client, result);
    }
    return 0;
}
CLIENT_RUN(enable_event)

static int disable_event(struct client *client)
{
    const char *channel = option_value(client->arguments, "channel"), **patterns;
    bool all = option_given(client->arguments, "all-events");
    enum eosin_ctl_domain domain;
    if (option_given(client->arguments, "all") && !all && !client->arguments->operand_count)
        return error_usage(&client->error, "here --all means any kind of event, as in LTTng\n"
                                           "give --all-events to disable them all.");
    if (read_event_domain(client, &domain) < 0 ||
        read_patterns(client, "all-events", &patterns) < 0)
        return -1;

    for (; *patterns; patterns++) {
        int result =
            client_report(client, eosin_ctl_disable_event(client->ctl, target_session(client),
                                                          domain, channel, all ? NULL : *patterns));
        if (result == 0)
            client_line(client, "%s%s disabled in channel %s of session %s.",
                        all ? "All events" : "Events ", all ? "" : *patterns,
                        client_result(client, "channel"), client_result(client, "session"));
        client_carry_on(client, result);
    }
    return 0;
}
CLIENT_RUN(disable_event)

static const struct option_spec enable_options[] = {
    {"all", 'a', NULL, "every event, as the pattern '*'"},
    {"exclude", 'x', "LIST", "leave out the events that match these patterns"},
    {"loglevel", 0, "LEVEL", "only events at least this severe, as in INFO"},
    {"loglevel-only", 0, "LEVEL", "only events of this level"},
    {"filter", 'f', "EXPR", "only events for which this holds, as in 'qty > 100'"},
    {"channel", 'c', "CHANNEL", "the channel, which is made if need be (default: channel0)"},
    {"tracepoint", 0, NULL, "the default kind of event"},
    {"syscall", 0, NULL, "with -k, system calls"},
    {"probe", 0, "LOCATION", "with -k, a kprobe"},
    {"function", 0, "LOCATION", "with -k, a function's entry and return"},
    {"userspace-probe", 0, "LOCATION", "with -k, a uprobe"},
    {0},
};

const struct command enable_event_command = {
    .name = "enable-event",
    .summary = "choose events to record",
    .usage = "enable-event -u (PATTERN[,PATTERN]... | --all) [OPTIONS]",
    .about = "Adds a rule for each pattern to a channel, or enables the same rule again. In a\n"
             "pattern * matches anything, \\* is a star and \\, is a comma. An event that several\n"
             "rules of a channel match is recorded once. The session may be running.",
    .examples = "eosin enable-event -u 'md:*' --exclude md:heartbeat\n"
                "eosin enable-event -u md:order --filter 'qty > 100'",
    .options = {enable_options, domain_options, logger_options, client_options},
    .run = run_enable_event,
};

static const struct option_spec disable_options[] = {
    {"all-events", 'a', NULL, "every rule of the channel"},
    {"channel", 'c', "CHANNEL", "the channel (default: channel0)"},
    {"all", 0, NULL, "rules for any kind of event, which is the default"},
    {"tracepoint", 0, NULL, "rules for tracepoints, which all of -u are"},
    {"syscall", 0, NULL, "with -k, rules for system calls"},
    {"probe", 0, NULL, "with -k, rules for kprobes"},
    {"function", 0, NULL, "with -k, rules for functions"},
    {0},
};

const struct command disable_event_command = {
    .name = "disable-event",
    .summary = "disable rules that enable-event made",
    .usage = "disable-event -u (PATTERN[,PATTERN]... | --all-events) [OPTIONS]",
    .about = "Disables the rules that have exactly this pattern, as \"eosin status\" shows it. To\n"
             "leave one event out of a wider pattern, use --exclude of enable-event.",
    .examples = "eosin disable-event -u 'md:*'",
    .options = {disable_options, domain_options, logger_options, client_options},
    .run = run_disable_event,
};
