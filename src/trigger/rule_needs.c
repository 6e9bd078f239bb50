#include "trigger/rule_needs.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/flow/flow_check.h"
#include "output/parcel_reader.h"

/* An event's name has a colon too, but never a blank after it. */
static bool has_rule_name(const char *condition)
{
    const char *at = condition + strspn(condition, " \t");
    const char *end = *at == '"' ? strchr(at + 1, '"') : at + strcspn(at, " \t:[<>");
    if (!end)
        return false;
    end += *at == '"';
    end += strspn(end, " \t");
    return *end == ':' && isspace((unsigned char)end[1]);
}

static bool has_rule(const struct rule_set *set, const char *start)
{
    for (size_t i = 0; i < set->rules.count; i++)
        if (strncmp(set->rules.items[i].source, start, strlen(start)) == 0)
            return true;
    return false;
}

static void add_rule_name(struct text *out, const char *name, unsigned number)
{
    bool is_plain = true;
    for (const char *at = name; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || *at == '_' || *at == '-';
    text_add(out, is_plain ? "" : "\"");
    for (; *name; name++)
        text_add_char(out, *name == '"' || *name == '\\' ? '_' : *name);
    if (number > 1)
        text_format(out, "-%u", number);
    text_add(out, is_plain ? ":" : "\":");
}

int trigger_add_condition(struct rule_set *set, const char *condition, const char *name,
                          struct error *error)
{
    struct text source = {0};
    if (!has_rule_name(condition)) {
        unsigned number = 0;
        do {
            source.length = 0;
            add_rule_name(&source, name, ++number);
        } while (!source.failed && has_rule(set, text_string(&source)));
        text_add_char(&source, ' ');
    }
    text_add(&source, condition);
    const char *string = text_string(&source);
    int result = source.failed ? error_no_memory(error)
                               : rule_set_add_rule(set, string, (struct rule_origin){0}, error);
    text_free(&source);
    return result;
}

int trigger_refuse_kernel_flow(const struct flow_definition *flow, struct error *error)
{
    if (!flow_is_ready_made(flow))
        return 0;
    return error_usage(error,
                       "the flow \"%s\" needs the kernel's events, which Eosin cannot record\n"
                       "record them with LTTng, and give the flow to \"eosin flows\" or \"eosin "
                       "check\" with that trace.",
                       flow->source);
}

int trigger_refuse_kernel_flows(const struct rule_set *set, struct error *error)
{
    for (size_t i = 0; i < set->flows.count; i++)
        if (trigger_refuse_kernel_flow(set->flows.items[i], error) < 0)
            return -1;
    return 0;
}

static bool add_once(struct arena *arena, string_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return arena_push(arena, list, arena_string(arena, name)) && !arena->failed;
}

static bool add_events(const struct flow_stage *stage, struct arena *arena, string_list *list)
{
    for (size_t i = 0; i < stage->patterns.count; i++)
        if (!add_once(arena, list, stage->patterns.items[i].name))
            return false;
    return !stage->unless || add_events(stage->unless, arena, list);
}

bool needs_add_patterns(const struct rule_set *set, struct arena *arena, string_list *list)
{
    bool has_memory = true;
    for (size_t i = 0; i < set->rules.count; i++) {
        const struct rule_definition *rule = set->rules.items[i].definition;
        const struct flow_definition *flow = rule->event ? NULL : set->flows.items[rule->flow];
        if (!flow)
            has_memory &= add_once(arena, list, rule->event);
        for (size_t j = 0; flow && j < flow->stages.count; j++)
            has_memory &= add_events(&flow->stages.items[j], arena, list);
    }
    return has_memory;
}

/* A plain name may mean a context too. But a plain `ip` is an address far more often. */
bool needs_add_context(const struct reference *reference, struct arena *arena, string_list *list)
{
    const char *name = reference->name;
    if (!name || strcmp(name, "vtid") == 0)
        return true;
    for (size_t i = 0; i < THREAD_FACT_COUNT; i++)
        if (strcmp(name, thread_fact_names[i]) == 0)
            return true;
    struct context context;
    struct error unknown;
    if (reference->scope != REFERENCE_CONTEXT && (strcmp(name, "ip") == 0 || strchr(name, ':') ||
                                                  context_find(&context, name, NULL, &unknown) < 0))
        return true;
    return add_once(arena, list, name);
}

static bool add_of_expression(const struct expression *expression, struct arena *arena,
                              string_list *list)
{
    for (size_t i = 0; expression && i < expression->references.count; i++)
        if (!needs_add_context(&expression->references.items[i], arena, list))
            return false;
    return true;
}

static bool add_of_stage(const struct flow_stage *stage, struct arena *arena, string_list *list)
{
    for (size_t i = 0; i < stage->keys.count; i++)
        if (!needs_add_context(&stage->keys.items[i].own, arena, list) ||
            !needs_add_context(&stage->keys.items[i].earlier, arena, list))
            return false;
    return add_of_expression(stage->condition, arena, list) &&
           needs_add_context(&stage->at, arena, list) &&
           (!stage->unless || add_of_stage(stage->unless, arena, list));
}

bool trigger_add_contexts(const struct rule_set *set, struct arena *arena, string_list *list)
{
    bool has_memory = true;
    for (size_t i = 0; i < set->rules.count; i++) {
        const struct rule_definition *rule = set->rules.items[i].definition;
        const struct flow_definition *flow = rule->event ? NULL : set->flows.items[rule->flow];
        has_memory &= add_of_expression(rule->filter, arena, list);
        for (size_t j = 0; flow && j < flow->stages.count; j++)
            has_memory &= add_of_stage(&flow->stages.items[j], arena, list);
    }
    return has_memory;
}

bool needs_add_flow(const struct flow_definition *flow, struct arena *arena, string_list *patterns,
                    string_list *contexts)
{
    for (size_t i = 0; i < flow->stages.count; i++)
        if (!add_events(&flow->stages.items[i], arena, patterns) ||
            !add_of_stage(&flow->stages.items[i], arena, contexts))
            return false;
    return true;
}

/* The classes that a trace of every event met so far would have. */
struct census {
    struct outlet outlet;
    struct parcel_reader reader;
    struct class_list classes;
};

static void take_metadata(struct outlet *outlet, const struct parcel *parcel)
{
    struct census *census = (struct census *)outlet;
    struct error error;
    if (parcel_reader_enter(&census->reader, parcel, &error) < 0)
        return;
    (void)class_list_add_trace(&census->classes, parcel_reader_trace(&census->reader), &error);
}

static void take_census(struct census *census, struct collector *collector,
                        const struct event_rule *matches, const string_list *contexts)
{
    struct event_rule rule = {.least_severe = UINT8_MAX};
    if (matches)
        rule = *matches;
    rule.filter = NULL;
    struct channel *channel = NULL;
    struct error error;
    if (channel_create(&channel, &(struct channel_config){.contexts = *contexts},
                       &collector->selection, &error) == 0 &&
        channel_add_rule(channel, &rule, &error) == 0 && channel_meet(channel, &collector->kinds))
        (void)channel_begin(channel, &census->outlet, &error);
    channel_free(channel);
}

void needs_review(const struct trigger_config *config, const string_list *contexts,
                  const struct captures *captures, const struct notes *notes)
{
    struct census census = {{take_metadata}};
    struct error error;
    take_census(&census, config->collector, config->matches, contexts);
    for (size_t i = 0; census.classes.count && config->rules && i < config->rules->rules.count; i++)
        if (rule_set_check_rule(config->rules, i, &census.classes, &error) < 0)
            note(notes, "%s", error.message);

    for (size_t i = 0; census.classes.count && i < captures->count; i++) {
        const struct capture *capture = &captures->items[i];
        bool exists = false;
        struct field field;
        for (size_t j = 0; j < census.classes.count; j++)
            exists |= reference_bind(&field, &capture->reference, census.classes.items[j]);
        if (!exists && reference_check(&capture->reference, capture->source, NULL, &census.classes,
                                       &error) < 0)
            note(notes, "--capture: %s", error.message);
    }
    free(census.classes.items);
    parcel_reader_free(&census.reader);
}

int needs_check_flow(struct collector *collector, const struct flow_definition *flow,
                     const string_list *contexts, struct error *error)
{
    struct census census = {{take_metadata}};
    take_census(&census, collector, NULL, contexts);
    int result = flow_check(flow, &census.classes, error);
    free(census.classes.items);
    parcel_reader_free(&census.reader);
    return result;
}
