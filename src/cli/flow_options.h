/* What the commands that follow flows share: --flow, --skew, --max-open, and stored flows. */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "cli/arguments.h"

/* A table for struct command's `options`. */
extern const struct option_spec flow_options[];

int flow_limits_read(struct flow_limits *limits, const struct arguments *arguments,
                     struct error *error);

/* Returns a definition that `eosin record --flow` stored in the trace, or NULL after the last. */
const char *stored_flow(const struct cursor *cursor, size_t index);
