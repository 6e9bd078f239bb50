#include "analysis/rule/rule_set.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/flow/flow_check.h"

int rule_origin_blame(struct rule_origin origin, const char *source, struct error *error)
{
    if (!origin.file)
        return -1;
    for (size_t at = 0; at < error->position && source[at]; at++)
        origin.line += source[at] == '\n';
    return error_prefix(error, "%s:%zu: ", origin.file, origin.line);
}

static bool keep_origin(struct rule_set *set, struct rule_origin *origin)
{
    return !origin->file || (origin->file = arena_string(&set->arena, origin->file));
}

static int name_is_taken(const char *kind, const char *name, const char *source,
                         struct rule_origin other, struct error *error)
{
    const char *found = strstr(source, name);
    size_t at = found ? (size_t)(found - source) : 0;
    (void)error_at(error, source, span_between(at, found ? at + strlen(name) : at),
                   "there is already a %s named \"%s\"", kind, name);
    if (other.file)
        error_add_after(error, "\nthe other is at %s:%zu;", other.file, other.line);
    return error_append(error, "%cgive each a name of its own.", other.file ? ' ' : '\n');
}

/* Returns the first with the name from `index` on, or the number of flows if there is none. */
static size_t flow_named(const struct rule_set *set, const char *name, size_t index)
{
    while (index < set->flows.count && strcmp(set->flows.items[index]->name, name) != 0)
        index++;
    return index;
}

/* Returns 1 if the flow is to be added, 0 if another one stands for it, or -1. */
static int admit_flow(const struct rule_set *set, const struct flow_definition *flow,
                      struct rule_origin origin, bool is_spare, struct error *error)
{
    for (size_t i = 0; (i = flow_named(set, flow->name, i)) < set->flows.count; i++) {
        struct rule_origin other = set->flow_origins.items[i];
        if (strcmp(set->flows.items[i]->source, flow->source) == 0 ||
            (is_spare && i < set->flows.count - set->spare_flows))
            return 0;
        if (origin.file || other.file) {
            name_is_taken("flow", flow->name, flow->source, other, error);
            return rule_origin_blame(origin, flow->source, error);
        }
    }
    return 1;
}

static int add_flow(struct rule_set *set, const char *source, struct rule_origin origin,
                    bool is_spare, struct error *error)
{
    struct flow_definition *flow;
    if (!keep_origin(set, &origin) || !array_reserve(&set->flows, set->flows.count + 1) ||
        !array_reserve(&set->flow_origins, set->flows.count + 1))
        return error_no_memory(error);
    if (flow_definition_parse(&flow, source, error) < 0)
        return rule_origin_blame(origin, source, error);

    int admitted = admit_flow(set, flow, origin, is_spare, error);
    if (admitted <= 0) {
        flow_definition_free(flow);
        return admitted;
    }
    set->flows.items[set->flows.count++] = flow;
    set->flow_origins.items[set->flow_origins.count++] = origin;
    set->spare_flows += is_spare;
    return 0;
}

int rule_set_add_flow(struct rule_set *set, const char *source, struct rule_origin origin,
                      struct error *error)
{
    return add_flow(set, source, origin, false, error);
}

int rule_set_add_spare_flow(struct rule_set *set, const char *source, struct error *error)
{
    return add_flow(set, source, (struct rule_origin){0}, true, error);
}

int rule_set_add_rule(struct rule_set *set, const char *source, struct rule_origin origin,
                      struct error *error)
{
    struct rule_entry entry = {origin, arena_string(&set->arena, source)};
    if (!entry.source || !keep_origin(set, &entry.origin) || !array_push(&set->rules, entry))
        return error_no_memory(error);
    return 0;
}

static int refuse_namesakes(const struct rule_set *set, const struct rule_definition *rule,
                            struct error *error)
{
    const struct flow_definition *flow = set->flows.items[rule->flow];
    size_t other = flow_named(set, flow->name, rule->flow + 1);
    if (other == set->flows.count)
        return 0;
    (void)error_usage(error,
                      "more than one flow is named \"%s\":\n  %s\n  %s\n"
                      "give each a name of its own, as in NAME = a -> b.",
                      flow->name, flow->source, set->flows.items[other]->source);
    return rule_definition_blame(rule, error);
}

