#include "render/report/report_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/figures_view.h"
#include "render/period/period_view.h"

enum {
    WIDEST_NAME = 24,
    WIDEST_PATH = 56, /* in a table without durations */
    LOGGED_NAME = 16,
    BAR_COLUMNS = 46,
    MOST_CELLS = ROW_VALUES + 4,
};

static void add_escaped(const struct page *page, const char *string)
{
    page_add(page, string, strlen(string), SIZE_MAX);
}

void report_text_sample(const struct page *page, struct time_style *style,
                        const struct report_sample *sample)
{
    struct sample_field fields[MOST_SAMPLE_FIELDS];
    size_t count = report_sample_fields(sample, fields);
    text_add(page->out, "  ");
    time_text_add(page->out, style, sample->begin);
    if (sample->kind < SAMPLE_ALLOCATE)
        text_format(page->out, " %8s",
                    figures_format((double)report_sample_duration(sample)).string);
    text_add(page->out, "  ");
    size_t used = page_add(page, fields[0].string, strlen(fields[0].string), SIZE_MAX);
    page_add_blanks(page, used < LOGGED_NAME ? LOGGED_NAME - used : 0);
    for (const struct sample_field *field = fields + 1; field < fields + count; field++) {
        text_format(page->out, " %s=", field->key);
        if (field->string)
            add_escaped(page, field->string);
        else if (field->is_duration)
            text_add(page->out, figures_format((double)field->number).string);
        else if (field->is_result)
            text_add(page->out, report_result_name(field->number).string);
        else
            text_format(page->out, "%" PRId64, field->number);
    }
    page_end_line(page);
}

/* The columns of one table as they are shown. Its list, if it has one, ends the line. */
struct grid {
    const struct page *page;
    const struct report_section *section;
    const struct table_layout *layout;
    size_t name_width, count, widths[MOST_CELLS];
    const struct report_column *columns[MOST_CELLS], *list;
};

static const struct report_column count_column = {"count", COLUMN_COUNT},
                                  time_column = {"time", COLUMN_TIME};

static struct formatted cell_of(const struct grid *grid, const struct report_row *row,
                                const struct report_column *column)
{
    struct formatted cell = {"-"};
    int64_t value = row->values[column->value];
    if (column == &count_column)
        return format_count(row->figures.count);
    if (column->type == COLUMN_COUNT)
        return format_count((uint64_t)value);
    if (column->type == COLUMN_BYTES)
        return format_size((uint64_t)value);
    if (column->type == COLUMN_TIME)
        return figures_format(column == &time_column ? row->figures.sum : (double)value);
    if (column->type == COLUMN_SHARE && isnan(report_share(grid->section, row, column)))
        return (struct formatted){"?"};
    if (column->type == COLUMN_SHARE)
        snprintf(cell.string, sizeof(cell.string), "%.2f%%",
                 report_share(grid->section, row, column));
    else if (column->type == COLUMN_LABEL && row->label)
        snprintf(cell.string, sizeof(cell.string), "%s", row->label);
    else if (column->type == COLUMN_ID && value != REPORT_UNKNOWN)
        snprintf(cell.string, sizeof(cell.string), "%" PRId64, value);
    return cell;
}

static void widen(const struct page *page, size_t *width, const char *string)
{
    size_t needed = page_measure(page, string, strlen(string));
    *width = needed > *width ? needed : *width;
}

static void lay_out(struct grid *grid, const struct report_table *table, size_t shown)
{
    for (const struct report_column *column = grid->layout->columns; column->key; column++) {
        if (column->type == COLUMN_PRIORITIES || column->type == COLUMN_ERRORS)
            grid->list = column;
        else
            grid->columns[grid->count++] = column;
    }
    if (grid->layout->durations) {
        grid->columns[grid->count++] = &count_column;
        grid->columns[grid->count++] = &time_column;
    }
    for (size_t j = 0; j < grid->count; j++)
        grid->widths[j] = strlen(grid->columns[j]->key);
    for (size_t i = 0; i < shown; i++) {
        const struct report_row *row = table->rows.items[i].row;
        widen(grid->page, &grid->name_width, row->name);
        for (size_t j = 0; j < grid->count; j++)
            widen(grid->page, &grid->widths[j], cell_of(grid, row, grid->columns[j]).string);
    }
    size_t widest = grid->layout->durations ? WIDEST_NAME : WIDEST_PATH;
    grid->name_width = grid->name_width > widest ? widest : grid->name_width;
}

static void add_right(const struct page *page, const char *string, size_t width)
{
    page_add_blanks(page, 2 + width - page_measure(page, string, strlen(string)));
    add_escaped(page, string);
}

static void add_titles(const struct grid *grid)
{
    const struct page *page = grid->page;
    page_ink(page, INK_FAINT);
    page_add_blanks(page, 2 + grid->name_width);
    for (size_t j = 0; j < grid->count; j++)
        add_right(page, grid->columns[j]->key, grid->widths[j]);
    if (grid->layout->durations)
        figures_add_titles(page);
    if (grid->list)
        text_format(page->out, "  %s", grid->list->key);
    page_end_line(page);
}

