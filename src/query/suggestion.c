#include "query/suggestion.h"

#include <string.h>

#include "base/array.h"

enum {
    LINE_COLUMNS = 82
};

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    for (size_t i = 0; i < suggestion->count; i++)
        if (strcmp(suggestion->listed[i], name) == 0)
            return;
    nearest_offer(&suggestion->nearest, name);
    if (suggestion->count < COUNT_OF(suggestion->listed))
        suggestion->listed[suggestion->count++] = name;
    else
        suggestion->more = true;
}

void error_add_suggestion(struct error *error, const struct suggestion *suggestion,
                          const char *introduction)
{
    if (!suggestion->nearest.best)
        return;
    error_add_after(error, "\ndid you mean \"%s\"? %s", suggestion->nearest.best, introduction);
    for (size_t i = 0; i < suggestion->count; i++) {
        const char *name = suggestion->listed[i], *line = strrchr(error->message, '\n');
        bool fits = line && strlen(line) + strlen(name) < LINE_COLUMNS;
        error_add_after(error, "%s%c%s", i ? "," : "", fits ? ' ' : '\n', name);
    }
    error_add_after(error, "%s", suggestion->more ? " and more." : ".");
}
