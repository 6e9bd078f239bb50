/* What a watcher's channel must carry for a set of rules, and whether programs have that. */
#pragma once

#include "trigger/evidence.h"
#include "trigger/trigger.h"

/* These add to a list that is the arena's, and are false if memory is short. */
bool needs_add_patterns(const struct rule_set *set, struct arena *arena, string_list *list);
bool needs_add_context(const struct reference *reference, struct arena *arena, string_list *list);
bool needs_add_flow(const struct flow_definition *flow, struct arena *arena, string_list *patterns,
                    string_list *contexts);

/* Fails if the flow names an event or field that no program has had so far. */
int needs_check_flow(struct collector *collector, const struct flow_definition *flow,
                     const string_list *contexts, struct error *error);

/* As trigger_review(), for a watcher whose channel has these contexts. */
void needs_review(const struct trigger_config *config, const string_list *contexts,
                  const struct captures *captures, const struct notes *notes);
