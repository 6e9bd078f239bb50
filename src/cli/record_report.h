/* The end of `eosin record`: its flows, its rules and its summary, as text or as one JSON line. */
#pragma once

#include "cli/record_summary.h"

/* Neither a broken rule nor a name that does not fit the trace changes the exit status. */
void record_report(const struct record_result *result);
