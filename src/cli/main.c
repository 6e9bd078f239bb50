#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/output.h"

extern const struct command diff_command, check_command, export_command, flows_command,
    info_command, periods_command, print_command, record_command;

static const struct command *const commands[] = {
    &record_command, &info_command,  &print_command,  &flows_command, &periods_command,
    &diff_command,   &check_command, &export_command, NULL,
};

static const struct command *find_command(const char *name)
{
    struct nearest nearest = {.wanted = name, .best = "help", .distance = SIZE_MAX};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        nearest_offer(&nearest, (*command)->name);
    }
    say("there is no command \"%s\"\ndid you mean \"%s\"? \"eosin --help\" lists them all.", name,
        nearest.best);
    return NULL;
}

static int run(const struct command *command, char **words)
{
    struct arguments arguments;
    struct error error;
    int status = 0;

    if (arguments_parse(&arguments, command, words, &error) < 0)
        status = say_error(&error);
    else if (arguments.wants_help)
        help_for_command(command);
    else
        status = command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "help";
    if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0) {
        puts("eosin " EOSIN_VERSION);
        return 0;
    }

    bool help = !strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h");
    if (help && argc <= 2) {
        help_for_all(commands);
        return argc > 1 ? 0 : ERROR_USAGE;
    }

    const struct command *command = find_command(help ? argv[2] : first);
    if (!command)
        return ERROR_USAGE;
    if (!help)
        return run(command, argv + 2);
    help_for_command(command);
    return 0;
}
