#include "cli/rule_options.h"

#include <stdio.h>
#include <string.h>

#include "analysis/rule/rule_file.h"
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

int rule_sources_list(const struct rule_set *set, struct arena *arena, string_list *flows,
                      string_list *rules, struct error *error)
{
    bool is_whole = true;
    for (size_t i = 0; i < set->flows.count; i++)
        is_whole &= arena_push(arena, flows, set->flows.items[i]->source);
    for (size_t i = 0; i < set->rules.count; i++)
        is_whole &= arena_push(arena, rules, set->rules.items[i].source);
    if (!is_whole || !arena_push(arena, flows, NULL) || !arena_push(arena, rules, NULL))
        return error_no_memory(error);
    flows->count--;
    rules->count--;
    return 0;
}

const char *stored_entry(const struct cursor *cursor, const char *prefix, size_t index)
{
    char name[64];
    snprintf(name, sizeof(name), "%s%zu", prefix, index);
    const struct value *stored = cursor_env(cursor, name);
    return stored && stored->kind == VALUE_STRING ? stored->string.bytes : NULL;
}

int stored_rules_add(struct rule_set *set, const struct cursor *cursor, struct error *error)
{
    const char *rule;
    for (size_t i = 0; (rule = stored_entry(cursor, ENV_RULE_PREFIX, i)); i++)
        if (rule_set_add_rule(set, rule, (struct rule_origin){0}, error) < 0)
            return -1;
    return 0;
}
