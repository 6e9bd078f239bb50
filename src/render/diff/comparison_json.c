#include <math.h>

#include "render/diff/comparison_view.h"
#include "render/diff/comparison_words.h"

static void add_number(struct json *json, const char *key, double number)
{
    if (isfinite(number))
        json_real(json, key, number);
    else
        json_null(json, key);
}

static void add_change(struct json *json, const struct change *change, enum figure figure)
{
    double difference = change->new - change->old;
    add_number(json, "old", change->old);
    add_number(json, "new", change->new);
    add_number(json, "change", difference);
    add_number(json, "percent", 100 * change_relative(change, difference));
    add_number(json, "low", change->low);
    add_number(json, "high", change->high);
    json_string(json, "verdict", verdict_word(change->verdict, figure));
}

static void add_ends(struct json *json, const struct comparison *comparison, size_t series)
{
    const struct flow_stage *stages = comparison->definition->stages.items;
    if (series == comparison->hop_count)
        return;
    json_string(json, "from", stages[series].label);
    json_string(json, "to", stages[series + 1].label);
}

static void add_series(struct json *json, const char *key, const struct comparison *comparison,
                       size_t index)
{
    const struct compared_series *series = &comparison->series[index];
    json_begin_object(json, key);
    add_ends(json, comparison, index);
    json_string(json, "verdict", verdict_word(series_verdict(series), FIGURE_MEAN));
    for (enum figure figure = 0; figure < REPORTED_FIGURES; figure++) {
        json_begin_object(json, figure_names[figure]);
        add_change(json, &series->changes[figure], figure);
        json_end_object(json);
    }
    json_end_object(json);
}

static void add_stage(struct json *json, const struct comparison *comparison, size_t stage)
{
    json_begin_object(json, NULL);
    json_string(json, "label", comparison->definition->stages.items[stage].label);
    for (size_t run = 0; run < RUNS; run++) {
        const struct stage_counts *counts = &comparison->runs[run].results->stages[stage];
        json_begin_object(json, run_names[run]);
        json_unsigned(json, "reached", counts->reached);
        json_unsigned(json, "stopped", counts->stopped);
        json_unsigned(json, "unmatched", counts->unmatched);
        json_end_object(json);
    }
    json_end_object(json);
}

static void add_comparison(struct json *json, const struct comparison *comparison)
{
    size_t hops = comparison->hop_count;
    json_begin_object(json, NULL);
    json_string(json, "name", comparison->definition->name);
    json_string(json, "definition", comparison->definition->source);
    json_string(json, "verdict",
                verdict_word(series_verdict(&comparison->series[hops]), FIGURE_MEAN));
    json_begin_object(json, "count");
    for (size_t run = 0; run < RUNS; run++)
        json_unsigned(json, run_names[run], comparison->runs[run].blocks.flows);
    json_end_object(json);

    json_begin_array(json, "stages");
    for (size_t i = 0; i <= hops; i++)
        add_stage(json, comparison, i);
    json_end_array(json);
    json_begin_array(json, "hops");
    for (size_t i = 0; i < hops; i++)
        add_series(json, NULL, comparison, i);
    json_end_array(json);
    add_series(json, "total", comparison, hops);

    json_begin_array(json, "notes");
    comparison_notes(comparison, take_note_as_json, json);
    json_end_array(json);
    json_end_object(json);
}

static void add_threshold(struct json *json, const struct threshold *threshold)
{
    static const char *const outcomes[] = {
        [OUTCOME_WITHIN] = "within",
        [OUTCOME_NOISE] = "noise",
        [OUTCOME_EXCEEDED] = "exceeded",
        [OUTCOME_EMPTY] = "empty",
    };
    json_begin_object(json, NULL);
    json_string(json, "condition", threshold->source);
    json_string(json, "flow", threshold->comparison->definition->name);
    add_ends(json, threshold->comparison, threshold->series);
    json_string(json, "figure", figure_names[threshold->figure]);
    add_change(json, &threshold->change, threshold->figure);
    json_string(json, "outcome", outcomes[threshold->outcome]);
    json_bool(json, "failed", threshold_fails(threshold));

    struct text message = {0};
    threshold_describe(&message, threshold, "->");
    text_format(&message, " %s", threshold_conclusion(threshold));
    json_string(json, "message", text_string(&message));
    json->out->failed |= message.failed;
    text_free(&message);
    json_end_object(json);
}

void comparisons_json(struct json *json, const struct comparisons *comparisons,
                      const struct thresholds *thresholds)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "flows");
    for (size_t i = 0; i < comparisons->count; i++)
        add_comparison(json, comparisons->items[i]);
    json_end_array(json);
    json_begin_array(json, "thresholds");
    for (size_t i = 0; i < thresholds->count; i++)
        add_threshold(json, &thresholds->items[i]);
    json_end_array(json);
    json_bool(json, "failed", thresholds_fail(thresholds));
    json_end_object(json);
}
