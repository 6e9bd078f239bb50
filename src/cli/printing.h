/* The work of `print` and `view`. */
#pragma once

#include "cli/arguments.h"

/* A table for struct command's `options`. */
extern const struct option_spec printer_options[];

/* Prints the traces that the operands name, and returns the exit status. */
int print_traces(const struct arguments *arguments);

/* Prints a live session's events until it ends, or the output's reader has gone. */
int print_live(const char *url, const struct arguments *arguments, struct error *error);
