/* Asks the daemon for what `eosin top` shows. */
#pragma once

#include "analysis/rule/rule_set.h"
#include "control/connection.h"

/* Fill the first four members, and leave the rest zero. */
struct sampler {
    struct eosin_ctl *ctl;
    const char *session; /* or NULL for all */
    const struct rule_set *given;
    int64_t window;

    struct json_object *frame; /* the latest, as docs/live.md describes it */
    uint64_t taken;            /* when, by CLOCK_MONOTONIC */
};

/*
 * Replaces the frame. The first call fails if the daemon refuses, or lacks the session. Later such
 * trouble goes to the frame's notes, since it may pass.
 */
int sampler_take(struct sampler *sampler, struct error *error);
void sampler_free(struct sampler *sampler);
