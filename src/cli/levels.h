/* Log levels, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Takes LTTng's spellings too: TRACE_INFO, info, 6. */
int parse_level(const char *given, uint8_t *level, struct error *error);

/* Returns "?" for a number that is no level. */
const char *level_name(uint64_t level);
