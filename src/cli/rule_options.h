/* Rules and their flows, from the command line and from a trace. */
#pragma once

#include "analysis/rule/rule_set.h"
#include "cli/arguments.h"
#include "collector/channel.h"
#include "ctf/cursor.h"

/*
 * Adds what every --rules FILE, --flow and --rule gives, in their order. A command that has only
 * some of these options may call it too.
 */
int rule_options_read(struct rule_set *set, const struct arguments *arguments, struct error *error);

/* Lists the set's definitions, to be stored in a trace. A NULL follows the last of each list. */
int rule_sources_list(const struct rule_set *set, struct arena *arena, string_list *flows,
                      string_list *rules, struct error *error);

/* Returns a flow or rule that `eosin record` stored in the trace, or NULL after the last. */
const char *stored_entry(const struct cursor *cursor, const char *prefix, size_t index);

int stored_rules_add(struct rule_set *set, const struct cursor *cursor, struct error *error);