static void add_row(const struct grid *grid, const struct report_row *row)
{
    const struct page *page = grid->page;
    text_add(page->out, "  ");
    page_add_cell(page, row->name, grid->name_width);
    for (size_t j = 0; j < grid->count; j++)
        add_right(page, cell_of(grid, row, grid->columns[j]).string, grid->widths[j]);
    if (row->figures.count)
        figures_add_cells(page, &row->figures);
    for (size_t i = 0; grid->list && i < row->tallies.count; i++) {
        const struct row_tally *tally = &row->tallies.items[i];
        text_add(page->out, i ? ", " : "  ");
        if (grid->list->type == COLUMN_ERRORS)
            text_format(page->out, "%s %s", format_count(tally->count).string,
                        report_result_name(tally->value).string);
        else
            text_format(page->out, "%" PRId64, tally->value);
    }
    text_add(page->out, row->is_uncertain ? "  uncertain" : "");
    page_end_line(page);
}

static void add_heading(const struct page *page, const char *title, const char *detail)
{
    text_add_char(page->out, '\n');
    page_ink(page, INK_STRONG);
    add_escaped(page, title);
    page_ink(page, INK_PLAIN);
    if (detail)
        text_format(page->out, ": %s", detail);
}

static void add_bins(const struct page *page, struct report_bins bins)
{
    uint64_t tallest = 1;
    page->out->failed |= !bins.counts;
    for (size_t i = 0; bins.counts && i < bins.count; i++)
        tallest = bins.counts[i] > tallest ? bins.counts[i] : tallest;
    for (size_t i = 0; bins.counts && i < bins.count; i++) {
        text_format(page->out, "  %8s - %8s %12s  ",
                    figures_format(report_bin_edge(&bins, i)).string,
                    figures_format(report_bin_edge(&bins, i + 1)).string,
                    format_count(bins.counts[i]).string);
        page_add_bar(page, 0, (double)bins.counts[i] / (double)tallest, BAR_COLUMNS);
        page_end_line(page);
    }
    free(bins.counts);
}

static void add_histogram(const struct grid *grid, const struct report_view *view,
                          const struct report_table *table, const struct report_row *row)
{
    const struct page *page = grid->page;
    add_heading(page, row->name, grid->layout->durations);
    for (size_t j = 0; j < grid->count; j++) {
        const struct report_column *column = grid->columns[j];
        if (column->type != COLUMN_ID && column->type != COLUMN_LABEL)
            continue;
        text_format(page->out, ", %s ", column->key);
        add_escaped(page, cell_of(grid, row, column).string);
    }
    page_end_line(page);
    if (view->bin_count)
        add_bins(page, report_bins_of(view, table, row));
    else
        figures_add_histogram(page, &row->figures);
}

static void add_table(const struct page *page, const struct report_view *view,
                      const struct report_section *section, const struct report_table *table)
{
    struct grid grid = {page, section, table->layout};
    size_t shown = report_rows_shown(view, table);
    lay_out(&grid, table, shown);
    if (view->stats) {
        add_heading(page, table->layout->title, table->layout->durations);
        page_end_line(page);
        add_titles(&grid);
        for (size_t i = 0; i < shown; i++)
            add_row(&grid, table->rows.items[i].row);
    }
    for (size_t i = 0; report_shows_histograms(view, table) && i < shown; i++)
        if (table->rows.items[i].row->figures.count)
            add_histogram(&grid, view, table, table->rows.items[i].row);
    if (shown < table->rows.count && (view->stats || report_shows_histograms(view, table)))
        text_format(page->out, "  and %s more; --limit 0 shows all\n",
                    format_count(table->rows.count - shown).string);
}

static void add_tops(const struct page *page, const struct report_view *view,
                     const struct report_section *section, struct time_style *style)
{
    for (size_t i = 0; i < COUNT_OF(section->tops); i++) {
        const struct report_top *top = &section->tops[i];
        if (!top->samples.count)
            continue;
        add_heading(page, "The longest",
                    view->topic->tops_each_kind ? sample_kind_name((enum sample_kind)i)
                                                : view->topic->samples);
        page_end_line(page);
        for (size_t j = 0; j < top->samples.count; j++)
            report_text_sample(page, style, top->samples.items[j]);
    }
}

static void add_captures(const struct page *page, const struct period_record *instance)
{
    struct text captures = {0};
    period_record_captures(&captures, instance);
    text_add(page->out, captures.length ? ", " : "");
    add_escaped(page, text_string(&captures));
    page->out->failed |= captures.failed;
    text_free(&captures);
}

void report_text_section(const struct page *page, const struct report_view *view,
                         const struct report_section *section, const char *title)
{
    struct time_style style = {.gmt = view->gmt};
    page_ink(page, INK_STRONG);
    add_escaped(page, title);
    page_ink(page, INK_PLAIN);
    if (section->begin != REPORT_UNKNOWN) {
        text_format(page->out, ": %s from ",
                    figures_format((double)time_between(section->begin, section->end)).string);
        time_text_add(page->out, &style, section->begin);
    }
    if (section->instance)
        add_captures(page, section->instance);
    text_add(page->out, section->overlaps_loss ? ", in which events were lost" : "");
    page_end_line(page);
    for (size_t i = 0; i < REPORT_MOST_TABLES; i++)
        if (section->tables[i].rows.count)
            add_table(page, view, section, &section->tables[i]);
    add_tops(page, view, section, &style);
}

static void add_note(void *page, const char *note)
{
    page_add_note(page, note);
}

void report_text_notes(const struct page *page, const struct report_view *view,
                       const struct report *report)
{
    struct page copy = *page;
    report_notes(view, report, add_note, &copy);
}
