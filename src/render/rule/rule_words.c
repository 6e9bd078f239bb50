#include "render/rule/rule_words.h"

#include "render/figures_view.h"
#include "render/time_text.h"

const char *rule_verdict_word(enum rule_verdict verdict)
{
    static const char *const words[] = {
        [RULE_KEPT] = "kept", [RULE_BROKEN] = "broken", [RULE_UNTESTED] = "untested"};
    return words[verdict];
}

void rule_words_condition(struct text *out, const struct rule_definition *rule)
{
    struct error unused;
    struct scanner scanner = {rule->source, rule->condition_span.begin, &unused};
    struct span inside;
    for (size_t end = scanner.at; *scanner_rest(&scanner); end = scanner.at) {
        size_t begin = scanner.at;
        if (!scanner_at_string(&scanner) || scanner_take_string(&scanner, &inside) < 0)
            scanner.at++;
        text_add(out, begin > end ? " " : "");
        text_add_bytes(out, rule->source + begin, scanner.at - begin);
    }
}

static void add_counted(struct text *out, uint64_t count, const char *thing)
{
    text_format(out, "%s %s%s", format_count(count).string, thing, count == 1 ? "" : "s");
}

static const char *reason_for_no_verdict(const struct rule_result *result)
{
    const struct rule_definition *rule = result->rule;
    if (rule->event)
        return "no such event";
    if (rule->kind != RULE_UNFINISHED)
        return rule->figure == RULE_STDEV ? "no window has two flows" : "no complete flow";
    return result->counts.undecided ? "no deadline was reached" : "no flow was started";
}

void rule_words_outcome(struct text *out, const struct rule_result *result)
{
    static const char *const judged[] = {
        [RULE_FLOW] = "flow",   [RULE_FIGURE] = "window", [RULE_UNFINISHED] = "start",
        [RULE_EVENT] = "event", [RULE_SILENT] = "gap",
    };
    const struct rule_counts *counts = &result->counts;
    if (result->verdict == RULE_UNTESTED) {
        text_add(out, reason_for_no_verdict(result));
        return;
    }
    text_format(out, "%s of ", format_count(counts->violations).string);
    add_counted(out, counts->judged, judged[result->rule->kind]);
    if (counts->uncertain)
        text_format(out, ", %s uncertain", format_count(counts->uncertain).string);
}

static void add_window(struct text *out, const struct rule_definition *rule,
                       const struct violation *violation)
{
    if (rule->figure != RULE_COUNT) {
        text_add_bytes(out, rule->source + rule->figure_span.begin,
                       rule->figure_span.end - rule->figure_span.begin);
        text_format(out, " was %s for ", figures_format(violation->value).string);
    }
    add_counted(out, violation->flows, "flow");
    text_format(out, " in the %s%s ", violation->cut_short && rule->window ? "last " : "",
                figures_format((double)time_between(violation->begin, violation->end)).string);
}

void rule_words_violation(struct text *out, const struct rule_result *result,
                          const struct violation *violation)
{
    const struct rule_definition *rule = result->rule;
    struct formatted value = figures_format(violation->value);
    if (rule->kind == RULE_FLOW)
        text_format(out, "took %s, ", value.string);
    else if (rule->kind == RULE_FIGURE)
        add_window(out, rule, violation);
    else if (rule->kind == RULE_UNFINISHED)
        text_format(out, "no %s within %s, ", rule_step_label(result, violation, violation->length),
                    figures_format((double)rule->limit).string);
    else if (rule->kind == RULE_SILENT)
        text_format(out, "silent for %s%s, ", value.string,
                    violation->cut_short ? " until the trace's end" : "");

    text_add(out, rule->kind == RULE_EVENT ? "at " : "from ");
    time_text_add(out, &(struct time_style){0}, violation->begin);
}

const char *rule_step_label(const struct rule_result *result, const struct violation *violation,
                            size_t index)
{
    if (result->flow)
        return result->flow->stages.items[index].label;
    return chain_event(violation_step(violation, index))->class->name;
}

static void give(struct text *note, note_taker *take, void *context)
{
    take(context, text_string(note));
    text_free(note);
}

void rule_notes(const struct rule_report *report, const struct rule_result *result,
                note_taker *take, void *context)
{
    const struct rule_counts *counts = &result->counts;
    struct formatted limit = format_count(report->limits.max_open);
    struct text note = {0};
    if (counts->unwatched) {
        text_format(&note, "Rule %s had no room to watch ", result->rule->name);
        add_counted(&note, counts->unwatched, "start");
        text_format(&note, ", so violations may be missing. Raise --max-open, now %s.",
                    limit.string);
        give(&note, take, context);
    }
    if (counts->forgotten) {
        text_format(&note, "For rule %s, flow %s had to forget ", result->rule->name,
                    result->flow->name);
        add_counted(&note, counts->forgotten, "chain");
        text_format(&note, ", so flows may %s. Raise --max-open, now %s.",
                    result->rule->kind == RULE_UNFINISHED ? "only seem unfinished" : "be missing",
                    limit.string);
        give(&note, take, context);
    }
}

void rule_report_notes(const struct rule_report *report, note_taker *take, void *context)
{
    if (report->damage)
        take(context, "The trace is damaged, and the verdicts cover only what could be read.");
    if (report->losses)
        take(context, "The trace lost events, so violations may be missing. A violation that the "
                      "lost events could explain is marked uncertain.");
}
