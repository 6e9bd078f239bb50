/* `enable-channel`, `disable-channel` and `add-context`. */
#include <strings.h>

#include "cli/lttng_options.h"
#include "collector/context.h"

static int read_loss_mode(struct client *client, struct eosin_ctl_channel *channel)
{
    for (size_t i = 0; i < client->arguments->options.count; i++) {
        const char *name = client->arguments->options.items[i].spec->name;
        if (strcmp(name, "overwrite") == 0 || strcmp(name, "discard") == 0)
            channel->overwrite = *name == 'o';
    }
    const char *given = option_value(client->arguments, "blocking-timeout");
    bool for_ever = given && (strcasecmp(given, "inf") == 0 || strcmp(given, "-1") == 0);
    uint64_t timeout = 0;
    if (!for_ever && lttng_time(client, "blocking-timeout", &timeout) < 0)
        return -1;
    channel->blocking_timeout_us = for_ever ? EOSIN_CTL_FOR_EVER : (int64_t)timeout;
    if (channel->overwrite && channel->blocking_timeout_us)
        return error_usage(&client->error, "give --overwrite or --blocking-timeout, not both");
    return 0;
}

static int read_sizes(struct client *client, struct eosin_ctl_channel *channel)
{
    const struct arguments *arguments = client->arguments;
    struct error *error = &client->error;
    if (lttng_size(client, "subbuf-size", &channel->subbuf_size) < 0 ||
        option_count(arguments, "num-subbuf", &channel->num_subbuf, error) < 0 ||
        lttng_size(client, "tracefile-size", &channel->tracefile_size) < 0 ||
        option_count(arguments, "tracefile-count", &channel->tracefile_count, error) < 0 ||
        lttng_time(client, "switch-timer", &channel->switch_timer_us) < 0)
        return -1;
    if ((option_given(arguments, "subbuf-size") && !channel->subbuf_size) ||
        (option_given(arguments, "num-subbuf") && !channel->num_subbuf))
        return error_usage(error, "--subbuf-size and --num-subbuf must be above 0");
    if (channel->tracefile_count && !channel->tracefile_size)
        return error_usage(error,
                           "--tracefile-count needs --tracefile-size, or no file would ever end");
    return 0;
}

/* These are checked as LTTng checks them, and change nothing. */
static int note_idle_options(struct client *client)
{
    const struct arguments *arguments = client->arguments;
    const char *output = option_value(arguments, "output");
    uint64_t unused;
    if (lttng_time(client, "read-timer", &unused) < 0 ||
        lttng_time(client, "monitor-timer", &unused) < 0)
        return -1;
    if (output && strcmp(output, "mmap") != 0 && strcmp(output, "splice") != 0)
        return error_usage(&client->error,
                           "a channel's --output is mmap or splice, not \"%s\"\n"
                           "the trace's folder is given to \"eosin create\".",
                           output);
    if (output)
        client_note("--output has no effect: the daemon maps each program's buffer");
    if (option_given(arguments, "read-timer") || option_given(arguments, "monitor-timer"))
        client_note("--read-timer and --monitor-timer have no effect: the daemon reads every few "
                    "milliseconds, and programs never wake it");
    if (option_given(arguments, "buffers-uid") || option_given(arguments, "buffers-pid") ||
        option_given(arguments, "buffers-global"))
        client_note("--buffers-* has no effect: each process has its own buffer, and all go into "
                    "one trace");
    return 0;
}

static int read_names(struct client *client, enum eosin_ctl_domain *domain, const char ***names)
{
    if (limit_operands(client, 1) < 0 || read_domain(client, domain) < 0)
        return -1;
    return split_list(client, client->arguments->operands[0], "the channel's name", names);
}

static void report(struct client *client, int called, const char *channel, const char *done)
{
    int result = client_report(client, called);
    if (result == 0)
        client_line(client, "Channel %s %s in session %s.", channel, done,
                    client_result(client, "session"));
    client_carry_on(client, result);
}

static int enable_channel(struct client *client)
{
    struct eosin_ctl_channel channel = {.size = sizeof(channel)};
    const char **names;
    if (read_names(client, &channel.domain, &names) < 0 || read_loss_mode(client, &channel) < 0 ||
        read_sizes(client, &channel) < 0 || note_idle_options(client) < 0)
        return -1;
    for (; (channel.name = *names); names++)
        report(client, eosin_ctl_enable_channel(client->ctl, target_session(client), &channel),
               *names, "enabled");
    return 0;
}
CLIENT_RUN(enable_channel)

static int disable_channel(struct client *client)
{
    enum eosin_ctl_domain domain;
    const char **names;
    if (read_names(client, &domain, &names) < 0)
        return -1;
    for (; *names; names++)
        report(client,
               eosin_ctl_disable_channel(client->ctl, target_session(client), domain, *names),
               *names, "disabled");
    return 0;
}
CLIENT_RUN(disable_channel)

