/* Snapshots of one channel may hold the same events. A reader of several takes each only once. */
#pragma once

#include "ctf/catalogue.h"

/*
 * Returns the time up to which the trace only repeats snapshots that begin before it, or INT64_MIN.
 */
int64_t snapshot_repeats_until(const struct catalogue *catalogue, const struct trace *trace);

/* The most snapshots that the catalogue has of any one channel. */
size_t snapshot_count(const struct catalogue *catalogue);
