#include "render/period/period_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/figures_view.h"
#include "render/period/period_list.h"

enum {
    NAME_COLUMNS = PAGE_COLUMNS - 2 - DIGEST_FIGURES * FIGURE_COLUMNS,
    COUNT_COLUMNS = 12,
    SHARE_BAR = 9,
    BIN_BAR = 46,
    MOST_GROUPS = 100,
    MOST_LABEL_LINES = 6
};

struct report {
    const struct page *page;
    struct text *out;
    const struct period_results *results;
    const struct period_view *view;
    struct period *const *periods;
    size_t period_count;
    bool shows_paths; /* if they all fit; otherwise names, indented */
    struct text scratch;
};

static const char *const measure_names[MEASURE_KINDS] = {"time", "share", "instances"};

static struct text *empty_scratch(struct report *report)
{
    report->scratch.length = 0;
    return &report->scratch;
}

static struct formatted format_measure(enum measure_kind kind, double value)
{
    struct formatted result = {"-"};
    if (isnan(value))
        return result;
    if (kind == MEASURE_TIME)
        return figures_format(value);
    int decimals = kind == MEASURE_SHARE                    ? value < 1000
                   : value == floor(value) || value >= 1000 ? 0
                                                            : 2;
    snprintf(result.string, sizeof(result.string), "%.*f%s", decimals, value,
             kind == MEASURE_SHARE ? "%" : "");
    return result;
}

static void add_name(const struct report *report, const char *name, enum ink ink)
{
    page_ink(report->page, ink);
    text_add(report->out, "  ");
    page_add_cell(report->page, name, NAME_COLUMNS);
}

static void add_period_name(struct report *report, const struct period *period)
{
    struct text *name = empty_scratch(report);
    int indent = period->depth < NAME_COLUMNS / 4 ? 2 * (int)period->depth : NAME_COLUMNS / 2;
    text_format(name, "%*s%s", report->shows_paths ? 0 : indent, "",
                report->shows_paths ? period->path : period->name);
    add_name(report, text_string(name), INK_PLAIN);
}

/* Starts a paragraph with what is in the scratch. */
static void add_heading(struct report *report)
{
    page_end_line(report->page);
    page_ink(report->page, INK_STRONG);
    text_add(report->out, "  ");
    page_add_wrapped(report->page, text_string(&report->scratch), ", ", 2, MOST_LABEL_LINES);
    page_end_line(report->page);
}

static bool has_row(const struct report *report, const struct period_row *rows, size_t index)
{
    return report->results->periods[index].is_selected && rows[index].durations.figures.count;
}

static void add_title(const struct report *report)
{
    const struct period_results *results = report->results;
    uint64_t count = 0;
    for (size_t i = 0; i < report->period_count; i++)
        count += results->periods[i].is_selected ? results->rows[i].durations.figures.count : 0;
    page_ink(report->page, INK_STRONG);
    text_format(report->out, "%s complete instance%s", format_count(count).string,
                count == 1 ? "" : "s");
    page_ink(report->page, INK_PLAIN);
    text_format(report->out, " in %s event%s", format_count(results->event_count).string,
                results->event_count == 1 ? "" : "s");
    if (results->event_count) {
        text_add(report->out, ", from ");
        time_text_add(report->out, &(struct time_style){.date = true, .gmt = report->view->gmt},
                      results->first_time);
        text_format(
            report->out, " for %s",
            figures_format((double)time_between(results->first_time, results->last_time)).string);
    }
    page_end_line(report->page);
}

static void add_number(const struct report *report, uint64_t count)
{
    page_ink(report->page, count ? INK_PLAIN : INK_FAINT);
    text_format(report->out, " %*s", COUNT_COLUMNS - 1, format_count(count).string);
    page_ink(report->page, INK_PLAIN);
}

static void add_share_of_parent(const struct report *report, const struct period_row *rows,
                                const struct period *period)
{
    const struct period_row *parent = period->parent ? &rows[period->parent->index] : NULL;
    if (!parent || parent->ancestor_time <= 0)
        return;
    const struct period_pair *pair = &parent->pairs[period->index - period->parent->index - 1];
    double share = pair->measures[MEASURE_TIME].figures.sum / parent->ancestor_time;
    text_format(report->out, " %10s ", format_measure(MEASURE_SHARE, 100 * share).string);
    page_add_bar(report->page, 0, share, SHARE_BAR);
}