static int list_contexts(struct client *client)
{
    struct json_object *result = client->ctl->result = json_object_new_object();
    struct json_object *names = ctl_put(result, "contexts", json_object_new_array());
    const char *name;
    for (size_t i = 0; (name = context_name_at(i)); i++) {
        ctl_put_string(names, NULL, name);
        client_line(client, "%s", name);
    }
    return ctl_tree_is_whole(result) ? client_report(client, 0) : error_no_memory(&client->error);
}

static int add_context(struct client *client)
{
    const char *channel = option_value(client->arguments, "channel"), *given, **types;
    enum eosin_ctl_domain domain;
    if (option_given(client->arguments, "list"))
        return list_contexts(client);
    if (limit_operands(client, 0) < 0 || read_domain(client, &domain) < 0)
        return -1;
    if (!option_given(client->arguments, "type"))
        return error_usage(&client->error, "--type is missing; --list shows the contexts");

    for (size_t position = 0; (given = option_next(client->arguments, "type", &position));) {
        if (split_list(client, given, "a context for --type", &types) < 0)
            return -1;
        for (; *types; types++) {
            int result =
                client_report(client, eosin_ctl_add_context(client->ctl, target_session(client),
                                                            domain, channel, *types));
            if (result == 0)
                client_line(client, "Context %s added to %s%s of session %s.", *types,
                            channel ? "channel " : "every channel", channel ? channel : "",
                            client_result(client, "session"));
            client_carry_on(client, result);
        }
    }
    return 0;
}
CLIENT_RUN(add_context)

static const struct option_spec channel_options[] = {
    {"discard", 0, NULL, "when it is full, drop new events and count them (the default)"},
    {"overwrite", 0, NULL, "drop the oldest events instead"},
    {"blocking-timeout", 0, "TIME", "make a program wait this long for room, or for ever with inf"},
    {"subbuf-size", 0, "SIZE", "the channel's memory is this, times --num-subbuf, times the CPUs"},
    {"num-subbuf", 0, "COUNT", "see --subbuf-size"},
    {"tracefile-size", 'C', "SIZE", "begin a new file after this much"},
    {"tracefile-count", 'W', "COUNT", "keep only so many of the latest files"},
    {"switch-timer", 0, "TIME", "write what has gathered at least this often"},
    {"read-timer", 0, "TIME", "has no effect, nor have the next five"},
    {"monitor-timer", 0, "TIME", ""},
    {"output", 0, "mmap|splice", ""},
    {"buffers-uid", 0, NULL, ""},
    {"buffers-pid", 0, NULL, ""},
    {"buffers-global", 0, NULL, ""},
    {0},
};

const struct command enable_channel_command = {
    .name = "enable-channel",
    .summary = "create a channel, or enable it again",
    .usage = "enable-channel -u CHANNEL[,CHANNEL]... [OPTIONS]",
    .about =
        "Creates a channel, or enables one that exists. A channel has its own events, contexts\n"
        "and files, and its own way with overload. A TIME is in microseconds, or has a unit.",
    .examples = "eosin enable-channel -u orders --blocking-timeout=inf\n"
                "eosin enable-channel -u ticks --tracefile-size=100M --tracefile-count=10",
    .options = {channel_options, domain_options, client_options},
    .run = run_enable_channel,
};

const struct command disable_channel_command = {
    .name = "disable-channel",
    .summary = "stop recording a channel's events",
    .usage = "disable-channel -u CHANNEL[,CHANNEL]... [OPTIONS]",
    .about = "Stops recording a channel's events, until enable-channel enables it again.",
    .examples = "eosin disable-channel -u ticks",
    .options = {domain_options, client_options},
    .run = run_disable_channel,
};

static const struct option_spec context_options[] = {
    {"type", 't', "CONTEXT", "the context; may be a list, and be repeated"},
    {"channel", 'c', "CHANNEL", "only to this channel (default: to all)"},
    {"list", 0, NULL, "list the contexts"},
    {0},
};

const struct command add_context_command = {
    .name = "add-context",
    .summary = "add a field, such as the process's name, to every event",
    .usage = "add-context -u --type CONTEXT... [OPTIONS]\nadd-context --list",
    .about =
        "Adds a context to each event of a session's channels from now on. Every event has its\n"
        "vtid without it. A raw counter is perf:thread:raw:rHEX:NAME.",
    .examples = "eosin add-context -u -t vpid -t procname\n"
                "eosin add-context -u -c orders -t perf:thread:page-fault",
    .options = {context_options, domain_options, logger_options, client_options},
    .run = run_add_context,
};
