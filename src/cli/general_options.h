/* The options that stand before a command's name, as they do for lttng(1). */
#pragma once

#include "cli/arguments.h"

struct general_options {
    bool quiet, verbose, never_start;
    const char *group, *daemon_program; /* or NULL */
};

/* Set before the command runs. */
extern struct general_options general_options;

extern const struct option_spec general_option_specs[];
extern const char *const general_option_names[];

int general_options_read(const struct arguments *arguments, struct error *error);
