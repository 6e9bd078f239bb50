/* A point in a trace's time, as people type it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/*
 * Takes a date and time (2026-12-25 10:15:09.5), a time on the day of `first` (10:15:09.5), a
 * duration after `first` (+2s or 2s), seconds from the clock's origin (1798187890.25), or, if the
 * number is whole and too large for that, nanoseconds. Fails with ERROR_USAGE.
 */
int parse_moment(const char *string, int64_t first, bool gmt, int64_t *ns, struct error *error);

/* False if parse_moment() will not use `first`. */
bool moment_needs_first(const char *string);
