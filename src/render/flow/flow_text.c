#include "render/flow/flow_text.h"

#include "analysis/thread.h"
#include "base/units.h"
#include "render/figures_view.h"
#include "render/flow/flow_notes.h"
#include "render/flow/waterfall_text.h"
#include "render/flow/why.h"
#include "render/time_text.h"

enum {
    INDENT = 2,
    SHARE_BAR = 10,
    SHARE_COLUMNS = 7 + 1 + SHARE_BAR,
    WIDEST_NAME = PAGE_COLUMNS - INDENT - FIGURES_COLUMNS - SHARE_COLUMNS,
    NARROWEST_NAME = 17,
    COUNT_COLUMNS = 13,
    FUNNEL_BAR = 22,
    MOST_FIELD_LINES = 6,
    MOST_GROUPS = 100
};

struct report {
    const struct page *page;
    struct text *out;
    const struct flow_results *results;
    const struct flow_stage *stages;
    size_t stage_count;

    const char *arrow;
    size_t label_columns; /* of the longest label */
    size_t name_columns;  /* of the tables' first column */
    bool names_both_ends; /* of a hop; otherwise only where it leads */
    struct text scratch;
    struct thread_reader threads;
};

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t measure(const struct report *report, const char *string)
{
    return page_measure(report->page, string, strlen(string));
}

static void lay_out(struct report *report)
{
    size_t both_ends = 0, arrow = measure(report, report->arrow);
    for (size_t i = 0; i < report->stage_count; i++) {
        size_t label = measure(report, report->stages[i].label);
        report->label_columns = larger(report->label_columns, label);
        if (i > 0)
            both_ends =
                larger(both_ends, measure(report, report->stages[i - 1].label) + arrow + 2 + label);
    }
    report->names_both_ends = both_ends <= WIDEST_NAME;
    size_t wanted = report->names_both_ends ? both_ends : arrow + 1 + report->label_columns;
    report->name_columns = larger(smaller(wanted, WIDEST_NAME), NARROWEST_NAME);
}

static struct text *fresh_scratch(struct report *report)
{
    report->scratch.length = 0;
    return &report->scratch;
}

static void begin_row(const struct report *report, const char *name, enum ink ink)
{
    page_add_blanks(report->page, INDENT);
    page_ink(report->page, ink);
    page_add_cell(report->page, name, report->name_columns);
}

static const char *flows_word(uint64_t count)
{
    return count == 1 ? "flow" : "flows";
}

static void add_title(const struct report *report)
{
    const struct figures *total = &report->results->figures.total;
    const char *name = report->results->definition->name;
    page_ink(report->page, INK_STRONG);
    page_add(report->page, name, strlen(name), WIDEST_NAME);
    page_ink(report->page, INK_PLAIN);
    text_format(report->out, ": %s complete %s", format_count(total->count).string,
                flows_word(total->count));
    if (total->count)
        text_format(report->out, ", p50 %s, p99 %s",
                    figures_format((double)figures_percentile(total, 500)).string,
                    figures_format((double)figures_percentile(total, 990)).string);
    page_end_line(report->page);
}

static void add_count(const struct report *report, uint64_t count)
{
    page_ink(report->page, count ? INK_PLAIN : INK_FAINT);
    text_format(report->out, " %*s", COUNT_COLUMNS - 1, format_count(count).string);
}

static void add_funnel(const struct report *report)
{
    const struct stage_counts *counts = report->results->stages;
    uint64_t widest = 1;
    for (size_t i = 0; i < report->stage_count; i++)
        widest = counts[i].reached > widest ? counts[i].reached : widest;

    page_end_line(report->page);
    begin_row(report, "Stage", INK_STRONG);
    text_format(report->out, "%*s  %*s%*s%*s", COUNT_COLUMNS, "reached", FUNNEL_BAR, "",
                COUNT_COLUMNS, "stopped", COUNT_COLUMNS, "unmatched");
    page_end_line(report->page);
    for (size_t i = 0; i < report->stage_count; i++) {
        begin_row(report, report->stages[i].label, INK_PLAIN);
        add_count(report, counts[i].reached);
        page_add_blanks(report->page, 2);
        page_add_bar(report->page, 0, (double)counts[i].reached / (double)widest, FUNNEL_BAR);
        add_count(report, counts[i].stopped);
        add_count(report, counts[i].unmatched);
        page_end_line(report->page);
    }
}

static void add_note(void *context, const char *note)
{
    const struct report *report = context;
    page_add_note(report->page, note);
}

/* Says where an empty flow dries up, since that is where its definition is most likely wrong. */
static void explain_emptiness(struct report *report)
{
    const struct stage_counts *counts = report->results->stages;
    size_t dry = 0;
    while (counts[dry].reached)
        dry++;
    struct text *note = fresh_scratch(report);
    if (counts[dry].unmatched)
        text_format(
            note, "No event of %s found a chain. Check its keys%s and the order of the stages.",
            report->stages[dry].label,
            report->results->definition->within < INT64_MAX ? ", the \"within\" limit" : "");
    else
        text_format(note, "No event fits the stage %s. \"eosin info\" counts the events by name.",
                    report->stages[dry].label);
    add_note(report, text_string(note));
}

