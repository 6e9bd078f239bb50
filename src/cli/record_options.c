#include "cli/record_options.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/pool.h"
#include "cli/levels.h"
#include "cli/output.h"
#include "cli/rule_options.h"
#include "trigger/trigger.h"

const struct option_spec record_option_specs[] = {
    {"output", 'o', "DIR", "where the trace goes (default: eosin-DATE-TIME); never overwrites"},
    {"pid", 'p', "PID", "record a running process, until Ctrl-C, --duration or its end"},
    {"duration", 0, "TIME", "stop recording after that long, as in 30s; a command runs on"},
    {"event", 'e', "GLOB", "record only these events; may be a list, and be repeated"},
    {"exclude", 'x', "GLOB", "leave these events out"},
    {"loglevel", 0, "LEVEL", "only events at least this severe, as in INFO"},
    {"loglevel-only", 0, "LEVEL", "only events of this level"},
    {"filter", 0, "EXPR", "only events for which this holds, as in 'qty > 100'"},
    {"context", 0, "LIST",
     "add to every event: vpid, procname, hostname, pthread_id, cpu_id, ip, vuid and the like, "
     "pid_ns and the like, or perf:thread:COUNTER"},
    {"buffer-size", 0, "SIZE", "memory for each traced process (default: 16M)"},
    {"blocking", 0, NULL,
     "make a program wait when its buffer is full, rather than drop and count"},
    {"flow", 0, "DEFINITION",
     "store a flow in the trace, and report it at the end; may be repeated"},
    {"rules", 0, "FILE", "the same for a file's flows and rules, which \"eosin check\" describes"},
    {"rule", 0, "RULE", "the same for one rule, as in 'slow: order > 500us'"},
    {"trace-format", 0, "FORMAT", "ctf1 (CTF 1.8, the default, which more tools read) or ctf2"},
    {"json", 0, NULL, "give the summary, flows and rules as JSON, on standard output"},
    {0},
};

/* Splits each value of an option at its commas. */
static int read_list(struct record_options *options, const struct arguments *arguments,
                     const char *name, string_list *list, struct error *error)
{
    struct arena *arena = &options->arena;
    const char *value;
    for (size_t position = 0; (value = option_next(arguments, name, &position));) {
        for (const char *at = value;; at++) {
            at += strspn(at, " ");
            size_t whole = strcspn(at, ","), length = whole;
            while (length && at[length - 1] == ' ')
                length--;
            if (!length)
                return error_usage(error, "--%s \"%s\": a name is missing", name, value);
            if (!arena_push(arena, list, arena_string_bytes(arena, at, length)) || arena->failed)
                return error_no_memory(error);
            if (!*(at += whole))
                break;
        }
    }
    return 0;
}

static int read_levels(struct event_rule *rule, const struct arguments *arguments,
                       struct error *error)
{
    const char *least = option_value(arguments, "loglevel");
    const char *only = option_value(arguments, "loglevel-only");
    rule->least_severe = LEVEL_MAX;
    if (least && only)
        return error_usage(error, "give --loglevel or --loglevel-only, not both");
    if ((least || only) && parse_level(least ? least : only, &rule->least_severe, error) < 0)
        return -1;
    rule->most_severe = only ? rule->least_severe : 0;
    return 0;
}

int trace_format_read(bool *is_ctf2, const struct arguments *arguments, struct error *error)
{
    static const struct {
        const char *name;
        bool is_ctf2;
    } spellings[] = {
        {"ctf1", false}, {"ctf", false}, {"ctf-1.8", false}, {"ctf2", true}, {"ctf-2", true},
    };
    const char *given = option_value(arguments, "trace-format");
    if (!given)
        return 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcasecmp(given, spellings[i].name) == 0) {
            *is_ctf2 = spellings[i].is_ctf2;
            return 0;
        }
    }
    return error_usage(error, "--trace-format: there is no format \"%s\"; give ctf1 or ctf2",
                       given);
}

