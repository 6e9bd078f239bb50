/* Adds lines to a file or to standard output, and gives up on a reader that has stopped reading. */
#pragma once

#include <stdatomic.h>

#include "base/text.h"

/* A zeroed one is ready. One thread writes; any may set `is_hurried`. */
struct line_output {
    _Atomic bool is_hurried; /* it no longer waits for a reader at all */
    bool is_stalled;         /* nor does it until a line has gone through again */
    bool is_in_mid_line;
};

/* `path` is opened for each line, so that it can be rotated. NULL is standard output. */
int line_output_write(struct line_output *output, const char *path, const struct text *line,
                      struct error *error);
