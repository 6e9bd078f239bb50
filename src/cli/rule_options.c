#include "cli/rule_options.h"

#include <stdio.h>
#include <string.h>

#include "analysis/rule/rule_file.h"
#include "cli/flow_options.h"
#include "ctf/eosin_env.h"

int rule_options_read(struct rule_set *set, const struct arguments *arguments, struct error *error)
{
    const struct rule_origin nowhere = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < arguments->options.count; i++) {
        const struct given_option *option = &arguments->options.items[i];
        if (strcmp(option->spec->name, "rules") == 0)
            result = rule_file_read(set, option->value, error);
        else if (strcmp(option->spec->name, "flow") == 0)
            result = rule_set_add_flow(set, option->value, nowhere, error);
        else if (strcmp(option->spec->name, "rule") == 0)
            result = rule_set_add_rule(set, option->value, nowhere, error);
    }
    return result;
}

int stored_rules_add(struct rule_set *set, const struct cursor *cursor, struct error *error)
{
    const char *flow;
    for (size_t i = 0; (flow = stored_flow(cursor, i)); i++)
        if (rule_set_add_spare_flow(set, flow, error) < 0)
            return error_prefix(error, "stored in the trace: ");
    if (set->rules.count)
        return 0;
    for (size_t i = 0;; i++) {
        char name[64];
        snprintf(name, sizeof(name), ENV_RULE_PREFIX "%zu", i);
        const struct value *rule = cursor_env(cursor, name);
        if (!rule || rule->kind != VALUE_STRING)
            return 0;
        if (rule_set_add_rule(set, rule->string.bytes, (struct rule_origin){0}, error) < 0)
            return -1;
    }
}
