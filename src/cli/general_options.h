/* The options that stand before a command's name, as they do for lttng(1). */
#pragma once

#include <stdbool.h>

struct general_options {
    bool quiet, verbose, never_start;
    const char *group, *daemon_program; /* or NULL */
};

/* Set before the command runs. */
extern struct general_options general_options;
