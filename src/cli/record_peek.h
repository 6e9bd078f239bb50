/* Looks at the buffer of the process of `record -p`, without holding or disturbing it. */
#pragma once

#include "collector/runtime.h"
#include "collector/source.h"

/* Returns its present buffer, which the caller closes, or NULL. */
struct source *peek_open(const struct runtime *runtime);

/* Returns the collector that holds it, by the pid that that knows as its own; or 0. */
uint32_t peek_holder(const struct source *source);
