/* The perf counters that can be contexts: perf:thread:NAME and perf:thread:raw:rHEX:LABEL. */
#pragma once

#include "base/error.h"
#include "buffer/layout.h"

/* Tries the counter too, so that one that cannot work here is refused with the cause. */
int perf_counter_find(struct counter *counter, const char *name, struct error *error);

/* NULL after the last. */
const char *perf_counter_name_at(size_t index);
