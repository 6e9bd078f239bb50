/* The patterns of `=*`: `*`, `?`, `[abc]`, `[a-c]` and `[!abc]`, over characters of UTF-8. */
#pragma once

#include <stdbool.h>

#include "base/value.h"

/* False unless both are strings. A backslash, and a `[` that is never closed, are themselves. */
bool shell_pattern_matches(const struct value *pattern, const struct value *subject);
