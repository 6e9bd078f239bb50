#include "analysis/diff/threshold.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

static struct span trimmed(const char *source, struct span span)
{
    struct scanner scanner = {.source = source, .at = span.begin};
    scanner_rest(&scanner);
    span.begin = scanner.at < span.end ? scanner.at : span.end;
    while (span.end > span.begin && strchr(" \t\r\n", source[span.end - 1]))
        span.end--;
    return span;
}

/* The last one, since a label may hold anything. Returns the source's length if there is none. */
static size_t find_operator(const char *source)
{
    size_t length = strlen(source);
    for (size_t at = length; at--;)
        if (source[at] == '<' || (source[at] == '>' && (!at || source[at - 1] != '-')))
            return at;
    return length;
}

/* The last word of `left`. A dot before a digit is part of it, as in p99.9. */
static struct span last_word(const char *source, struct span left)
{
    size_t at = left.end;
    while (at > left.begin && source[at - 1] != ' ' &&
           (source[at - 1] != '.' || (source[at] >= '0' && source[at] <= '9')))
        at--;
    return span_between(at, left.end);
}

static int scan_figure(struct threshold *threshold, struct span word, struct scanner *scanner)
{
    char *name = scanner_copy(scanner, word);
    if (!name)
        return -1;
    struct suggestion suggestion = {.nearest.wanted = name};
    enum figure figure = 0;
    for (; figure < ALL_FIGURES && strcmp(name, figure_names[figure]) != 0; figure++)
        suggestion_offer(&suggestion, figure_names[figure]);
    threshold->figure = figure;
    if (figure == ALL_FIGURES) {
        if (*name)
            (void)scanner_fail(scanner, word, "there is no figure \"%s\"", name);
        else
            (void)scanner_fail(scanner, word, "expected a figure, as in p99 > +10%%");
        error_add_suggestion(scanner->error, &suggestion, "The figures are");
    }
    free(name);
    return figure == ALL_FIGURES ? -1 : 0;
}

static int parse_amount(struct threshold *threshold, const char *amount, struct error *error)
{
    if (threshold->relative) {
        char *end;
        threshold->amount = strtod(amount, &end) / 100;
        if (end != amount + strspn(amount, "0123456789.") || end == amount ||
            strcmp(end + strspn(end, " "), "%") != 0)
            return error_usage(error, "\"%s\" is not a percentage; write one as in 2.5%%", amount);
        if (threshold->direction < 0 && threshold->amount > 1)
            return error_usage(error, "nothing can drop by more than 100%%");
        return 0;
    }
    uint64_t count = 0;
    int64_t ns = 0;
    int result = threshold->figure == FIGURE_COUNT ? parse_count(amount, &count, error)
                                                   : parse_duration(amount, &ns, error);
    threshold->amount = (double)count + (double)ns;
    return result < 0 ? error_append(error, ", or give a percentage") : 0;
}

static int scan_amount(struct threshold *threshold, struct scanner *scanner)
{
    const char *source = scanner->source;
    bool rise = threshold->direction > 0;
    struct span whole = trimmed(source, span_between(scanner->at, strlen(source)));
    bool plus = scanner_take(scanner, "+");
    bool minus = !plus && (scanner_take(scanner, "-") || scanner_take(scanner, "\u2212"));
    if (!*scanner_rest(scanner) || !strchr("0123456789.", source[scanner->at]))
        return scanner_expected(scanner, rise ? "a change such as +10% or +5us"
                                              : "a change such as -10% or -5us");
    if (rise ? minus : plus)
        return scanner_fail(scanner, whole,
                            "equal runs would fail this; write > +N for a rise, < -N for a drop");

    threshold->relative = source[whole.end - 1] == '%';
    if (!plus && !minus && !(rise && threshold->relative))
        return scanner_fail(scanner, whole,
                            "a threshold is a change from the old run, so it needs a sign: %c%s",
                            rise ? '+' : '-', source + whole.begin);
    struct span digits = {scanner->at, whole.end};
    char *amount = scanner_copy(scanner, digits);
    int result = amount ? parse_amount(threshold, amount, scanner->error) : -1;
    if (amount && result < 0)
        error_add_carets(scanner->error, source, digits);
    free(amount);
    return result;
}

/* Tells whether the name is all that is left. */
static bool rest_is(const struct scanner *scanner, const char *name)
{
    struct scanner ahead = *scanner;
    return scanner_take(&ahead, name) && !*scanner_rest(&ahead);
}

