#include "render/period/period_json.h"

#include <math.h>
#include <stdlib.h>

#include "render/chart_json.h"
#include "render/figures_view.h"

enum {
    MOST_GROUPS_WITH_CURVES = 100
};

struct writer {
    struct json *json;
    const struct period_results *results;
    const struct period_view *view;
    uint64_t *bins;
};

static void add_figure(struct json *json, const char *key, double figure)
{
    if (isnan(figure))
        json_null(json, key);
    else if (figure == floor(figure) && fabs(figure) < 0x1p63)
        json_signed(json, key, (int64_t)figure);
    else
        json_real(json, key, figure);
}

static void add_digest(struct json *json, const struct digest *digest)
{
    static const char *const keys[DIGEST_FIGURES] = {"min",   "p50", "p90",  "p99",
                                                     "p99.9", "max", "mean", "stdev"};
    json_unsigned(json, "count", digest->count);
    for (int i = 0; i < DIGEST_FIGURES; i++)
        add_figure(json, keys[i], digest->figures[i]);
    add_figure(json, "total", digest->total);
}

static bool has_bins(const struct writer *writer, const struct sample *sample)
{
    struct bin_range range = binning_range(&writer->view->binning, sample);
    return range.low < range.high;
}

static void add_edges(const struct writer *writer, const struct sample *sample)
{
    json_begin_array(writer->json, "edges");
    for (size_t i = 0; i <= writer->view->binning.count; i++)
        add_figure(writer->json, NULL, binning_edge(&writer->view->binning, sample, i));
    json_end_array(writer->json);
}

static void add_bin_counts(const struct writer *writer, const struct sample *sample)
{
    binning_fill(&writer->view->binning, sample, writer->bins);
    json_begin_array(writer->json, "counts");
    for (size_t i = 0; i < writer->view->binning.count; i++)
        json_unsigned(writer->json, NULL, writer->bins[i]);
    json_end_array(writer->json);
}

static void add_freq(const struct writer *writer, const struct sample *sample)
{
    if (!writer->view->freq)
        return;
    if (!has_bins(writer, sample)) {
        json_null(writer->json, "freq");
        return;
    }
    json_begin_object(writer->json, "freq");
    add_edges(writer, sample);
    add_bin_counts(writer, sample);
    json_end_object(writer->json);
}

static void add_pair(const struct writer *writer, const struct period_row *row, size_t descendant,
                     bool with_zeros)
{
    static const char *const keys[MEASURE_KINDS] = {"time", "share", "instances"};
    json_begin_object(writer->json, with_zeros ? "all" : "active");
    for (int kind = 0; kind < MEASURE_KINDS; kind++) {
        struct sample sample = sample_of_pair(row, descendant, kind, with_zeros);
        struct digest digest = sample_digest(&sample);
        json_begin_object(writer->json, keys[kind]);
        add_digest(writer->json, &digest);
        add_freq(writer, &sample);
        json_end_object(writer->json);
    }
    json_end_object(writer->json);
}

static void add_pairs(const struct writer *writer, const struct period_row *rows)
{
    const struct period_set *set = writer->results->set;
    json_begin_array(writer->json, "per_parent");
    for (size_t i = 0; i < set->periods.count; i++) {
        for (size_t j = 0; j < set->periods.items[i]->descendant_count; j++) {
            if (!periods_show_pair(writer->results, rows, i, j))
                continue;
            json_begin_object(writer->json, NULL);
            json_string(writer->json, "ancestor", set->periods.items[i]->name);
            json_string(writer->json, "name", set->periods.items[i + 1 + j]->name);
            add_pair(writer, &rows[i], j, false);
            add_pair(writer, &rows[i], j, true);
            json_end_object(writer->json);
        }
    }
    json_end_array(writer->json);
}

static void add_fates(const struct writer *writer, const struct period *period)
{
    struct json *json = writer->json;
    const struct period_result *result = &writer->results->periods[period->index];
    json_string(json, "definition", period->source);
    json_unsigned(json, "begun", result->counts.begun);
    json_unsigned(json, "unfinished", result->counts.open);
    json_unsigned(json, "cut_off", result->counts.cut_off);
    json_unsigned(json, "forgotten", result->counts.forgotten);
    json_unsigned(json, "filtered", result->filtered);
    json_unsigned(json, "uncertain", result->uncertain);
    if (writer->view->charts)
        chart_json_timeline(json, &result->timeline);
}

