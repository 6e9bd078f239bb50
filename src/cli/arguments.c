#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "base/units.h"

/* Replaces the beginning of a name by the whole, if the command allows that. */
static int complete_name(const struct command *command, char *name, size_t size,
                         struct error *error)
{
    const char *first = NULL, *second = NULL;
    for (const char *const *whole = command->shortened; *name && whole && *whole; whole++) {
        if (strcmp(*whole, name) == 0)
            return 0;
        if (strncmp(*whole, name, strlen(name)) == 0)
            *(first ? &second : &first) = *whole;
    }
    if (second)
        return error_usage(error, "--%s could be --%s or --%s; write more of it", name, first,
                           second);
    if (first)
        snprintf(name, size, "%s", first);
    return 0;
}

static bool asks_for_help(const struct command *command, const char *word)
{
    size_t compared = command->shortened ? strlen(word) : sizeof("--help");
    return strncmp(word, "--help", compared) == 0 || strcmp(word, "-h") == 0;
}

/* Finds the option that `word` names, and the value that is attached to it, if any. */
static int find_option(const struct command *command, const char *word, struct given_option *found,
                       struct error *error)
{
    bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    int length = (int)strcspn(start, "=");
    char name[64];
    snprintf(name, sizeof(name), "%.*s", length, start);
    if (is_long && complete_name(command, name, sizeof(name), error) < 0)
        return -1;

    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COMMAND_OPTION_TABLES && command->options[i]; i++) {
        for (const struct option_spec *spec = command->options[i]; spec->name; spec++) {
            nearest_offer(&nearest, spec->name);
            if (is_long && strcmp(spec->name, name) == 0) {
                *found = (struct given_option){spec, start[length] ? start + length + 1 : NULL};
                return 0;
            }
            if (!is_long && spec->letter == *start)
                *found = (struct given_option){spec, start[1] ? start + 1 : NULL};
        }
    }
    /* "-exclude" is a slip for "--exclude", not "-e xclude". */
    if (found->spec && nearest.distance > 0)
        return 0;
    error_fill(error, ERROR_USAGE, 0, "%s has no option %s%s\n",
               command->name ? command->name : "eosin itself", is_long ? "--" : "-", name);
    if (nearest.best && length > 1)
        error_add_after(error, "did you mean --%s? ", nearest.best);
    if (!command->name)
        return error_append(error, "A command's own options follow its name.");
    return error_append(error, "\"eosin %s --help\" lists its options.", command->name);
}

static const struct option_spec *find_letter(const struct command *command, char letter)
{
    for (size_t i = 0; i < COMMAND_OPTION_TABLES && command->options[i]; i++)
        for (const struct option_spec *spec = command->options[i]; spec->name; spec++)
            if (spec->letter == letter)
                return spec;
    return NULL;
}

/* Takes the flags at the front of "-uac", and leaves the last option in `option`. */
static int take_flags(struct arguments *arguments, const struct command *command,
                      struct given_option *option, struct error *error)
{
    const struct option_spec *next;
    while (!option->spec->value && option->value && (next = find_letter(command, *option->value))) {
        if (!array_push(&arguments->options, (struct given_option){option->spec, ""}))
            return error_no_memory(error);
        *option = (struct given_option){next, option->value[1] ? option->value + 1 : NULL};
    }
    if (option->value && *option->value == '=')
        option->value++;
    return 0;
}

/* Takes the option at `**words`, and moves on to its value if that is the next word. */
static int take_option(struct arguments *arguments, const struct command *command, char ***words,
                       struct error *error)
{
    struct given_option option = {0};
    if (find_option(command, **words, &option, error) < 0 ||
        ((**words)[1] != '-' && take_flags(arguments, command, &option, error) < 0))
        return -1;

    const struct option_spec *spec = option.spec;
    const char *next = (*words)[1];
    if (option.value && !spec->value)
        return error_usage(error, "--%s takes no value", spec->name);
    bool takes_next = spec->value && (spec->value[0] != '[' ||
                                      (spec->takes_word && next && spec->takes_word(next)));
    if (!option.value)
        option.value = takes_next ? *++*words : "";
    if (!option.value)
        return error_usage(error, "--%s needs a value: --%s %s", spec->name, spec->name,
                           spec->value);
    option.operands = arguments->operand_count;
    return array_push(&arguments->options, option) ? 0 : error_no_memory(error);
}

int arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                    struct error *error)
{
    /* Operands gather at the front of `words`, over what has been read already. */
    *arguments = (struct arguments){.operands = words};
    bool options_ended = false;

    for (; *words; words++) {
        char *word = *words;
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments->operands[arguments->operand_count++] = word;
            options_ended |= command->runs_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (asks_for_help(command, word)) {
            arguments->wants_help = true;
        } else if (strcmp(word, "--list-options") == 0) {
            arguments->wants_options = true;
        } else if (command->actions && strcmp(word, "--list-commands") == 0) {
            arguments->wants_actions = true;
        } else if (take_option(arguments, command, &words, error) < 0) {
            return -1;
        }
    }
    arguments->operands[arguments->operand_count] = NULL;
    return 0;
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->options.items);
}

const char *option_next(const struct arguments *arguments, const char *name, size_t *position)
{
    while (*position < arguments->options.count) {
        const struct given_option *option = &arguments->options.items[(*position)++];
        if (strcmp(option->spec->name, name) == 0)
            return option->value;
    }
    return NULL;
}

const char *option_value(const struct arguments *arguments, const char *name)
{
    const char *last = NULL, *value;
    for (size_t position = 0; (value = option_next(arguments, name, &position));)
        last = value;
    return last;
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return option_value(arguments, name) != NULL;
}

int option_count(const struct arguments *arguments, const char *name, uint64_t *count,
                 struct error *error)
{
    const char *value = option_value(arguments, name);
    return value && parse_count(value, count, error) < 0 ? error_prefix(error, "--%s: ", name) : 0;
}

int option_size(const struct arguments *arguments, const char *name, uint64_t *bytes,
                struct error *error)
{
    const char *value = option_value(arguments, name);
    return value && parse_size(value, bytes, error) < 0 ? error_prefix(error, "--%s: ", name) : 0;
}

int option_duration(const struct arguments *arguments, const char *name, int64_t *ns,
                    struct error *error)
{
    const char *value = option_value(arguments, name);
    return value && parse_duration(value, ns, error) < 0 ? error_prefix(error, "--%s: ", name) : 0;
}
