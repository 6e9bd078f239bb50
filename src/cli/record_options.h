/* The options of `eosin record`, checked before anything is run or written. */
#pragma once

#include <sys/types.h>

#include "analysis/rule/rule_set.h"
#include "base/arena.h"
#include "cli/arguments.h"
#include "cli/record_flight_options.h"
#include "collector/channel.h"

extern const struct option_spec record_option_specs[];

struct record_options {
    struct channel_config channel;
    struct event_rule selection;
    const char *folder;
    char **command; /* or NULL, with a pid */
    pid_t pid;
    int64_t duration; /* 0 for no limit */
    bool json;
    struct snapshot_options snapshots;
    struct rule_set rules; /* resolved; with the snapshots' conditions */
    struct arena arena;    /* holds the lists */
};

/* Free them afterwards, even if this fails. */
int record_options_read(struct record_options *options, const struct arguments *arguments,
                        struct error *error);
void record_options_free(struct record_options *options);

/* Reads --trace-format, which `create` has too. */
int trace_format_read(bool *is_ctf2, const struct arguments *arguments, struct error *error);