static void add_share(const struct report *report, const struct figures *hop,
                      const struct figures *total)
{
    double share = total->sum > 0 ? hop->sum / total->sum : -1;
    if (share < 0 || share > 1)
        return;
    text_format(report->out, " %5.1f%% ", 100 * share);
    page_add_bar(report->page, 0, share, SHARE_BAR);
}

static void add_hops(struct report *report, const struct flow_figures *figures)
{
    begin_row(report, "Hop", INK_STRONG);
    figures_add_titles(report->page);
    text_add(report->out, "  share");
    page_end_line(report->page);
    if (!report->names_both_ends) {
        begin_row(report, report->stages[0].label, INK_PLAIN);
        page_end_line(report->page);
    }
    for (size_t i = 1; i < report->stage_count; i++) {
        struct text *name = fresh_scratch(report);
        if (report->names_both_ends)
            text_format(name, "%s ", report->stages[i - 1].label);
        text_format(name, "%s %s", report->arrow, report->stages[i].label);
        begin_row(report, text_string(name), INK_PLAIN);
        figures_add_cells(report->page, &figures->hops[i - 1]);
        add_share(report, &figures->hops[i - 1], &figures->total);
        page_end_line(report->page);
    }
    begin_row(report, "total", INK_STRONG);
    figures_add_cells(report->page, &figures->total);
    page_end_line(report->page);
}

static void add_histogram(const struct report *report)
{
    page_end_line(report->page);
    page_ink(report->page, INK_STRONG);
    text_format(report->out, "  %-17s %12s", "Total time", "flows");
    page_end_line(report->page);
    figures_add_histogram(report->page, &report->results->figures.total);
}

static void describe_value(struct text *out, const struct group_value *shown)
{
    struct json json = {.out = out};
    if (shown->label)
        text_add(out, shown->label);
    else if (shown->value.kind == VALUE_ABSENT)
        text_add(out, "(none)");
    else
        json_value(&json, NULL, &shown->value);
}

static void add_groups(struct report *report)
{
    const struct flow_groups *groups = &report->results->groups;
    for (size_t i = 0; i < smaller(groups->list.count, MOST_GROUPS); i++) {
        const struct flow_group *group = groups->list.items[i];
        struct text *title = fresh_scratch(report);
        for (size_t j = 0; j < groups->fields.count; j++) {
            text_format(title, "%s%s = ", j ? ", " : "", groups->fields.items[j]->name);
            describe_value(title, &group->values[j]);
        }
        uint64_t count = group->figures.total.count;
        text_format(title, ": %s %s", format_count(count).string, flows_word(count));

        page_end_line(report->page);
        page_add_blanks(report->page, INDENT);
        page_ink(report->page, INK_STRONG);
        page_add_wrapped(report->page, text_string(title), ", ", INDENT, MOST_FIELD_LINES);
        page_end_line(report->page);
        add_hops(report, &group->figures);
    }
    if (groups->list.count > MOST_GROUPS) {
        struct text *note = fresh_scratch(report);
        text_format(note, "These are the first %d of %s groups; --json gives them all.",
                    MOST_GROUPS, format_count(groups->list.count).string);
        add_note(report, text_string(note));
    }
}

static void add_event(struct report *report, const struct slow_flow *slow, size_t stage)
{
    const struct chain *chain = slow_flow_stage(slow, stage);
    struct waterfall waterfall = {report->page, &report->threads, report->label_columns,
                                  slow->begin, slow->duration};
    struct waterfall_step step = {
        .label = report->stages[stage].label,
        .has_hop = chain->previous != NULL,
        .from = chain->previous ? chain->previous->time : 0,
        .time = chain->time,
        .event = chain_event(chain),
        .names_event = report->stages[stage].fits_several,
    };
    waterfall_add(&waterfall, &step);
}

static void add_slowest(struct report *report, struct flow_view view)
{
    for (size_t i = 0; i < report->results->slowest.count && i < view.top; i++) {
        const struct slow_flow *slow = &report->results->slowest.items[i];
        page_end_line(report->page);
        page_ink(report->page, INK_STRONG);
        text_format(report->out, "  Slowest #%zu: %s", i + 1,
                    figures_format((double)slow->duration).string);
        page_ink(report->page, INK_PLAIN);
        text_add(report->out, ", from ");
        time_text_add(report->out, &(struct time_style){0}, slow->begin);
        if (slow->uncertain) {
            page_ink(report->page, INK_WARNING);
            text_add(report->out, " (uncertain: events were lost meanwhile)");
        }
        page_end_line(report->page);
        for (size_t stage = 0; stage < report->stage_count; stage++)
            add_event(report, slow, stage);
        if (view.why)
            why_text(report->page, report->results, slow);
    }
}

void flow_text(const struct page *page, const struct flow_results *results, struct flow_view view)
{
    struct report report = {
        .page = page,
        .out = page->out,
        .results = results,
        .stages = results->definition->stages.items,
        .stage_count = results->definition->stages.count,
        .arrow = page_arrow(page),
    };
    lay_out(&report);
    add_title(&report);
    add_funnel(&report);
    flow_notes(results, add_note, &report);
    if (results->figures.total.count) {
        page_end_line(page);
        add_hops(&report, &results->figures);
        add_histogram(&report);
        add_groups(&report);
        add_slowest(&report, view);
        if (view.why)
            causes_text(page, results);
    } else {
        explain_emptiness(&report);
    }
    page->out->failed |= report.scratch.failed;
    text_free(&report.scratch);
    thread_reader_free(&report.threads);
}
