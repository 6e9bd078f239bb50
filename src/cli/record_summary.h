/* What `eosin record` says at its end. */
#pragma once

#include "base/json.h"
#include "collector/collector.h"

struct record_result {
    const struct collector *collector;
    const struct session *session;
    const char *folder;
    uint64_t duration; /* ns */
};

/* On standard error, since standard output is the recorded program's. */
void record_summary_say(const struct record_result *result);

/* Adds members to an open object. */
void record_summary_json(const struct record_result *result, struct json *json);
