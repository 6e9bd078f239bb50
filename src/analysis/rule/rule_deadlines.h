/* The part of the rule engine that judges the "unfinished" rules of one flow. */
#pragma once

#include "analysis/rule/rule_watch.h"

/* Zero it, set the first two members and add the rules. It uses the annex of the flow's chains. */
struct rule_deadlines {
    struct flow_matcher *matcher;
    uint64_t max_open;

    struct watch_list watches;       /* the least patient first */
    ARRAY(struct open_start *) heap; /* the next to be due first */
    struct pool pool;
    uint64_t starts;
};

/* False when memory is short. */
bool deadlines_add_rule(struct rule_deadlines *deadlines, struct rule_watch *watch);

/* These take what the flow's matcher reports. */
int deadlines_reach(struct rule_deadlines *deadlines, struct rule_scene *scene, struct chain *chain,
                    size_t stage, struct error *error);
void deadlines_complete(struct rule_deadlines *deadlines, const struct chain *first);

int deadlines_catch_up(struct rule_deadlines *deadlines, struct rule_scene *scene, bool at_end,
                       struct error *error);

/* It leaves the chains to the matcher. */
void deadlines_free(struct rule_deadlines *deadlines);
