/* What `eosin record` says at its end. */
#pragma once

#include "base/json.h"
#include "cli/record_flight.h"
#include "collector/collector.h"
#include "output/framer.h"

struct record_result {
    const struct collector *collector;
    const struct channel *channel;
    struct framer_counts written;
    const struct record_options *options;
    uint64_t duration;                  /* ns */
    const struct record_flight *flight; /* or NULL; with it, `written` is what reached memory */
};

/* On standard error, since standard output is the recorded program's. */
void record_summary_say(const struct record_result *result);

/* Adds members to an open object. */
void record_summary_json(const struct record_result *result, struct json *json);
