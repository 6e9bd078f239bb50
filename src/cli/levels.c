#include "cli/levels.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "buffer/layout.h"
#include "query/suggestion.h"

static const char *const names[LEVEL_MAX + 1] = {
    "EMERG",        "ALERT",      "CRIT",           "ERR",           "WARNING",
    "NOTICE",       "INFO",       "DEBUG_SYSTEM",   "DEBUG_PROGRAM", "DEBUG_PROCESS",
    "DEBUG_MODULE", "DEBUG_UNIT", "DEBUG_FUNCTION", "DEBUG_LINE",    "DEBUG",
};

int parse_level(const char *given, uint8_t *level, struct error *error)
{
    bool prefixed = !strncasecmp(given, "TRACE_", 6) || !strncasecmp(given, "EOSIN_", 6);
    const char *name = given + (prefixed ? 6 : 0);
    struct suggestion known = {.nearest.wanted = name};
    for (*level = 0; *level <= LEVEL_MAX; ++*level) {
        char number[4];
        snprintf(number, sizeof(number), "%u", *level);
        bool is_short = *level > 6 && *level < LEVEL_MAX && !strcasecmp(name, names[*level] + 6);
        if (!strcasecmp(name, names[*level]) || !strcmp(given, number) || is_short)
            return 0;
        suggestion_offer(&known, names[*level]);
    }
    error_fill(error, ERROR_USAGE, 0, "there is no log level \"%s\"", given);
    error_add_suggestion(error, &known, "The levels are");
    return -1;
}

const char *level_name(uint64_t level)
{
    return level <= LEVEL_MAX ? names[level] : "?";
}
