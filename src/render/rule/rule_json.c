#include "render/rule/rule_json.h"

#include <math.h>

#include "render/event_json.h"
#include "render/rule/rule_words.h"

static void add_steps(struct json *json, const struct rule_result *result,
                      const struct violation *violation)
{
    json_begin_array(json, "events");
    for (size_t i = 0; i < violation->length; i++) {
        const struct chain *step = violation_step(violation, i);
        event_json_step(json, rule_step_label(result, violation, i), step->time, chain_event(step));
    }
    json_end_array(json);
}

static void add_example(struct json *json, const struct rule_result *result,
                        const struct violation *violation)
{
    enum rule_kind kind = result->rule->kind;
    double value = violation->value;
    json_begin_object(json, NULL);
    json_signed(json, "begin", violation->begin);
    json_signed(json, "end", violation->end);
    if (kind == RULE_UNFINISHED || kind == RULE_EVENT)
        json_null(json, "value");
    else if (value == floor(value) && fabs(value) < 0x1p63)
        json_signed(json, "value", (int64_t)value);
    else
        json_real(json, "value", value);
    if (kind == RULE_FIGURE)
        json_unsigned(json, "flows", violation->flows);
    json_bool(json, "uncertain", violation->uncertain);
    json_bool(json, "cut_short", violation->cut_short);
    add_steps(json, result, violation);
    json_end_object(json);
}

static void add_rule(struct json *json, const struct rule_report *report,
                     const struct rule_result *result)
{
    struct text condition = {0};
    rule_words_condition(&condition, result->rule);
    json_begin_object(json, NULL);
    json_string(json, "name", result->rule->name);
    json_string(json, "condition", text_string(&condition));
    json_string(json, "verdict", rule_verdict_word(result->verdict));
    json_unsigned(json, "violations", result->counts.violations);
    json_unsigned(json, "uncertain", result->counts.uncertain);
    json_unsigned(json, "judged", result->counts.judged);
    json_unsigned(json, "undecided", result->counts.undecided);
    json_unsigned(json, "unwatched", result->counts.unwatched);
    json->out->failed |= condition.failed;
    text_free(&condition);

    json_begin_array(json, "examples");
    for (size_t i = 0; i < result->examples.count; i++)
        add_example(json, result, &result->examples.items[i].violation);
    json_end_array(json);

    json_begin_array(json, "notes");
    rule_notes(report, result, take_note_as_json, json);
    rule_report_notes(report, take_note_as_json, json);
    json_end_array(json);
    json_end_object(json);
}

void rule_json(struct json *json, const struct rule_report *report)
{
    json_begin_array(json, "rules");
    for (size_t i = 0; i < report->count; i++)
        add_rule(json, report, &report->results[i]);
    json_end_array(json);
}
