#include "render/rule/rule_text.h"

#include <inttypes.h>

#include "analysis/thread.h"
#include "render/event_text.h"
#include "render/figures_view.h"
#include "render/rule/rule_words.h"

enum {
    VERDICT_COLUMNS = 12, /* with the indent */
    WIDEST_RULE_NAME = 24,
    WIDEST_CONDITION = 48,
    STEP_INDENT = 5,
    WIDEST_STEP_LABEL = 24,
    HOP_COLUMNS = 10,
    THREAD_COLUMNS = 10,
    MOST_LINES = 6
};

/* Adds the words from column `indent` to the end of a line, and frees them. */
static void end_with(const struct page *page, struct text *words, const char *separator,
                     size_t indent)
{
    page_add_wrapped(page, text_string(words), separator, indent, MOST_LINES);
    page->out->failed |= words->failed;
    text_free(words);
    page_end_line(page);
}

static void widen(const struct page *page, size_t *columns, const char *string, size_t most)
{
    size_t wanted = page_measure(page, string, strlen(string));
    if (wanted > *columns)
        *columns = wanted < most ? wanted : most;
}

static void add_hop_and_thread(const struct page *page, const struct chain *step,
                               struct thread_reader *threads)
{
    struct text hop = {0};
    if (step->previous) {
        int64_t ns = time_between(step->previous->time, step->time);
        text_format(&hop, "%s%s", ns < 0 ? "" : "+", figures_format((double)ns).string);
    }
    text_format(page->out, "%*s", HOP_COLUMNS, text_string(&hop));
    text_free(&hop);

    struct value id = {0};
    page->out->failed |= !thread_read_id(threads, chain_event(step), &id);
    page_ink(page, INK_FAINT);
    if (id.kind == VALUE_SIGNED || id.kind == VALUE_UNSIGNED)
        text_format(page->out, "%*" PRId32 "  ", THREAD_COLUMNS - 2, (int32_t)id.signed_integer);
    else
        page_add_blanks(page, THREAD_COLUMNS);
    page_ink(page, INK_PLAIN);
}

static void add_violation_steps(const struct page *page, const struct rule_result *result,
                                const struct violation *violation, struct thread_reader *threads)
{
    size_t columns = 1;
    for (size_t i = 0; i < violation->length; i++)
        widen(page, &columns, rule_step_label(result, violation, i), WIDEST_STEP_LABEL);
    for (size_t i = 0; i < violation->length; i++) {
        const struct chain *step = violation_step(violation, i);
        page_add_blanks(page, STEP_INDENT);
        page_add_cell(page, rule_step_label(result, violation, i), columns);
        add_hop_and_thread(page, step, threads);

        struct text fields = {0};
        if (result->flow && result->flow->stages.items[i].fits_several)
            text_format(&fields, "%s: ", chain_event(step)->class->name);
        event_text_fields(&fields, chain_event(step));
        end_with(page, &fields, ", ", STEP_INDENT + columns + HOP_COLUMNS + THREAD_COLUMNS);
    }
}

void rule_text_examples(const struct page *page, const struct rule_result *result)
{
    struct thread_reader threads = {0};
    for (size_t i = 0; i < result->examples.count; i++) {
        const struct violation *violation = &result->examples.items[i].violation;
        struct text title = {0};
        text_format(&title, "#%zu ", i + 1);
        rule_words_violation(&title, result, violation);
        if (violation->flows > 1)
            text_format(&title, "; the %s:", result->rule->below ? "fastest" : "slowest");
        if (violation->uncertain)
            text_add(&title, " (uncertain: events were lost meanwhile)");
        page_add_blanks(page, 2);
        page_ink(page, violation->uncertain ? INK_WARNING : INK_STRONG);
        end_with(page, &title, " ", STEP_INDENT);
        add_violation_steps(page, result, violation, &threads);
    }
    thread_reader_free(&threads);
}

static void add_broken_rule(const struct page *page, const struct rule_result *result)
{
    struct text title = {0};
    text_format(&title, "%s: ", result->rule->name);
    rule_words_condition(&title, result->rule);
    page_ink(page, INK_WARNING);
    end_with(page, &title, " ", 2);
    rule_text_examples(page, result);

    uint64_t more = result->counts.violations - result->examples.count;
    if (more) {
        page_ink(page, INK_FAINT);
        text_format(page->out, "  and %s more; --examples N shows more of them",
                    format_count(more).string);
        page_end_line(page);
    }
    page_end_line(page);
}

static void add_verdicts(const struct page *page, const struct rule_report *report)
{
    static const enum ink inks[] = {
        [RULE_KEPT] = INK_PLAIN, [RULE_BROKEN] = INK_WARNING, [RULE_UNTESTED] = INK_STRONG};
    size_t names = 1, conditions = 1;
    struct text words = {0};
    for (size_t i = 0; i < report->count; i++, text_free(&words)) {
        rule_words_condition(&words, report->results[i].rule);
        widen(page, &names, report->results[i].rule->name, WIDEST_RULE_NAME);
        widen(page, &conditions, text_string(&words), WIDEST_CONDITION);
    }
    for (size_t i = 0; i < report->count; i++, text_free(&words)) {
        const struct rule_result *result = &report->results[i];
        const char *verdict = rule_verdict_word(result->verdict);
        page_ink(page, inks[result->verdict]);
        text_format(page->out, "  %-*s", VERDICT_COLUMNS - 2,
                    result->verdict == RULE_BROKEN ? "BROKEN" : verdict);
        page_ink(page, INK_STRONG);
        page_add_cell(page, result->rule->name, names);
        page_ink(page, INK_PLAIN);
        page_add_blanks(page, 2);
        rule_words_condition(&words, result->rule);
        page_add_cell(page, text_string(&words), conditions);
        page_add_blanks(page, 2);
        rule_words_outcome(page->out, result);
        page_end_line(page);
    }
}

static void add_warning(void *page, const char *note)
{
    page_add_note(page, note);
}

static void add_conclusion(const struct page *page, const struct rule_report *report)
{
    size_t broken = report->verdicts[RULE_BROKEN], untested = report->verdicts[RULE_UNTESTED];
    page_end_line(page);
    page_ink(page, INK_STRONG);
    text_format(page->out, "%zu of %zu rule%s %s", broken ? broken : report->verdicts[RULE_KEPT],
                report->count, report->count == 1 ? "" : "s", broken ? "broken" : "kept");
    if (untested)
        text_format(page->out, "; %zu had nothing to judge", untested);
    page_end_line(page);
}

void rule_text(const struct page *page, const struct rule_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        if (report->results[i].examples.count)
            add_broken_rule(page, &report->results[i]);
    add_verdicts(page, report);
    for (size_t i = 0; i < report->count; i++)
        rule_notes(report, &report->results[i], add_warning, (void *)page);
    rule_report_notes(report, add_warning, (void *)page);
    add_conclusion(page, report);
}
