#include "cli/general_options.h"

#include "cli/output.h"

struct general_options general_options;

const struct option_spec general_option_specs[] = {
    {"quiet", 'q', NULL, "print nothing; the exit status tells"},
    {"verbose", 'v', NULL, "also show the daemon's answers"},
    {"no-sessiond", 'n', NULL, "fail when no daemon runs, rather than start one"},
    {"sessiond-path", 0, "PATH", "the eosin that is started as the daemon"},
    {"group", 'g', "GROUP", "whose members use root's daemon (default: tracing)"},
    {"relayd-path", 0, "PATH", "has no effect: there is no relay daemon"},
    {"mi", 'm', "xml", "is refused: each command has --json"},
    {"list-commands", 0, NULL,
     "the commands' names, one a line; --list-options does the same for options"},
    {"version", 'V', NULL, "the version"},
    {0},
};

const char *const general_option_names[] = {
    "quiet",       "verbose", "no-sessiond",   "sessiond-path", "group",
    "relayd-path", "mi",      "list-commands", "version",       NULL,
};

int general_options_read(const struct arguments *arguments, struct error *error)
{
    if (option_given(arguments, "mi"))
        return error_usage(error,
                           "--mi: Eosin writes no XML\ngive --json after the command's name.");
    struct general_options *options = &general_options;
    options->quiet = option_given(arguments, "quiet");
    options->verbose = option_given(arguments, "verbose") && !options->quiet;
    options->never_start = option_given(arguments, "no-sessiond");
    options->group = option_value(arguments, "group");

    const char *program = option_value(arguments, "sessiond-path");
    bool is_lttng = program && strcmp(basename(program), "lttng-sessiond") == 0;
    options->daemon_program = is_lttng ? NULL : program;
    if (is_lttng && !options->quiet)
        say("--sessiond-path names LTTng's daemon; Eosin starts its own");
    if (option_given(arguments, "relayd-path") && !options->quiet)
        say("--relayd-path has no effect: Eosin's daemon serves live viewers itself");
    return 0;
}
