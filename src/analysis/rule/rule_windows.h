/* The part of the rule engine that judges a flow's figures, window by window. */
#pragma once

#include "analysis/rule/rule_watch.h"

/* A flow has completed at the present time. */
int windows_add(struct rule_watch *watch, struct rule_scene *scene, struct chain *complete,
                int64_t duration, struct error *error);

/* Judges the open window if it is over, or if the source is. */
int windows_catch_up(struct rule_watch *watch, struct rule_scene *scene, bool at_end,
                     struct error *error);