static int resolve_rule(struct rule_set *set, struct rule_entry *entry, struct error *error)
{
    if (rule_definition_parse(&entry->definition, entry->source, &set->flows, error) < 0)
        return -1;
    const char *name = entry->definition->name;
    for (const struct rule_entry *other = set->rules.items; other < entry; other++)
        if (strcmp(other->definition->name, name) == 0)
            return name_is_taken("rule", name, entry->source, other->origin, error);
    return entry->definition->event ? 0 : refuse_namesakes(set, entry->definition, error);
}

int rule_set_resolve(struct rule_set *set, struct error *error)
{
    for (size_t i = 0; i < set->rules.count; i++) {
        struct rule_entry *entry = &set->rules.items[i];
        if (resolve_rule(set, entry, error) < 0)
            return rule_origin_blame(entry->origin, entry->source, error);
    }
    return 0;
}

int rule_set_check_flow(const struct rule_set *set, size_t index, const struct class_list *classes,
                        struct error *error)
{
    const struct flow_definition *flow = set->flows.items[index];
    if (flow_check(flow, classes, error) < 0)
        return rule_origin_blame(set->flow_origins.items[index], flow->source, error);
    return 0;
}

/* With every event at time 0, such a rule would be kept whatever had happened. */
static bool needs_missing_clock(const struct rule_definition *rule,
                                const struct class_list *classes)
{
    for (size_t i = 0; i < classes->count; i++)
        if (classes->items[i]->has_time)
            return false;
    return classes->count && rule->kind != RULE_EVENT &&
           (rule->figure != RULE_COUNT || rule->window);
}

int rule_set_check_rule(const struct rule_set *set, size_t rule, const struct class_list *classes,
                        struct error *error)
{
    const struct rule_entry *entry = &set->rules.items[rule];
    const struct rule_definition *definition = entry->definition;
    if (needs_missing_clock(definition, classes)) {
        (void)error_at(error, entry->source, definition->condition_span,
                       "this is about time, but the trace has no clock");
        rule_definition_blame(definition, error);
        return rule_origin_blame(entry->origin, entry->source, error);
    }
    if (!definition->event)
        return rule_set_check_flow(set, definition->flow, classes, error);

    struct class_list own = {0};
    int result = class_list_add_matching(&own, classes, definition->event, entry->source,
                                         definition->event_span, error);
    if (result < 0 && flow_named(set, definition->event, 0) < set->flows.count)
        error_add_after(error, "\n\"%s\" is a flow, but this kind of rule is about an event.",
                        definition->event);
    if (result == 0 && definition->filter)
        result = expression_check(definition->filter, definition->event, &own, error);
    free(own.items);
    if (result == 0)
        return 0;
    rule_definition_blame(definition, error);
    return rule_origin_blame(entry->origin, entry->source, error);
}

int rule_set_check_names(const struct rule_set *set, const struct class_list *classes,
                         struct error *error)
{
    for (size_t i = 0; i < set->flows.count - set->spare_flows; i++)
        if (rule_set_check_flow(set, i, classes, error) < 0)
            return -1;
    for (size_t i = 0; i < set->rules.count; i++)
        if (rule_set_check_rule(set, i, classes, error) < 0)
            return -1;
    return 0;
}

void rule_set_free(struct rule_set *set)
{
    for (size_t i = 0; i < set->flows.count; i++)
        flow_definition_free(set->flows.items[i]);
    for (size_t i = 0; i < set->rules.count; i++)
        rule_definition_free(set->rules.items[i].definition);
    free(set->flows.items);
    free(set->flow_origins.items);
    free(set->rules.items);
    arena_free(&set->arena);
    *set = (struct rule_set){0};
}