static void add_counts(struct report *report, const struct period_row *rows)
{
    bool has_fates = rows == report->results->rows, has_parents = false;
    for (size_t i = 0; i < report->period_count; i++)
        has_parents |= report->results->periods[i].is_selected && report->periods[i]->parent;
    add_name(report, "Period", INK_STRONG);
    text_format(report->out, "%*s", COUNT_COLUMNS, "complete");
    if (has_fates)
        text_format(report->out, " %*s %*s", COUNT_COLUMNS, "never ended", COUNT_COLUMNS - 1,
                    "cut off");
    text_format(report->out, "%*s%s", COUNT_COLUMNS, "total", has_parents ? "  of parent" : "");
    page_end_line(report->page);

    for (size_t i = 0; i < report->period_count; i++) {
        const struct period_result *result = &report->results->periods[i];
        if (has_fates ? !result->is_selected : !has_row(report, rows, i))
            continue;
        add_period_name(report, report->periods[i]);
        add_number(report, rows[i].durations.figures.count);
        if (has_fates) {
            text_add_char(report->out, ' ');
            add_number(report, result->counts.open);
            add_number(report, result->counts.cut_off);
        }
        if (rows[i].durations.figures.count) {
            text_format(report->out, "%*s", COUNT_COLUMNS,
                        figures_format(rows[i].durations.figures.sum).string);
            add_share_of_parent(report, rows, report->periods[i]);
        }
        page_end_line(report->page);
    }
}

static void add_digest_titles(const struct report *report, const char *name)
{
    static const char *const titles[DIGEST_FIGURES] = {"min",   "p50", "p90",  "p99",
                                                       "p99.9", "max", "mean", "stdev"};
    add_name(report, name, INK_STRONG);
    for (int i = 0; i < DIGEST_FIGURES; i++)
        text_format(report->out, "%*s", FIGURE_COLUMNS, titles[i]);
    page_end_line(report->page);
}

static void add_digest_cells(const struct report *report, struct sample sample)
{
    struct digest digest = sample_digest(&sample);
    for (int i = 0; i < DIGEST_FIGURES; i++)
        text_format(report->out, " %*s", FIGURE_COLUMNS - 1,
                    format_measure(sample.kind, digest.figures[i]).string);
    page_end_line(report->page);
}

static void add_durations(struct report *report, const struct period_row *rows)
{
    for (size_t i = 0, shown = 0; i < report->period_count; i++) {
        if (!has_row(report, rows, i))
            continue;
        if (!shown++) {
            page_end_line(report->page);
            add_digest_titles(report, "Duration");
        }
        add_period_name(report, report->periods[i]);
        add_digest_cells(report, sample_of_durations(&rows[i].durations));
    }
}

/* Adds it under the heading that is in the scratch. */
static void add_bins(struct report *report, struct sample sample)
{
    const struct binning *binning = &report->view->binning;
    struct bin_range range = binning_range(binning, &sample);
    if (range.low >= range.high) {
        text_format(&report->scratch, ": always %s",
                    format_measure(sample.kind, (double)range.low / sample_scale(&sample)).string);
        add_heading(report);
        return;
    }
    uint64_t *bins = calloc(binning->count, sizeof(*bins)), tallest = 1;
    if (!bins) {
        report->out->failed = true;
        return;
    }
    binning_fill(binning, &sample, bins);
    for (size_t i = 0; i < binning->count; i++)
        tallest = bins[i] > tallest ? bins[i] : tallest;

    add_heading(report);
    for (size_t i = 0; i < binning->count; i++) {
        text_format(report->out, "  %8s - %8s",
                    format_measure(sample.kind, binning_edge(binning, &sample, i)).string,
                    format_measure(sample.kind, binning_edge(binning, &sample, i + 1)).string);
        add_number(report, bins[i]);
        page_add_blanks(report->page, 2);
        page_add_bar(report->page, 0, (double)bins[i] / (double)tallest, BIN_BAR);
        page_end_line(report->page);
    }
    free(bins);
}

static struct text *describe_pair(struct report *report, size_t ancestor, size_t descendant,
                                  const struct sample *sample, bool is_some)
{
    struct text *text = empty_scratch(report);
    uint64_t count = sample->measure->figures.count + sample->zeros;
    text_format(text, "%s inside each %s, over %s %s%s",
                report->periods[ancestor + 1 + descendant]->name, report->periods[ancestor]->name,
                is_some ? "the" : "all", format_count(count).string,
                !is_some     ? ""
                : count == 1 ? " that has any"
                             : " that have any");
    return text;
}

/* Where every ancestor has such a descendant, or none does, one table says it all. */
static void add_pair(struct report *report, const struct period_row *rows, size_t ancestor,
                     size_t descendant, bool as_bins)
{
    for (int with_zeros = 0; with_zeros <= 1; with_zeros++) {
        struct sample all = sample_of_pair(&rows[ancestor], descendant, MEASURE_TIME, true);
        if (!all.measure->figures.count || (!with_zeros && !all.zeros))
            continue;
        for (int kind = 0; kind < MEASURE_KINDS; kind++) {
            struct sample sample = sample_of_pair(&rows[ancestor], descendant, kind, with_zeros);
            struct text *heading =
                describe_pair(report, ancestor, descendant, &sample, !with_zeros);
            if (as_bins) {
                text_format(heading, ": %s", measure_names[kind]);
                add_bins(report, sample);
                continue;
            }
            if (kind == 0) {
                add_heading(report);
                add_digest_titles(report, "");
            }
            add_name(report, measure_names[kind], INK_PLAIN);
            add_digest_cells(report, sample);
        }
    }
}

