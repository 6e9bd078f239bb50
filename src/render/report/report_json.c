#include "render/report/report_json.h"

#include <math.h>
#include <stdlib.h>

#include "render/figures_view.h"

static void add_if_known(struct json *json, const char *key, int64_t number)
{
    if (number == REPORT_UNKNOWN)
        json_null(json, key);
    else
        json_signed(json, key, number);
}

void report_json_sample(struct json *json, const struct report_sample *sample)
{
    struct sample_field fields[MOST_SAMPLE_FIELDS];
    json_begin_object(json, NULL);
    json_signed(json, "begin", sample->begin);
    json_signed(json, "duration", report_sample_duration(sample));
    for (size_t i = 0, count = report_sample_fields(sample, fields); i < count; i++) {
        if (fields[i].string)
            json_string(json, fields[i].key, fields[i].string);
        else
            json_signed(json, fields[i].key, fields[i].number);
    }
    json_end_object(json);
}

static void add_column(struct json *json, const struct report_section *section,
                       const struct report_row *row, const struct report_column *column)
{
    if (column->type == COLUMN_PRIORITIES) {
        json_begin_array(json, column->key);
        for (size_t i = 0; i < row->tallies.count; i++)
            json_signed(json, NULL, row->tallies.items[i].value);
        json_end_array(json);
    } else if (column->type == COLUMN_ERRORS) {
        json_begin_object(json, column->key);
        for (size_t i = 0; i < row->tallies.count; i++)
            json_unsigned(json, report_result_name(row->tallies.items[i].value).string,
                          row->tallies.items[i].count);
        json_end_object(json);
    } else if (column->type == COLUMN_LABEL && row->label) {
        json_string(json, column->key, row->label);
    } else if (column->type == COLUMN_SHARE && !isnan(report_share(section, row, column))) {
        json_real(json, column->key, report_share(section, row, column));
    } else if (column->type == COLUMN_LABEL || column->type == COLUMN_SHARE) {
        json_null(json, column->key);
    } else {
        add_if_known(json, column->key, row->values[column->value]);
    }
}

static void add_bins(struct json *json, struct report_bins bins)
{
    json->out->failed |= !bins.counts;
    json_begin_array(json, "freq");
    for (size_t i = 0; bins.counts && i < bins.count; i++) {
        json_begin_object(json, NULL);
        json_real(json, "from", report_bin_edge(&bins, i));
        json_real(json, "to", report_bin_edge(&bins, i + 1));
        json_unsigned(json, "count", bins.counts[i]);
        json_end_object(json);
    }
    json_end_array(json);
    free(bins.counts);
}

static void add_rows(struct json *json, const struct report_view *view,
                     const struct report_section *section, const struct report_table *table)
{
    for (size_t i = 0; i < report_rows_shown(view, table); i++) {
        const struct report_row *row = table->rows.items[i].row;
        json_begin_object(json, NULL);
        json_string(json, "name", row->name);
        for (const struct report_column *column = table->layout->columns; column->key; column++)
            add_column(json, section, row, column);
        if (table->layout->durations) {
            figures_add_members(json, &row->figures);
            json_signed(json, "time", (int64_t)fmin(row->figures.sum, 0x1p62));
        }
        if (row->is_uncertain)
            json_bool(json, "uncertain", true);
        if (report_shows_histograms(view, table) && row->figures.count)
            add_bins(json, report_bins_of(view, table, row));
        json_end_object(json);
    }
}

static void add_results(struct json *json, const struct report_view *view,
                        const struct report_section *section)
{
    add_if_known(json, "begin", section->begin);
    add_if_known(json, "end", section->end);
    json_bool(json, "overlaps_loss", section->overlaps_loss);
    bool is_first = true;
    for (size_t i = 0; i < REPORT_MOST_TABLES; i++) {
        const struct report_table *table = &section->tables[i];
        if (!table->layout)
            continue;
        json_begin_array(json, is_first ? "rows" : table->layout->key);
        add_rows(json, view, section, table);
        json_end_array(json);
        is_first = false;
    }
    if (!view->top)
        return;
    json_begin_array(json, "top");
    for (size_t i = 0; i < COUNT_OF(section->tops); i++)
        for (size_t j = 0; j < section->tops[i].samples.count; j++)
            report_json_sample(json, section->tops[i].samples.items[j]);
    json_end_array(json);
}

void report_json_section(struct json *json, const struct report_view *view,
                         const struct report_section *section)
{
    const struct period_record *instance = section->instance;
    json_begin_object(json, NULL);
    if (instance) {
        json_string(json, "name", instance->period->name);
        json_begin_object(json, "captures");
        for (size_t i = 0; i < instance->period->captures.count; i++)
            json_value(json, instance->period->captures.items[i]->name, &instance->captures[i]);
        json_end_object(json);
    }
    add_results(json, view, section);
    json_end_object(json);
}

void report_json(struct json *json, const struct report_view *view, const struct report *report)
{
    const struct report_doubts *doubts = report_doubts(report);
    add_results(json, view, report_whole(report));
    json_unsigned(json, "losses", doubts->losses);
    json_unsigned(json, "gaps", doubts->gaps);
    json_begin_object(json, "left_out");
    json_unsigned(json, "across_loss", doubts->across_loss);
    json_unsigned(json, "across_gap", doubts->across_gap);
    json_unsigned(json, "unpaired", doubts->unpaired);
    json_end_object(json);
    json_begin_array(json, "notes");
    report_notes(view, report, take_note_as_json, json);
    json_end_array(json);
}
