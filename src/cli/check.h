/* `eosin check`, and its report for the end of `eosin record --rules`. */
#pragma once

#include "analysis/rule/rule_set.h"
#include "base/json.h"
#include "cli/command.h"

extern const struct command check_command;

/*
 * Judges the trace in `folder`: as the "rules" member of an open object, or if `json` is NULL as
 * text on standard output. If a rule about events names one that the trace lacks, or a field, it
 * reports them all and then fails, with the nearest name. Names in flows are left to their report.
 */
int check_report_recording(const char *folder, const struct rule_set *set, struct json *json,
                           struct error *error);
