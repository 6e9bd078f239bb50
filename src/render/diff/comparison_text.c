#include <math.h>

#include "render/diff/comparison_view.h"
#include "render/diff/comparison_words.h"
#include "render/figures_view.h"

enum {
    INDENT = 2,
    NAME_COLUMNS = 9,
    CELL_COLUMNS = 10,
    INTERVAL_COLUMNS = 22,
    PLOT_HALF = 9, /* columns on each side of "no change" */
    COUNT_COLUMNS = 13,
    WIDEST_LABEL = 38,
    OUTCOME_COLUMNS = 8
};

struct report {
    const struct page *page;
    struct text *out;
    struct text scratch;
};

static struct text *empty_scratch(struct report *report)
{
    report->scratch.length = 0;
    return &report->scratch;
}

static enum ink ink_of(enum verdict verdict)
{
    static const enum ink inks[] = {
        [VERDICT_TOO_FEW] = INK_FAINT,
        [VERDICT_NO_CHANGE] = INK_PLAIN,
        [VERDICT_LOWER] = INK_STRONG,
        [VERDICT_HIGHER] = INK_WARNING,
    };
    return inks[verdict];
}

/* Names the hops that moved, since a reader looks for those first. */
static void add_title(struct report *report, const struct comparison *comparison)
{
    const struct page *page = report->page;
    const char *name = comparison->definition->name;
    enum verdict verdict = series_verdict(&comparison->series[comparison->hop_count]);
    page_ink(page, INK_STRONG);
    page_add(page, name, strlen(name), WIDEST_LABEL);
    page_ink(page, ink_of(verdict));
    text_format(report->out, ": %s", verdict_word(verdict, FIGURE_MEAN));
    page_ink(page, INK_PLAIN);
    text_format(report->out, " in total, %s %s %s complete flows",
                format_count(comparison->runs[RUN_OLD].blocks.flows).string, page_arrow(page),
                format_count(comparison->runs[RUN_NEW].blocks.flows).string);
    page_end_line(page);

    for (size_t i = 0; comparison->hop_count > 1 && i < comparison->hop_count; i++) {
        verdict = series_verdict(&comparison->series[i]);
        if (verdict != VERDICT_LOWER && verdict != VERDICT_HIGHER)
            continue;
        series_describe(empty_scratch(report), comparison, i, page_arrow(page));
        page_ink(page, ink_of(verdict));
        text_format(report->out, "  %s: ", verdict_word(verdict, FIGURE_MEAN));
        page_add_cell(page, text_string(&report->scratch), PAGE_COLUMNS - CELL_COLUMNS);
        page_end_line(page);
    }
}

static void add_yield(struct report *report, const struct comparison *comparison, size_t stage)
{
    for (size_t run = 0; run < RUNS; run++) {
        const struct stage_counts *counts = &comparison->runs[run].results->stages[stage];
        text_format(report->out, " %s ", run == RUN_NEW ? page_arrow(report->page) : " ");
        if (counts[-1].reached)
            text_format(report->out, "%6.1f%%",
                        100.0 * (double)counts->reached / (double)counts[-1].reached);
        else
            text_format(report->out, "%7s", "-");
    }
}

static void add_funnel(struct report *report, const struct comparison *comparison)
{
    const struct page *page = report->page;
    const struct flow_stage *stages = comparison->definition->stages.items;
    size_t columns = NAME_COLUMNS + CELL_COLUMNS;
    for (size_t i = 0; i <= comparison->hop_count; i++) {
        size_t label = page_measure(page, stages[i].label, strlen(stages[i].label));
        columns = label > columns ? label : columns;
    }
    columns = columns < WIDEST_LABEL ? columns : WIDEST_LABEL;

    page_end_line(page);
    page_ink(page, INK_STRONG);
    text_format(report->out, "  %-*s%*s%*s%*s   of the stage before", (int)columns, "Stage reached",
                COUNT_COLUMNS, "old", COUNT_COLUMNS, "new", CELL_COLUMNS, "change");
    page_end_line(page);
    for (size_t i = 0; i <= comparison->hop_count; i++) {
        uint64_t old = comparison->runs[RUN_OLD].results->stages[i].reached;
        uint64_t new = comparison->runs[RUN_NEW].results->stages[i].reached;
        struct change change = {(double)old, (double)new};
        page_add_blanks(page, INDENT);
        page_add_cell(page, stages[i].label, columns);
        text_format(report->out, "%*s%*s%*s", COUNT_COLUMNS, format_count(old).string,
                    COUNT_COLUMNS, format_count(new).string, CELL_COLUMNS,
                    difference_format(&change, FIGURE_COUNT, change.new - change.old, true).string);
        if (i > 0)
            add_yield(report, comparison, i);
        page_end_line(page);
    }
}