static void add_pairs(struct report *report, const struct period_row *rows, bool as_bins)
{
    for (size_t i = 0; i < report->period_count; i++)
        for (size_t j = 0; j < report->periods[i]->descendant_count; j++)
            if (periods_show_pair(report->results, rows, i, j))
                add_pair(report, rows, i, j, as_bins);
}

static void add_details(struct report *report, const struct period_row *rows)
{
    const struct period_view *view = report->view;
    if (view->overview || view->stats)
        add_durations(report, rows);
    if (view->stats)
        add_pairs(report, rows, false);
    for (size_t i = 0; i < report->period_count; i++) {
        const struct period *period = report->periods[i];
        if (!has_row(report, rows, i))
            continue;
        bool is_outermost =
            !period->parent || !report->results->periods[period->parent->index].is_selected;
        text_format(empty_scratch(report), "Duration of %s", period->path);
        if (view->freq) {
            add_bins(report, sample_of_durations(&rows[i].durations));
        } else if (view->overview && is_outermost && rows == report->results->rows) {
            add_heading(report);
            figures_add_histogram(report->page, &rows[i].durations.figures);
        }
    }
    if (view->freq)
        add_pairs(report, rows, true);
}

static void add_group_tables(struct report *report)
{
    const struct period_groups *groups = &report->results->groups;
    for (size_t i = 0; i < groups->list.count && i < MOST_GROUPS; i++) {
        page_end_line(report->page);
        text_add(empty_scratch(report), "Group ");
        period_group_label(&report->scratch, groups, groups->list.items[i]);
        add_heading(report);
        add_counts(report, groups->list.items[i]->rows);
        add_details(report, groups->list.items[i]->rows);
    }
    struct text *note = empty_scratch(report);
    if (groups->list.count > MOST_GROUPS)
        text_format(note,
                    "There are %s groups, of which these are the first %d; --json gives them all.",
                    format_count(groups->list.count).string, MOST_GROUPS);
    else if (groups->captures.count && !groups->list.count)
        text_add(note, "There are no groups: no complete tree has all the periods of --group-by on "
                       "one line of descent.");
    if (note->length)
        page_add_note(report->page, text_string(note));
}

static void explain_empty_period(struct report *report, const struct period *period)
{
    const struct period_result *result = &report->results->periods[period->index];
    struct text *note = empty_scratch(report);
    if (result->filtered)
        text_format(note, "Every complete instance of %s (%s) is outside the durations asked for.",
                    period->name, format_count(result->filtered).string);
    else if (result->counts.begun)
        text_format(note, "No instance of %s ended%s. Check its end condition.", period->name,
                    result->counts.cut_off ? " before its parent did" : "");
    else
        text_format(note, "No event began %s%s. \"eosin info\" counts the events by name.",
                    period->name, period->parent ? " while its parent was open" : "");
    page_add_note(report->page, text_string(note));
}

static void add_top(const struct report *report)
{
    const struct period_top *top = &report->results->top;
    struct period_list list = {report->page, report->results, {.gmt = report->view->gmt}};
    for (size_t i = 0; i < top->records.count && i < report->view->top; i++) {
        if (report->view->overview || i == 0)
            page_end_line(report->page);
        if (report->view->overview)
            period_list_add_waterfall(&list, top->records.items[i], i + 1);
        else
            period_list_add(&list, top->records.items[i]);
    }
    period_list_free(&list);
}

static void take_note(void *report, const char *note)
{
    page_add_note(((const struct report *)report)->page, note);
}

void period_text(const struct page *page, const struct period_results *results,
                 const struct period_view *view)
{
    const struct period_set *set = results->set;
    struct report report = {page, page->out, results, view, set->periods.items, set->periods.count,
                            true};
    for (size_t i = 0; i < set->periods.count; i++)
        report.shows_paths &= strlen(set->periods.items[i]->path) <= NAME_COLUMNS;

    add_title(&report);
    page_end_line(page);
    add_counts(&report, results->rows);
    period_notes(results, view, take_note, &report);
    for (size_t i = 0; i < set->periods.count; i++)
        if (results->periods[i].is_selected && !has_row(&report, results->rows, i))
            explain_empty_period(&report, set->periods.items[i]);
    add_details(&report, results->rows);
    if (view->overview || view->stats || view->freq)
        add_group_tables(&report);
    add_top(&report);

    page->out->failed |= report.scratch.failed;
    text_free(&report.scratch);
}
