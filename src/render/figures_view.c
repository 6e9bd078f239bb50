#include "render/figures_view.h"

#include <math.h>
#include <stdio.h>

#include "base/units.h"

enum {
    USUAL_ROWS = 14,
    MOST_ROWS = 24, /* enough for a row a decade over all of int64_t, and one for 0 or less */
    BAR_COLUMNS = 46
};

static const struct {
    const char *name;
    unsigned per_mille;
    bool in_text;
} percentiles[] = {{"p50", 500, true}, {"p90", 900}, {"p99", 990, true}, {"p99.9", 999, true}};

struct formatted figures_format(double ns)
{
    static const double day = 86400.0 * NS_PER_S, year = 365.25 * day;
    if (fabs(ns) < day)
        return format_duration(ns);
    struct formatted result;
    bool years = fabs(ns) >= year;
    snprintf(result.string, sizeof(result.string), "%.3g %s", ns / (years ? year : day),
             years ? "y" : "d");
    return result;
}

static void add_if_defined(struct json *json, const char *key, double figure)
{
    if (isnan(figure))
        json_null(json, key);
    else
        json_real(json, key, figure);
}

static void add_rank(struct json *json, const char *key, const struct figures *figures,
                     unsigned per_mille)
{
    if (figures->count)
        json_signed(json, key, figures_percentile(figures, per_mille));
    else
        json_null(json, key);
}

void figures_add_members(struct json *json, const struct figures *figures)
{
    json_unsigned(json, "count", figures->count);
    add_rank(json, "min", figures, 0);
    add_if_defined(json, "mean", figures_mean(figures));
    add_if_defined(json, "stdev", figures_stdev(figures));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        add_rank(json, percentiles[i].name, figures, percentiles[i].per_mille);
    add_rank(json, "max", figures, 1000);
}

static void add_cell(const struct page *page, const char *string)
{
    text_format(page->out, " %*s", FIGURE_COLUMNS - 1, string);
}

void figures_add_titles(const struct page *page)
{
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        if (percentiles[i].in_text)
            add_cell(page, percentiles[i].name);
    add_cell(page, "max");
    add_cell(page, "mean");
}

void figures_add_cells(const struct page *page, const struct figures *figures)
{
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        if (!percentiles[i].in_text)
            continue;
        int64_t duration = figures_percentile(figures, percentiles[i].per_mille);
        add_cell(page, figures_format((double)duration).string);
    }
    add_cell(page, figures_format((double)figures->max).string);
    add_cell(page, figures_format(figures_mean(figures)).string);
}

/* Row i counts from edges[i] up to, but not including, edges[i + 1]. */
struct rows {
    const struct figures *figures;
    double edges[MOST_ROWS + 1];
    uint64_t counts[MOST_ROWS];
    size_t count;
};

/* `steps` are the round numbers of one decade, in tenths, and end with 0. */
static bool lay_rows(struct rows *rows, const unsigned char *steps, size_t most)
{
    const struct figures *figures = rows->figures;
    rows->count = 0;
    rows->edges[0] = -INFINITY;
    for (int decade = 0; decade < 20; decade++) {
        for (const unsigned char *step = steps; *step; step++) {
            double edge = *step * pow(10, decade) / 10;
            if (edge != floor(edge))
                continue;
            if (edge > (double)figures->min && ++rows->count > most)
                return false;
            rows->edges[rows->count] = edge;
            if (edge > (double)figures->max)
                return true;
        }
    }
    return false;
}

static size_t row_of(const struct rows *rows, int64_t duration)
{
    size_t row = 0;
    while (row + 1 < rows->count && (double)duration >= rows->edges[row + 1])
        row++;
    return row;
}

static void count_in_row(void *context, int64_t duration, uint64_t count)
{
    struct rows *rows = context;
    rows->counts[row_of(rows, duration)] += count;
}

/* A round number needs no "1.00". */
static struct formatted format_edge(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (ns >= 1e5 * NS_PER_S)
        return figures_format(ns);
    size_t unit = 0;
    for (; ns >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    struct formatted result;
    snprintf(result.string, sizeof(result.string), "%g %s", ns, units[unit]);
    return result;
}

static void add_row(const struct page *page, const struct rows *rows, size_t row, uint64_t tallest)
{
    if (rows->edges[row] < 1)
        text_format(page->out, "  %17s", "0 or less");
    else
        text_format(page->out, "  %7s - %7s", format_edge(rows->edges[row]).string,
                    format_edge(rows->edges[row + 1]).string);
    text_format(page->out, " %12s  ", format_count(rows->counts[row]).string);
    page_add_bar(page, 0, (double)rows->counts[row] / (double)tallest, BAR_COLUMNS);

    page_ink(page, INK_FAINT);
    text_add_char(page->out, ' ');
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        if (percentiles[i].in_text &&
            row_of(rows, figures_percentile(rows->figures, percentiles[i].per_mille)) == row)
            text_format(page->out, " %s", percentiles[i].name);
    page_end_line(page);
}

void figures_add_histogram(const struct page *page, const struct figures *figures)
{
    static const unsigned char scales[][11] = {
        {10, 12, 15, 20, 25, 30, 40, 50, 60, 80}, {10, 15, 20, 30, 50, 70}, {10, 20, 50}, {10, 30}};
    struct rows rows = {.figures = figures};
    bool laid = false;
    for (size_t i = 0; !laid && i < COUNT_OF(scales); i++)
        laid = lay_rows(&rows, scales[i], USUAL_ROWS);
    if (!laid)
        lay_rows(&rows, (const unsigned char[]){10, 0}, MOST_ROWS);
    histogram_visit(&figures->histogram, count_in_row, &rows);

    uint64_t tallest = 1;
    for (size_t i = 0; i < rows.count; i++)
        tallest = rows.counts[i] > tallest ? rows.counts[i] : tallest;
    for (size_t i = 0; i < rows.count; i++)
        add_row(page, &rows, i, tallest);
}
