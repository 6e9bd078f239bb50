/* The options of `eosin record` that keep it in memory, and say when to write a snapshot. */
#pragma once

#include "analysis/rule/rule_set.h"
#include "cli/arguments.h"
#include "collector/channel.h"

extern const struct option_spec snapshot_option_specs[];

struct snapshot_options {
    uint64_t size;  /* of the memory; 0 if all is written as it comes */
    bool on_demand; /* on SIGUSR1 and at the end */

    struct rule_set conditions; /* resolved; the rest is about them */
    int64_t before, after, cooldown;
    bool worst_so_far;
    uint64_t space;
    string_list commands;
    bool prints_json;
    const char *json_file; /* or NULL */
};

/*
 * `rules` has the other options' flows and rules, and is not yet resolved. The conditions are added
 * to it too. Free `conditions` afterwards, even if this fails.
 */
int snapshot_options_read(struct snapshot_options *options, const struct arguments *arguments,
                          struct rule_set *rules, struct arena *arena, struct error *error);
