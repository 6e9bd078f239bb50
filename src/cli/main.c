#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/general_options.h"
#include "cli/output.h"

extern const struct command check_command;
extern const struct command daemon_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command export_command;
extern const struct command flows_command;
extern const struct command info_command;
extern const struct command periods_command;
extern const struct command report_command;
extern const struct command print_command;
extern const struct command record_command;
extern const struct command recover_command;

#ifdef EOSIN_SESSIONS
extern const struct command create_command, start_command, stop_command, destroy_command,
    list_command, status_command, set_session_command, save_command, load_command;
extern const struct command enable_event_command, disable_event_command, enable_channel_command,
    disable_channel_command, add_context_command, track_command, untrack_command;
extern const struct command snapshot_command, rotate_command, enable_rotation_command,
    disable_rotation_command, clear_command, regenerate_command, metadata_command;
extern const struct command view_command, top_command;
extern const struct command add_trigger_command, list_triggers_command, remove_trigger_command;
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
    {"report", &report_command},
    {"diff", &diff_command},
    {"check", &check_command},

    {.heading = "Sessions"},
    {"create", WITH_JSON_C(create_command)},
    {"start", WITH_JSON_C(start_command)},
    {"stop", WITH_JSON_C(stop_command)},
    {"destroy", WITH_JSON_C(destroy_command)},
    {"list", WITH_JSON_C(list_command)},
    {"status", WITH_JSON_C(status_command)},
    {"set-session", WITH_JSON_C(set_session_command)},
    {"save", WITH_JSON_C(save_command)},
    {"load", WITH_JSON_C(load_command)},

    {.heading = "A session's events"},
    {"enable-event", WITH_JSON_C(enable_event_command)},
    {"disable-event", WITH_JSON_C(disable_event_command)},
    {"enable-channel", WITH_JSON_C(enable_channel_command)},
    {"disable-channel", WITH_JSON_C(disable_channel_command)},
    {"add-context", WITH_JSON_C(add_context_command)},
    {"track", WITH_JSON_C(track_command)},
    {"untrack", WITH_JSON_C(untrack_command)},

    {.heading = "A session's output"},
    {"snapshot", WITH_JSON_C(snapshot_command)},
    {"rotate", WITH_JSON_C(rotate_command)},
    {"enable-rotation", WITH_JSON_C(enable_rotation_command)},
    {"disable-rotation", WITH_JSON_C(disable_rotation_command)},
    {"clear", WITH_JSON_C(clear_command)},
    {"regenerate", WITH_JSON_C(regenerate_command)},
    {"metadata", WITH_JSON_C(metadata_command)},

    {.heading = "Triggers and live views"},
    {"add-trigger", WITH_JSON_C(add_trigger_command)},
    {"list-triggers", WITH_JSON_C(list_triggers_command)},
    {"remove-trigger", WITH_JSON_C(remove_trigger_command)},
    {"view", WITH_JSON_C(view_command)},
    {"top", WITH_JSON_C(top_command)},

    {.heading = "The machine"},
    {"doctor", &doctor_command},
    {"recover", &recover_command},
    {"daemon", WITH_JSON_C(daemon_command)},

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
    else if (arguments.wants_options)
        help_list_options(command);
    else if (arguments.wants_actions)
        help_list_actions(command);
    else
        status = command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

static int run_version(const struct arguments *arguments)
{
    bool json = option_given(arguments, "json");
    puts(json ? "{\"version\": \"" EOSIN_VERSION "\"}" : "eosin " EOSIN_VERSION);
    return 0;
}

static const struct command version_command = {
    .name = "version",
    .usage = "version [--json]",
    .about = "Gives the version of Eosin.",
    .examples = "eosin version",
    .options = {(const struct option_spec[]){{"json", 0, NULL, "as JSON"}, {0}}},
    .run = run_version,
};

static int run_help(const struct arguments *arguments);

static const struct command help_command = {
    .name = "help",
    .usage = "help [COMMAND]",
    .about = "Lists the commands, or describes one.",
    .examples = "eosin help record",
    .run = run_help,
};

static const struct command *find_any(const char *name)
{
    if (strcmp(name, "help") == 0)
        return &help_command;
    return strcmp(name, "version") == 0 ? &version_command : find_command(name);
}

static int run_help(const struct arguments *arguments)
{
    if (!arguments->operand_count) {
        help_for_all(commands);
        return 0;
    }
    const struct command *command = find_any(arguments->operands[0]);
    if (command)
        help_for_command(command);
    return command ? 0 : ERROR_USAGE;
}

static int list_commands(void)
{
    for (const struct listed_command *row = commands; row->name || row->heading; row++)
        if (row->command)
            puts(row->name);
    puts("help\nversion");
    return 0;
}

/* What stands before the command is parsed as the options of one more. */
static int run_eosin(const struct arguments *arguments)
{
    struct error error;
    if (option_given(arguments, "version"))
        return run_version(arguments);
    if (option_given(arguments, "list-commands"))
        return list_commands();
    if (general_options_read(arguments, &error) < 0)
        return say_error(&error);
    if (!arguments->operand_count) {
        help_for_all(commands);
        return ERROR_USAGE;
    }
    const struct command *command = find_any(arguments->operands[0]);
    return command ? run(command, arguments->operands + 1) : ERROR_USAGE;
}

int main(int argc, char **argv)
{
    static const struct command eosin = {
        .options = {general_option_specs},
        .shortened = general_option_names,
        .runs_program = true,
    };
    struct arguments arguments;
    struct error error;
    int status = 0;

    if (arguments_parse(&arguments, &eosin, argv + (argc > 0), &error) < 0)
        status = say_error(&error);
    else if (arguments.wants_help)
        status = run_help(&arguments);
    else if (arguments.wants_options)
        help_list_options(&eosin);
    else
        status = run_eosin(&arguments);
    arguments_free(&arguments);
    return status;
}
