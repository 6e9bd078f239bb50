/* Rules and their flows, from the command line and from a trace. */
#pragma once

#include "analysis/rule/rule_set.h"
#include "cli/arguments.h"
#include "ctf/cursor.h"

/*
 * Adds what every --rules FILE, --flow and --rule gives, in their order. A command that has only
 * some of these options may call it too. One that wants only flows stops here, and reads
 * `set->flows.items[i]->source`.
 */
int rule_options_read(struct rule_set *set, const struct arguments *arguments, struct error *error);

/* Adds the trace's stored flows as spare ones, and its stored rules if the set has no rule. */
int stored_rules_add(struct rule_set *set, const struct cursor *cursor, struct error *error);
