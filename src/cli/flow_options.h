/* What the commands that follow flows share: the choice of flows, --skew and --max-open. */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "analysis/rule/rule_set.h"
#include "cli/arguments.h"

/* A table for struct command's `options`. */
extern const struct option_spec flow_options[];

int flow_limits_read(struct flow_limits *limits, const struct arguments *arguments,
                     struct error *error);

/* Adds the flows of every --flow and --rules FILE, in their order. A file's rules go unread. */
int given_flows_add(struct rule_set *set, const struct arguments *arguments, struct error *error);

/* Adds those that `eosin record` stored in the trace, as spare ones. */
int stored_flows_add(struct rule_set *set, const struct cursor *cursor, struct error *error);
