#include "cli/record_flight_options.h"

#include <ctype.h>

#include "trigger/trigger.h"

enum {
    MEMORY_MIN = 4 << 10,
    MEMORY_FOR_CONDITIONS = 64 << 20,
    COMMANDS_MAX = TRIGGER_ACTIONS_MAX - 2,
};

const struct option_spec snapshot_option_specs[] = {
    {"snapshot", 0, "[SIZE]",
     "keep only the latest SIZE in memory (default: 16M, or 64M with --snapshot-when), and write "
     "it to a folder under DIR on SIGUSR1 and at the end"},
    {"snapshot-when", 0, "CONDITION",
     "write only a snapshot each time that this rule holds, as in 'order > 500us'; may be "
     "repeated"},
    {"before", 0, "TIME", "how long before the violation such a snapshot begins (default: 100ms)"},
    {"after", 0, "TIME", "how long after the violation it ends (default: 10ms)"},
    {"cooldown", 0, "TIME", "after a snapshot, pass over that rule's violations for so long"},
    {"worst-so-far", 0, NULL, "pass over a violation unless it is the worst yet"},
    {"snapshot-space", 0, "SIZE", "remove the oldest such snapshots to keep them within SIZE"},
    {"run", 0, "COMMAND",
     "run this shell command after each, with the details in its environment; may be repeated"},
    {"print-json", 0, "[FILE]", "give a JSON line for each, on standard output or added to FILE"},
    {0},
};

static int refuse_without_condition(const struct arguments *arguments, struct error *error)
{
    for (const struct option_spec *spec = snapshot_option_specs + 2; spec->name; spec++)
        if (option_given(arguments, spec->name))
            return error_usage(error,
                               "--%s is about the snapshots of a rule, and none is given\n"
                               "add one, as in --snapshot-when 'app:queue[depth > 1000]'",
                               spec->name);
    return 0;
}

static const struct rule_entry *find_named(const struct rule_set *rules, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; length && i < rules->rules.count; i++) {
        const char *source = rules->rules.items[i].source;
        source += strspn(source, " \t");
        if (strncmp(source, name, length) == 0 && strcspn(source, " \t:") == length)
            return &rules->rules.items[i];
    }
    return NULL;
}

/* A condition may be just the name of a rule from --rules or --rule. */
static int add_condition(struct rule_set *conditions, struct rule_set *rules, const char *condition,
                         struct error *error)
{
    const struct rule_entry *rule = find_named(rules, condition);
    if (!rule) {
        if (trigger_add_condition(rules, condition, "when", error) < 0)
            return -1;
        rule = &rules->rules.items[rules->rules.count - 1];
    }
    return rule_set_add_rule(conditions, rule->source, rule->origin, error);
}

static int read_conditions(struct rule_set *conditions, const struct arguments *arguments,
                           struct rule_set *rules, struct error *error)
{
    for (size_t i = 0; i < rules->flows.count; i++)
        if (rule_set_add_flow(conditions, rules->flows.items[i]->source, (struct rule_origin){0},
                              error) < 0)
            return -1;
    const char *condition;
    for (size_t at = 0; (condition = option_next(arguments, "snapshot-when", &at));)
        if (add_condition(conditions, rules, condition, error) < 0)
            return -1;
    return rule_set_resolve(conditions, error);
}

static int read_actions(struct snapshot_options *options, const struct arguments *arguments,
                        struct arena *arena, struct error *error)
{
    const char *command, *file = option_value(arguments, "print-json");
    for (size_t at = 0; (command = option_next(arguments, "run", &at));)
        if (!arena_push(arena, &options->commands, command))
            return error_no_memory(error);
    if (options->commands.count > COMMANDS_MAX)
        return error_usage(error, "--run is given more than %d times; put them in a script",
                           COMMANDS_MAX);
    options->prints_json = file != NULL;
    options->json_file = file && *file && strcmp(file, "-") != 0 ? file : NULL;
    return 0;
}

static int read_size(struct snapshot_options *options, const struct arguments *arguments,
                     struct error *error)
{
    const char *size = option_value(arguments, "snapshot");
    options->on_demand = size != NULL;
    options->size = option_given(arguments, "snapshot-when") ? MEMORY_FOR_CONDITIONS
                    : size                                   ? FLIGHT_SIZE_DEFAULT
                                                             : 0;
    const char *first = arguments->operand_count ? arguments->operands[0] : "";
    if (size && !*size && isdigit((unsigned char)*first) &&
        parse_size(first, &(uint64_t){0}, &(struct error){0}) == 0)
        return error_usage(error, "--snapshot takes its size after a \"=\", as in --snapshot=%s",
                           first);
    if (!size || !*size)
        return 0;
    if (option_size(arguments, "snapshot", &options->size, error) < 0)
        return -1;
    if (options->size < MEMORY_MIN)
        return error_usage(error, "--snapshot=%s: give at least 4k, as in --snapshot=16M", size);
    return 0;
}

int snapshot_options_read(struct snapshot_options *options, const struct arguments *arguments,
                          struct rule_set *rules, struct arena *arena, struct error *error)
{
    *options = (struct snapshot_options){
        .before = TRIGGER_BEFORE_DEFAULT,
        .after = TRIGGER_AFTER_DEFAULT,
        .worst_so_far = option_given(arguments, "worst-so-far"),
    };
    if (read_size(options, arguments, error) < 0)
        return -1;
    if (!option_given(arguments, "snapshot-when"))
        return refuse_without_condition(arguments, error);
    if (option_duration(arguments, "before", &options->before, error) < 0 ||
        option_duration(arguments, "after", &options->after, error) < 0 ||
        option_duration(arguments, "cooldown", &options->cooldown, error) < 0 ||
        option_size(arguments, "snapshot-space", &options->space, error) < 0 ||
        read_actions(options, arguments, arena, error) < 0)
        return -1;
    if (option_given(arguments, "snapshot-space") && !options->space)
        return error_usage(error, "--snapshot-space: no snapshot fits in no space");
    return read_conditions(&options->conditions, arguments, rules, error);
}
