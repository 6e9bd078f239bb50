/* `eosin flows`, and its report for the end of `eosin record --flow`. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "cli/command.h"

extern const struct command flows_command;

/*
 * These report on the flows stored in the trace in `folder`: as text, or as the "flows" member of
 * an open object. If a flow names an event or field that the trace lacks, they report the other
 * flows and then fail, with the nearest name.
 */
int flows_print_stored(const char *folder, FILE *file, struct error *error);
int flows_add_stored(const char *folder, struct json *json, struct error *error);