/* With no rule to tell them apart, flows need no names of their own. */
static int read_rules(struct record_options *options, const struct arguments *arguments,
                      struct error *error)
{
    struct rule_set *set = &options->rules;
    if (rule_options_read(set, arguments, error) < 0 ||
        trigger_refuse_kernel_flows(set, error) < 0 ||
        snapshot_options_read(&options->snapshots, arguments, set, &options->arena, error) < 0 ||
        rule_set_resolve(set, error) < 0)
        return -1;
    return rule_sources_list(set, &options->arena, &options->channel.flows, &options->channel.rules,
                             error);
}

static int read_channel(struct record_options *options, const struct arguments *arguments,
                        struct error *error)
{
    struct channel_config *channel = &options->channel;
    struct event_rule *rule = &options->selection;
    channel->blocking_us = option_given(arguments, "blocking") ? BLOCK_FOR_EVER : 0;

    size_t position = 0;
    rule->filter = option_next(arguments, "filter", &position);
    if (option_next(arguments, "filter", &position))
        return error_usage(error, "--filter is given twice; join the conditions with && or ||");

    if (read_rules(options, arguments, error) < 0 ||
        read_list(options, arguments, "event", &rule->patterns, error) < 0 ||
        read_list(options, arguments, "exclude", &rule->exclusions, error) < 0 ||
        read_list(options, arguments, "context", &channel->contexts, error) < 0 ||
        trace_format_read(&channel->writes_ctf2, arguments, error) < 0)
        return -1;
    if (options->snapshots.size)
        flight_configure(channel, options->snapshots.size);
    if (!trigger_add_contexts(&options->snapshots.conditions, &options->arena, &channel->contexts))
        return error_no_memory(error);
    return read_levels(rule, arguments, error);
}

static int read_target(struct record_options *options, const struct arguments *arguments,
                       struct error *error)
{
    uint64_t pid = 0;
    size_t position = 0;
    bool has_pid = option_next(arguments, "pid", &position);
    if (has_pid == (arguments->operand_count > 0) || option_next(arguments, "pid", &position))
        return error_usage(error,
                           "record needs a command or one -p PID%s\n"
                           "for example: eosin record -o trace -- ./server",
                           has_pid ? ", and no more" : "");
    if (option_count(arguments, "pid", &pid, error) < 0)
        return -1;
    if (has_pid && (pid == 0 || pid > INT_MAX))
        return error_usage(error, "--pid: %s cannot be a process", option_value(arguments, "pid"));
    options->pid = (pid_t)pid;
    options->command = has_pid ? NULL : arguments->operands;
    return 0;
}

static int read_limits(struct record_options *options, const struct arguments *arguments,
                       struct error *error)
{
    uint64_t size = 0;
    if (option_duration(arguments, "duration", &options->duration, error) < 0 ||
        option_size(arguments, "buffer-size", &size, error) < 0)
        return -1;
    if (option_given(arguments, "duration") && !options->duration)
        return error_usage(error, "--duration: nothing can be recorded in no time");
    if (!option_given(arguments, "buffer-size"))
        return 0;
    if (size == 0 || size > POOL_SIZE_MAX)
        return error_usage(error, "--buffer-size: a buffer has from 128k to 1G");
    if (size < POOL_SIZE_MIN)
        say("--buffer-size is raised to 128k, which is the least");
    options->channel.pool_size = pool_size_for(size);
    return 0;
}

static const char *default_folder(struct arena *arena)
{
    char name[64];
    time_t now = time(NULL);
    struct tm local;
    size_t length = strftime(name, sizeof(name), "eosin-%Y%m%d-%H%M%S", localtime_r(&now, &local));
    for (int repeat = 2; access(name, F_OK) == 0; repeat++)
        snprintf(name + length, sizeof(name) - length, "-%d", repeat);
    return arena_string(arena, name);
}

int record_options_read(struct record_options *options, const struct arguments *arguments,
                        struct error *error)
{
    *options = (struct record_options){.json = option_given(arguments, "json")};
    if (read_target(options, arguments, error) < 0 || read_channel(options, arguments, error) < 0 ||
        read_limits(options, arguments, error) < 0)
        return -1;
    options->folder = option_value(arguments, "output");
    if (!options->folder)
        options->folder = default_folder(&options->arena);
    return options->folder ? 0 : error_no_memory(error);
}

void record_options_free(struct record_options *options)
{
    rule_set_free(&options->snapshots.conditions);
    rule_set_free(&options->rules);
    arena_free(&options->arena);
}