/* The scale is logarithmic, from half the old figure to twice it. */
static int column_of(const struct change *change, double difference)
{
    double doublings = log2(fmin(fmax(1 + change_relative(change, difference), 0.5), 2));
    int column = (int)lround(doublings * PLOT_HALF);
    /* However small a change is, it is not drawn on the line of no change. */
    return column ? column
                  : (change->verdict == VERDICT_HIGHER) - (change->verdict == VERDICT_LOWER);
}

static void add_plot(const struct report *report, const struct change *change)
{
    const struct page *page = report->page;
    bool known = change->verdict != VERDICT_TOO_FEW;
    int low = column_of(change, change->low), high = column_of(change, change->high);
    int point = column_of(change, change->new - change->old);
    for (int column = -PLOT_HALF; column <= PLOT_HALF; column++) {
        bool inside = known && column >= low && column <= high;
        if (inside && column == point)
            text_add(report->out, page->unicode ? "\u25cf" : "o");
        else if (inside && column)
            text_add(report->out, page->unicode ? "\u2500" : "-");
        else if (inside)
            text_add(report->out, page->unicode ? "\u253c" : "+");
        else
            text_add(report->out, column ? " " : page->unicode ? "\u2502" : "|");
    }
}

static void add_figure(struct report *report, const struct change *change, enum figure figure)
{
    interval_describe(empty_scratch(report), change, figure, true);
    page_ink(report->page, ink_of(change->verdict));
    text_format(report->out, "    %-*s%*s%*s%*s%*s  ", NAME_COLUMNS - INDENT, figure_names[figure],
                CELL_COLUMNS, figures_format(change->old).string, CELL_COLUMNS,
                figures_format(change->new).string, CELL_COLUMNS,
                difference_format(change, figure, change->new - change->old, true).string,
                INTERVAL_COLUMNS, text_string(&report->scratch));
    add_plot(report, change);
    text_format(report->out, "  %s", verdict_word(change->verdict, figure));
    page_end_line(report->page);
}

static void add_hops(struct report *report, const struct comparison *comparison)
{
    const struct page *page = report->page;
    page_end_line(page);
    page_ink(page, INK_STRONG);
    text_format(report->out, "  %-*s%*s%*s%*s%*s  %-*s0%*s", NAME_COLUMNS, "Hop", CELL_COLUMNS,
                "old", CELL_COLUMNS, "new", CELL_COLUMNS, "change", INTERVAL_COLUMNS, "interval",
                PLOT_HALF, "-50%", PLOT_HALF, "+100%");
    page_end_line(page);

    /* A lone hop is the total. */
    for (size_t i = comparison->hop_count == 1; i <= comparison->hop_count; i++) {
        series_describe(empty_scratch(report), comparison, i, page_arrow(page));
        page_add_blanks(page, INDENT);
        page_ink(page, INK_STRONG);
        page_add_cell(page, text_string(&report->scratch), PAGE_COLUMNS - INDENT);
        page_end_line(page);
        for (enum figure figure = 0; figure < REPORTED_FIGURES; figure++)
            add_figure(report, &comparison->series[i].changes[figure], figure);
    }
}

static void add_run_note(void *context, const char *note)
{
    page_add_note(((const struct report *)context)->page, note);
}

static void add_sentence(struct report *report)
{
    page_add_blanks(report->page, OUTCOME_COLUMNS);
    page_add_wrapped(report->page, text_string(&report->scratch), " ", OUTCOME_COLUMNS, SIZE_MAX);
    page_end_line(report->page);
}

static void add_threshold(struct report *report, const struct threshold *threshold)
{
    const struct page *page = report->page;
    bool fails = threshold_fails(threshold);
    bool unsure =
        threshold->outcome == OUTCOME_NOISE || threshold->change.verdict == VERDICT_TOO_FEW;
    page_end_line(page);
    page_ink(page, fails || unsure ? INK_WARNING : INK_STRONG);
    text_format(report->out, "%-*s", OUTCOME_COLUMNS, fails ? "FAILED" : unsure ? "unsure" : "ok");
    page_add_cell(page, threshold->source, PAGE_COLUMNS - OUTCOME_COLUMNS);
    page_end_line(page);

    threshold_describe(empty_scratch(report), threshold, page_arrow(page));
    add_sentence(report);
    text_add(empty_scratch(report), threshold_conclusion(threshold));
    add_sentence(report);
}

void comparisons_text(const struct page *page, const struct comparisons *comparisons,
                      const struct thresholds *thresholds)
{
    struct report report = {page, page->out};
    for (size_t i = 0; i < comparisons->count; i++) {
        const struct comparison *comparison = comparisons->items[i];
        text_add(page->out, i ? "\n\n" : "");
        add_title(&report, comparison);
        add_funnel(&report, comparison);
        if (!comparison_is_empty(comparison))
            add_hops(&report, comparison);
        comparison_notes(comparison, add_run_note, &report);
    }
    for (size_t i = 0; i < thresholds->count; i++)
        add_threshold(&report, &thresholds->items[i]);
    page->out->failed |= report.scratch.failed;
    text_free(&report.scratch);
}