static bool names_series(struct scanner place, const struct comparison *comparison, size_t series)
{
    if (rest_is(&place, "*"))
        return true;
    if (series == comparison->hop_count)
        return rest_is(&place, "total");
    const struct flow_stage *from = &comparison->definition->stages.items[series];
    return rest_is(&place, from[1].label) ||
           (scanner_take(&place, from->label) &&
            (scanner_take(&place, "->") || scanner_take(&place, "\u2192")) &&
            rest_is(&place, from[1].label));
}

static bool names_place(const char *name, const struct comparison *comparison, size_t series)
{
    struct scanner place = {.source = name};
    const char *flow = comparison->definition->name;
    if (!*name || rest_is(&place, flow))
        return series == comparison->hop_count;
    return names_series(place, comparison, series) ||
           (scanner_take(&place, flow) && scanner_take(&place, ".") &&
            names_series(place, comparison, series));
}

static int no_such_place(const char *name, struct span span, const struct comparisons *comparisons,
                         struct scanner *scanner)
{
    struct suggestion suggestion = {.nearest.wanted = name};
    for (size_t i = 0; i < comparisons->count; i++) {
        const struct flow_definition *definition = comparisons->items[i]->definition;
        suggestion_offer(&suggestion, definition->name);
        for (size_t stage = 1; stage < definition->stages.count; stage++)
            suggestion_offer(&suggestion, definition->stages.items[stage].label);
    }
    (void)scanner_fail(scanner, span, "\"%s\" is neither a flow nor a stage at which a hop ends",
                       name);
    error_add_suggestion(scanner->error, &suggestion, "The names are");
    return -1;
}

static int add_places(struct thresholds *list, struct threshold threshold, const char *name,
                      struct span span, const struct comparisons *comparisons,
                      struct scanner *scanner)
{
    size_t before = list->count;
    for (size_t i = 0; i < comparisons->count; i++) {
        threshold.comparison = comparisons->items[i];
        size_t total = threshold.comparison->hop_count;
        for (threshold.series = 0; threshold.series <= total; threshold.series++) {
            if (!names_place(name, threshold.comparison, threshold.series))
                continue;
            if (threshold.figure == FIGURE_COUNT && threshold.series < total)
                return scanner_fail(scanner, span,
                                    "count is of complete flows, so it belongs to no one hop; "
                                    "name a flow, or nothing");
            if (!array_push(list, threshold))
                return error_no_memory(scanner->error);
        }
    }
    return list->count > before ? 0 : no_such_place(name, span, comparisons, scanner);
}

int thresholds_add(struct thresholds *list, const char *source,
                   const struct comparisons *comparisons, struct error *error)
{
    struct threshold threshold = {source};
    struct scanner scanner = {.source = source, .at = find_operator(source), .error = error};
    struct span left = trimmed(source, span_between(0, scanner.at)), word = last_word(source, left);
    if (!source[scanner.at]) {
        scanner.at = strcspn(source, " =!+");
        return scanner_expected(&scanner, "> or <, as in 'p99 > +10%' with its quotes");
    }
    threshold.direction = source[scanner.at++] == '>' ? +1 : -1;
    threshold.inclusive = scanner_take(&scanner, "=");
    if (scan_figure(&threshold, word, &scanner) < 0 || scan_amount(&threshold, &scanner) < 0)
        return -1;

    struct span place =
        trimmed(source, span_between(left.begin, word.begin - (word.begin > left.begin)));
    char *name = scanner_copy(&scanner, place);
    int result = name ? add_places(list, threshold, name, place, comparisons, &scanner) : -1;
    free(name);
    return result;
}

static enum outcome outcome_of(const struct threshold *threshold)
{
    const struct change *change = &threshold->change;
    if (comparison_is_empty(threshold->comparison))
        return OUTCOME_EMPTY;
    double moved = threshold->direction * (change->new - change->old);
    if (threshold->relative)
        moved = change_relative(change, moved);
    if (!(moved > threshold->amount || (threshold->inclusive && moved == threshold->amount)))
        return OUTCOME_WITHIN;
    return change->verdict == (threshold->direction > 0 ? VERDICT_HIGHER : VERDICT_LOWER)
               ? OUTCOME_EXCEEDED
               : OUTCOME_NOISE;
}

void thresholds_judge(struct thresholds *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct threshold *threshold = &list->items[i];
        const struct distribution *runs = threshold->comparison->series[threshold->series].runs;
        threshold->change = change_estimate(&runs[RUN_OLD], &runs[RUN_NEW], threshold->figure,
                                            THRESHOLD_ALARM_CHANCE / (double)list->count);
        threshold->outcome = outcome_of(threshold);
    }
}

bool thresholds_fail(const struct thresholds *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (threshold_fails(&list->items[i]))
            return true;
    return false;
}
