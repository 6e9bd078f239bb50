/* What the summary of `eosin record` says of snapshots, and of the conditions for them. */
#pragma once

#include "cli/record_flight.h"

/* The bytes of the snapshots that are there. */
uint64_t snapshots_bytes(const struct record_flight *flight);

/* Each line is added after a newline. */
void snapshots_describe(const struct record_flight *flight, struct text *text);
void snapshots_suggest(const struct record_flight *flight, struct text *text);

/* Adds members to an open object. */
void snapshots_json(const struct record_flight *flight, struct json *json);
