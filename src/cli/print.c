#include "cli/printing.h"
#include "cli/reading.h"

static const struct option_spec options[] = {
    {"follow", 'f', NULL, "keep up with a trace that is still being written, until Ctrl-C"},
    {0},
};

const struct command print_command = {
    .name = "print",
    .summary = "print a trace's events",
    .usage = "print TRACE... [OPTIONS]",
    .about =
        "Prints the events of CTF traces in order of time, line for line as babeltrace2 does.\n"
        "Each TRACE is a folder, which is searched for traces. Lost events and damage are\n"
        "reported on standard error, where they happened. --clock-gmt also applies to\n"
        "--begin and --end.",
    .examples = "eosin print trace | less\n"
                "eosin print trace -e 'md:order_*' --filter 'qty > 100' --begin +2s --end +3s\n"
                "eosin print trace --json | jq .fields",
    .options = {options, printer_options, reading_options},
    .run = print_traces,
};
