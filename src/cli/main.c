#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/general_options.h"
#include "cli/output.h"

struct general_options general_options;

extern const struct command check_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command flows_command;
extern const struct command info_command;
extern const struct command periods_command;
extern const struct command print_command;
extern const struct command record_command;

#ifdef EOSIN_SESSIONS
#define WITH_JSON_C(command) (&(command))
#else
#define WITH_JSON_C(command) NULL
#endif

static const struct listed_command commands[] = {
    {.heading = "Record and read"},
    {"record", &record_command},
    {"info", &info_command},
    {"print", &print_command},
    {"export", &export_command},

    {.heading = "Analyse"},
    {"flows", &flows_command},
    {"periods", &periods_command},
    {"diff", &diff_command},
    {"check", &check_command},

    /* As in {"start", WITH_JSON_C(start_command)}. */
    {.heading = "Sessions"},

    {.heading = "A session's events"},

    {.heading = "A session's output"},

    {.heading = "Triggers and live views"},

    {.heading = "The machine"},

    {0},
};

static const struct command *find_command(const char *name)
{
    struct nearest nearest = {.wanted = name, .best = "help", .distance = SIZE_MAX};
    for (const struct listed_command *row = commands; row->name || row->heading; row++) {
        if (!row->name)
            continue;
        nearest_offer(&nearest, row->name);
        if (strcmp(row->name, name) != 0)
            continue;
        if (!row->command)
            say("%s needs json-c, which this eosin was built without\n"
                "install libjson-c-dev and build it again.",
                name);
        return row->command;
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
