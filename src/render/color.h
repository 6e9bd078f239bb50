/* The terminal's escape sequences, as babeltrace2 uses them. */
#pragma once

#define COLOR_RESET "\033[0m"
#define COLOR_VALUE "\033[1m"
#define COLOR_FIELD "\033[36m"
#define COLOR_UNKNOWN "\033[1m\033[1m\033[31m"
#define COLOR_TIME "\033[1m\033[1m\033[33m"
#define COLOR_EVENT "\033[1m\033[1m\033[35m"
