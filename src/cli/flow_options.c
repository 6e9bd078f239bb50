#include "cli/flow_options.h"

#include "cli/rule_options.h"
#include "ctf/eosin_env.h"

const struct option_spec flow_options[] = {
    {"flow", 0, "DEFINITION",
     "a flow to follow; may be repeated. By default, those that \"eosin record --flow\" stored in "
     "the trace"},
    {"rules", 0, "FILE",
     "take the flows in a rules file, or with - in standard input; may be repeated. \"eosin "
     "check\" "
     "takes its rules too"},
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

int given_flows_add(struct rule_set *set, const struct arguments *arguments, struct error *error)
{
    if (rule_options_read(set, arguments, error) < 0)
        return -1;
    if (option_given(arguments, "rules") && !set->flows.count)
        return error_usage(error, "%s has no flow; add one, as in: flow call = a -> b(id)",
                           option_value(arguments, "rules"));
    return 0;
}

int stored_flows_add(struct rule_set *set, const struct cursor *cursor, struct error *error)
{
    const char *flow;
    for (size_t i = 0; (flow = stored_entry(cursor, ENV_FLOW_PREFIX, i)); i++)
        if (rule_set_add_spare_flow(set, flow, error) < 0)
            return error_prefix(error, "stored in the trace: ");
    return 0;
}
