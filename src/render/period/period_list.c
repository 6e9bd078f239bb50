#include "render/period/period_list.h"

#include <math.h>

#include "render/figures_view.h"

enum {
    TIME_COLUMNS = 18,
    WATERFALL_BAR = 20,
    WIDEST_WATERFALL_NAME = 28,
    MOST_WATERFALL_ROWS = 16,
    MOST_CAPTURE_LINES = 4
};

static void add_duration(struct text *out, double ns)
{
    text_format(out, " %*s", FIGURE_COLUMNS - 1, isnan(ns) ? "-" : figures_format(ns).string);
}

static void add_titles(struct period_list *list, bool aggregated)
{
    const struct period_set *set = list->results->set;
    list->name_columns = strlen("Period");
    for (size_t i = 0; i < set->periods.count; i++)
        if (strlen(set->periods.items[i]->path) > list->name_columns)
            list->name_columns = strlen(set->periods.items[i]->path);

    struct text *out = list->page->out;
    page_ink(list->page, INK_STRONG);
    text_format(out, "  %-*s  %-*s %*s  %-*s", TIME_COLUMNS, "Begin", TIME_COLUMNS, "End",
                FIGURE_COLUMNS - 1, "duration", (int)list->name_columns, "Period");
    if (aggregated)
        text_format(out, "%9s%9s%9s%9s%9s%9s%9s%9s%9s%9s", "count", "min", "p50", "p90", "p99",
                    "p99.9", "max", "mean", "stdev", "total");
    page_end_line(list->page);
}

void period_list_add(struct period_list *list, const struct period_record *line)
{
    const struct period_aggregate *aggregate = line->aggregate;
    struct text *out = list->page->out, *values = &list->scratch;
    if (!list->line_count++)
        add_titles(list, aggregate != NULL);

    text_add(out, "  ");
    time_text_add(out, &list->times, line->begin);
    text_add(out, "  ");
    time_text_add(out, &list->times, line->end);
    add_duration(out, (double)record_duration(line));
    text_format(out, "  %-*s", (int)list->name_columns,
                (aggregate ? aggregate->period : line->period)->path);

    values->length = 0;
    if (aggregate) {
        text_format(out, " %8s", format_count(aggregate->digest.count).string);
        for (int i = 0; i < DIGEST_FIGURES; i++)
            add_duration(out, aggregate->digest.figures[i]);
        add_duration(out, aggregate->digest.total);
    }
    if (aggregate && aggregate->group) {
        text_add(values, "[");
        period_group_label(values, &list->results->groups, aggregate->group);
        text_add(values, "] ");
    }
    period_record_captures(values, line);
    text_add(out, "  ");
    page_add(list->page, values->data, values->length, SIZE_MAX);
    page_end_line(list->page);
}

static size_t widest_name(const struct period_record *record, size_t indent)
{
    size_t widest = indent + strlen(record->period->name);
    for (const struct period_record *child = record->children; child; child = child->next) {
        size_t width = widest_name(child, indent + 2);
        widest = width > widest ? width : widest;
    }
    return widest < WIDEST_WATERFALL_NAME ? widest : WIDEST_WATERFALL_NAME;
}

static void add_fall(struct period_list *list, const struct period_record *slow,
                     const struct period_record *record)
{
    const struct page *page = list->page;
    struct text *scratch = &list->scratch;
    scratch->length = 0;
    text_format(scratch, "%*s%s", (int)(2 * (record->period->depth - slow->period->depth)), "",
                record->period->name);
    page_add_blanks(page, 2);
    page_add_cell(page, text_string(scratch), list->name_columns);
    add_duration(page->out, (double)record_duration(record));
    page_add_blanks(page, 2);

    double whole = fmax((double)record_duration(slow), 1);
    page_add_bar(page, (double)time_between(slow->begin, record->begin) / whole,
                 (double)time_between(slow->begin, record->end) / whole, WATERFALL_BAR);
    page_add_blanks(page, 2);
    scratch->length = 0;
    period_record_captures(scratch, record);
    page_add_wrapped(page, text_string(scratch), ", ",
                     6 + list->name_columns + FIGURE_COLUMNS + WATERFALL_BAR, MOST_CAPTURE_LINES);
    page_end_line(page);

    list->line_count++;
    for (const struct period_record *child = record->children;
         child && list->line_count < MOST_WATERFALL_ROWS; child = child->next)
        add_fall(list, slow, child);
}

void period_list_add_waterfall(struct period_list *list, const struct period_record *slow,
                               size_t rank)
{
    const struct page *page = list->page;
    page_ink(page, INK_STRONG);
    text_format(page->out, "  Slowest #%zu: %s", rank,
                figures_format((double)record_duration(slow)).string);
    page_ink(page, INK_PLAIN);
    text_add(page->out, ", from ");
    time_text_add(page->out, &list->times, slow->begin);
    page_ink(page, INK_WARNING);
    text_add(page->out, slow->uncertain ? " (uncertain: events were lost meanwhile)" : "");
    page_end_line(page);

    list->name_columns = widest_name(slow, 0);
    list->line_count = 0;
    add_fall(list, slow, slow);
    if (slow->descendant_count >= list->line_count) {
        page_ink(page, INK_FAINT);
        text_format(page->out, "    and %s more inside it",
                    format_count(slow->descendant_count + 1 - list->line_count).string);
        page_end_line(page);
    }
}

void period_list_free(struct period_list *list)
{
    if (list->scratch.failed)
        list->page->out->failed = true;
    text_free(&list->scratch);
}
