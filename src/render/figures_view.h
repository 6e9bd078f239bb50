/* A set of durations as JSON members, as cells of a table, and as a histogram. */
#pragma once

#include "analysis/figures.h"
#include "base/json.h"
#include "base/units.h"
#include "render/page.h"

enum {
    FIGURE_COLUMNS = 9,
    FIGURES_COLUMNS = 5 * FIGURE_COLUMNS
};

/* Adds "count", "min", "mean", "stdev", the percentiles and "max" to an open object. */
void figures_add_members(struct json *json, const struct figures *figures);

/* Fits a cell even when a wrong time stamp makes it days or years. */
struct formatted figures_format(double ns);

/* Each fills FIGURES_COLUMNS: p50, p99, p99.9, max and mean. */
void figures_add_titles(const struct page *page);
void figures_add_cells(const struct page *page, const struct figures *figures);

/* Adds whole lines, on a logarithmic scale. There must be a duration. */
void figures_add_histogram(const struct page *page, const struct figures *figures);
