#include "trigger/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "render/event_json.h"
#include "render/rule/rule_words.h"
#include "render/time_text.h"

int captures_parse(struct captures *captures, const string_list *sources, struct error *error)
{
    if (!(captures->items = calloc(sources->count + 1, sizeof(*captures->items))))
        return error_no_memory(error);
    while (captures->count < sources->count) {
        struct capture *capture = &captures->items[captures->count];
        capture->source = sources->items[captures->count++];
        capture->reader.reference = &capture->reference;
        struct scanner scanner = {.source = capture->source, .error = error};
        if (reference_scan(&capture->reference, &scanner) < 0 ||
            (*scanner_rest(&scanner) && scanner_expected(&scanner, "one field and no more") < 0))
            return error_prefix(error, "--capture: ");
    }
    return 0;
}

void captures_free(struct captures *captures)
{
    for (size_t i = 0; i < captures->count; i++) {
        field_reader_free(&captures->items[i].reader);
        reference_free(&captures->items[i].reference);
    }
    free(captures->items);
}

void event_rule_words(struct text *out, const struct event_rule *rule)
{
    for (size_t i = 0; i < rule->patterns.count; i++)
        text_format(out, "%s%s", i ? ", " : "", rule->patterns.items[i]);
    text_add(out, rule->patterns.count ? "" : "*");
    for (size_t i = 0; i < rule->exclusions.count; i++)
        text_format(out, "%s%s", i ? ", " : " except ", rule->exclusions.items[i]);
    if (rule->filter)
        text_format(out, " [%s]", rule->filter);
}

static void add_event(struct firing *firing, struct json *json, const char *label, int64_t time,
                      const struct event *event)
{
    struct field field;
    struct value vtid = {0};
    if (field_find(&field, event->class, "vtid", IN_STREAM_CONTEXT))
        field_read(&field, event, &vtid);
    struct firing_event kept = {strdup(event->class->name), event->cycles,
                                (int64_t)vtid.unsigned_integer};
    if (!kept.name || !array_push(&firing->events, kept)) {
        free(kept.name);
        json->out->failed = true;
    }
    firing->clock_offset = event->class->clock_offset;
    event_json_step(json, label, time, event);
}

/* A gap that is still open will be longer than it is now. */
static void add_reason(struct text *out, const struct rule_result *result,
                       const struct violation *violation)
{
    const struct rule_definition *rule = result->rule;
    const char *subject =
        result->flow ? result->flow->name : chain_event(violation_step(violation, 0))->class->name;
    bool is_clause = rule->kind == RULE_FIGURE || rule->kind == RULE_UNFINISHED;
    text_format(out, "%s%s ", subject, is_clause ? ":" : "");
    if (rule->kind == RULE_SILENT && violation->cut_short) {
        bool just_passed = violation->value <= (double)rule->limit + 1;
        text_format(out, "silent for over %s, from ",
                    format_duration(just_passed ? (double)rule->limit : violation->value).string);
        time_text_add(out, &(struct time_style){0}, violation->begin);
    } else {
        rule_words_violation(out, result, violation);
    }
    text_add(out, violation->uncertain ? " (uncertain: events were lost)" : "");
}

struct firing *firing_of_violation(const struct rule_set *set, const struct violation *violation)
{
    struct firing *firing = calloc(1, sizeof(*firing));
    if (!firing)
        return NULL;
    const struct rule_definition *rule = set->rules.items[violation->rule].definition;
    struct rule_result result = {rule, rule->event ? NULL : set->flows.items[rule->flow]};
    firing->rule = rule;
    firing->flow = result.flow;
    firing->begin = violation->begin;
    firing->end = violation->end;
    firing->value =
        rule->kind == RULE_UNFINISHED || rule->kind == RULE_EVENT ? NAN : violation->value;
    rule_words_condition(&firing->condition, rule);
    add_reason(&firing->reason, &result, violation);

    struct json json = {.out = &firing->details};
    if (rule->kind == RULE_FIGURE)
        json_unsigned(&json, "flows", violation->flows);
    json_bool(&json, "uncertain", violation->uncertain);
    json_bool(&json, "cut_short", violation->cut_short);
    json_begin_array(&json, "events");
    for (size_t i = 0; i < violation->length; i++) {
        const struct chain *step = violation_step(violation, i);
        add_event(firing, &json, rule_step_label(&result, violation, i), step->time,
                  chain_event(step));
    }
    json_end_array(&json);
    return firing;
}

static void add_capture(struct json *json, struct capture *capture, const struct event *event)
{
    struct value value;
    const struct field *field = field_reader_read(&capture->reader, event, &value);
    if (!field) {
        json->out->failed = true;
        return;
    }
    json_begin_object(json, NULL);
    json_string(json, "name", capture->source);
    if (value.kind == VALUE_ABSENT && field->node && !capture->reference.path.count) {
        struct view view = event_view(event, field->node->region);
        event_json_node(json, "value", &view, field->node);
    } else {
        json_value(json, "value", &value);
    }
    const struct field_type *type = field->type;
    if (type && (type->kind == TYPE_ARRAY ? type->element : type)->kind == TYPE_REAL)
        json_bool(json, "real", true);
    json_end_object(json);
}

struct firing *firing_of_match(const struct event_rule *rule, struct captures *captures,
                               const struct event *event)
{
    struct firing *firing = calloc(1, sizeof(*firing));
    if (!firing)
        return NULL;
    firing->begin = firing->end = event->time;
    firing->value = NAN;
    event_rule_words(&firing->condition, rule);
    text_format(&firing->reason, "%s at ", event->class->name);
    time_text_add(&firing->reason, &(struct time_style){0}, event->time);

    struct json json = {.out = &firing->details};
    json_begin_array(&json, "captures");
    for (size_t i = 0; i < captures->count; i++)
        add_capture(&json, &captures->items[i], event);
    json_end_array(&json);
    json_begin_array(&json, "events");
    add_event(firing, &json, event->class->name, event->time, event);
    json_end_array(&json);
    return firing;
}
