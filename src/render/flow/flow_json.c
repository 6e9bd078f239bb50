#include "render/flow/flow_json.h"

#include "render/chart_json.h"
#include "render/event_json.h"
#include "render/figures_view.h"
#include "render/flow/flow_notes.h"
#include "render/flow/why.h"

enum {
    MOST_GROUP_CURVES = 100
};

static void add_stages(struct json *json, const struct flow_results *results)
{
    json_begin_array(json, "stages");
    for (size_t i = 0; i < results->definition->stages.count; i++) {
        const struct stage_counts *counts = &results->stages[i];
        json_begin_object(json, NULL);
        json_string(json, "label", results->definition->stages.items[i].label);
        json_unsigned(json, "reached", counts->reached);
        json_unsigned(json, "unmatched", counts->unmatched);
        json_unsigned(json, "stopped", counts->stopped);
        json_unsigned(json, "skewed", counts->skewed);
        json_unsigned(json, "forgotten", counts->forgotten);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_figures(struct json *json, const struct flow_definition *definition,
                        const struct flow_figures *figures, bool hop_curves, bool total_curve)
{
    json_begin_array(json, "hops");
    for (size_t i = 0; i + 1 < definition->stages.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "from", definition->stages.items[i].label);
        json_string(json, "to", definition->stages.items[i + 1].label);
        figures_add_members(json, &figures->hops[i]);
        if (hop_curves)
            chart_json_curve(json, &figures->hops[i]);
        json_end_object(json);
    }
    json_end_array(json);

    json_begin_object(json, "total");
    figures_add_members(json, &figures->total);
    if (total_curve)
        chart_json_curve(json, &figures->total);
    json_end_object(json);
}

static void add_groups(struct json *json, const struct flow_results *results, bool charts)
{
    const struct flow_groups *groups = &results->groups;
    json_begin_array(json, "groups");
    for (size_t i = 0; i < groups->list.count; i++) {
        const struct flow_group *group = groups->list.items[i];
        json_begin_object(json, NULL);
        json_begin_object(json, "key");
        for (size_t j = 0; j < groups->fields.count; j++)
            json_value(json, groups->fields.items[j]->name, &group->values[j].value);
        json_end_object(json);
        add_figures(json, results->definition, &group->figures, false,
                    charts && groups->list.count <= MOST_GROUP_CURVES);
        json_end_object(json);
    }
    json_end_array(json);
    json_unsigned(json, "ungrouped", groups->left_out);
}

static void add_slow_flow(struct json *json, const struct flow_results *results,
                          const struct slow_flow *slow, bool why)
{
    json_begin_object(json, NULL);
    json_signed(json, "begin", slow->begin);
    json_signed(json, "duration", slow->duration);
    json_bool(json, "uncertain", slow->uncertain);
    json_begin_array(json, "events");
    for (size_t i = 0; i < results->definition->stages.count; i++) {
        const struct chain *chain = slow_flow_stage(slow, i);
        event_json_step(json, results->definition->stages.items[i].label, chain->time,
                        chain_event(chain));
    }
    json_end_array(json);
    if (why)
        why_json(json, results, slow);
    json_end_object(json);
}

void flow_json(struct json *json, const struct flow_results *results, struct flow_view view)
{
    json_begin_object(json, NULL);
    json_string(json, "name", results->definition->name);
    json_string(json, "definition", results->definition->source);
    json_unsigned(json, "uncertain", results->uncertain);
    json_unsigned(json, "skewed", results->skewed);
    add_stages(json, results);
    add_figures(json, results->definition, &results->figures, view.charts, view.charts);
    add_groups(json, results, view.charts);
    if (view.charts)
        chart_json_timeline(json, &results->timeline);

    json_begin_array(json, "top");
    for (size_t i = 0; i < results->slowest.count && i < view.top; i++)
        add_slow_flow(json, results, &results->slowest.items[i], view.why);
    json_end_array(json);
    if (view.why)
        causes_json(json, results);

    json_begin_array(json, "notes");
    flow_notes(results, take_note_as_json, json);
    json_end_array(json);
    json_end_object(json);
}