static void add_rows(const struct writer *writer, const struct period_row *rows)
{
    struct json *json = writer->json;
    const struct period_results *results = writer->results;
    bool is_group = rows != results->rows;
    json_begin_array(json, "periods");
    for (size_t i = 0; i < results->set->periods.count; i++) {
        const struct period *period = results->set->periods.items[i];
        const struct figures *figures = &rows[i].durations.figures;
        if (!results->periods[i].is_selected || (is_group && !figures->count))
            continue;
        json_begin_object(json, NULL);
        json_string(json, "name", period->name);
        if (period->parent)
            json_string(json, "parent", period->parent->name);
        else
            json_null(json, "parent");
        json_string(json, "path", period->path);
        figures_add_members(json, figures);
        add_figure(json, "total", figures->sum);

        struct sample sample = sample_of_durations(&rows[i].durations);
        add_freq(writer, &sample);
        if (writer->view->charts &&
            (!is_group || results->groups.list.count <= MOST_GROUPS_WITH_CURVES))
            chart_json_curve(json, figures);
        if (!is_group)
            add_fates(writer, period);
        json_end_object(json);
    }
    json_end_array(json);
    add_pairs(writer, rows);
}

static void add_key(struct json *json, const struct period_groups *groups,
                    const struct period_group *group)
{
    json_begin_object(json, "key");
    for (size_t i = 0; i < groups->captures.count; i++)
        if (group->has_value[i])
            json_value(json, groups->captures.items[i].name, &group->values[i]);
    json_end_object(json);
}

static void add_series(const struct writer *writer)
{
    struct json *json = writer->json;
    const struct period_results *results = writer->results;
    json_begin_array(json, "series");
    for (size_t i = 0; i < results->set->periods.count; i++) {
        struct sample sample = sample_of_durations(&results->rows[i].durations);
        if (!results->periods[i].is_selected || !has_bins(writer, &sample))
            continue;
        json_begin_object(json, NULL);
        json_string(json, "name", results->set->periods.items[i]->name);
        add_edges(writer, &sample);
        json_begin_array(json, "columns");
        for (size_t j = 0; j < results->groups.list.count; j++) {
            sample.measure = &results->groups.list.items[j]->rows[i].durations;
            json_begin_object(json, NULL);
            add_key(json, &results->groups, results->groups.list.items[j]);
            add_bin_counts(writer, &sample);
            json_end_object(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_record_members(struct json *json, const struct period_record *record)
{
    const struct period *period = record->period;
    json_string(json, "name", period->name);
    json_signed(json, "begin", record->begin);
    json_signed(json, "end", record->end);
    json_signed(json, "duration", record_duration(record));
    for (int at_end = 0; at_end <= 1; at_end++) {
        json_begin_object(json, at_end ? "end_captures" : "begin_captures");
        for (size_t i = 0; i < period->captures.count; i++)
            if (period->captures.items[i]->at_end == at_end)
                json_value(json, period->captures.items[i]->name, &record->captures[i]);
        json_end_object(json);
    }
}

static void add_tree(struct json *json, const struct period_record *record, bool is_top)
{
    json_begin_object(json, NULL);
    add_record_members(json, record);
    if (is_top) {
        json_bool(json, "uncertain", record->uncertain);
        json_unsigned(json, "descendants", record->descendant_count);
    }
    json_begin_array(json, "children");
    for (const struct period_record *child = record->children; child; child = child->next)
        add_tree(json, child, false);
    json_end_array(json);
    json_end_object(json);
}

void period_json_line(struct json *json, const struct period_groups *groups,
                      const struct period_record *line)
{
    const struct period_aggregate *aggregate = line->aggregate;
    json_begin_object(json, NULL);
    add_record_members(json, line);
    if (aggregate && aggregate->group)
        add_key(json, groups, aggregate->group);
    if (aggregate) {
        json_begin_object(json, "inside");
        json_string(json, "name", aggregate->period->name);
        add_digest(json, &aggregate->digest);
        json_end_object(json);
    }
    json_end_object(json);
}

void period_json(struct json *json, const struct period_results *results,
                 const struct period_view *view)
{
    struct writer writer = {json, results, view, calloc(view->binning.count + 1, sizeof(uint64_t))};
    if (!writer.bins) {
        json->out->failed = true;
        return;
    }
    add_rows(&writer, results->rows);
    json_begin_array(json, "groups");
    for (size_t i = 0; i < results->groups.list.count; i++) {
        json_begin_object(json, NULL);
        add_key(json, &results->groups, results->groups.list.items[i]);
        add_rows(&writer, results->groups.list.items[i]->rows);
        json_end_object(json);
    }
    json_end_array(json);
    if (view->series)
        add_series(&writer);
    free(writer.bins);

    json_begin_array(json, "top");
    for (size_t i = 0; i < results->top.records.count && i < view->top; i++)
        add_tree(json, results->top.records.items[i], true);
    json_end_array(json);

    json_begin_array(json, "notes");
    period_notes(results, view, take_note_as_json, json);
    json_end_array(json);
    json_begin_array(json, "warnings");
    for (size_t i = 0; i < results->warnings.list.count; i++)
        take_note_as_json(json, results->warnings.list.items[i]);
    json_end_array(json);
}
