#include "cli/flow_options.h"

#include <stdio.h>

#include "ctf/eosin_env.h"

const struct option_spec flow_options[] = {
    {"flow", 0, "DEFINITION",
     "a flow to follow; may be repeated. By default, those that \"eosin record --flow\" stored in "
     "the trace"},
    {"skew", 0, "DURATION",
     "how long an event waits for its chain to appear from another thread (default 1us; give more "
     "between machines)"},
    {"max-open", 0, "N", "how many chains each stage keeps (default 262144)"},
    {0},
};

int flow_limits_read(struct flow_limits *limits, const struct arguments *arguments,
                     struct error *error)
{
    *limits = (struct flow_limits){FLOW_DEFAULT_SKEW, FLOW_DEFAULT_MAX_OPEN};
    if (option_duration(arguments, "skew", &limits->skew, error) < 0 ||
        option_count(arguments, "max-open", &limits->max_open, error) < 0)
        return -1;
    if (limits->max_open == 0)
        return error_usage(error, "--max-open: with room for no chain, nothing could match; "
                                  "give 1 or more");
    return 0;
}

const char *stored_flow(const struct cursor *cursor, size_t index)
{
    char name[64];
    snprintf(name, sizeof(name), ENV_FLOW_PREFIX "%zu", index);
    const struct value *stored = cursor_env(cursor, name);
    return stored && stored->kind == VALUE_STRING ? stored->string.bytes : NULL;
}
