#include "analysis/rule/rule_definition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

/* The longer spelling first. Those after the first four come from documents and input methods. */
static const struct comparison {
    const char *symbol;
    bool below, or_equal;
} comparisons[] = {
    {"<=", true, true},     {">=", false, true},     {"<", true},
    {">", false},           {"\u2264", true, true},  {"\u2265", false, true},
    {"\u2a7d", true, true}, {"\u2a7e", false, true}, {"\uff1c", true},
    {"\uff1e", false},
};

struct parser {
    struct scanner scanner;
    struct rule_definition *rule;
    const struct flow_list *flows;
};

static const struct comparison *take_comparison(struct scanner *scanner)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (scanner_take(scanner, comparisons[i].symbol))
            return &comparisons[i];
    return NULL;
}

static bool at_comparison(struct scanner ahead)
{
    return take_comparison(&ahead) != NULL;
}

static bool take_colon(struct scanner *scanner)
{
    return scanner_take(scanner, ":") || scanner_take(scanner, "\uff1a");
}

static bool at_colon(struct scanner ahead)
{
    return take_colon(&ahead);
}

/* A word as in a flow, which without quotes also ends where `ends` says, as in `slow:trade>1ms`. */
static int scan_word_until(struct scanner *scanner, bool (*ends)(struct scanner), const char *what,
                           struct span *word)
{
    bool is_quoted = scanner_at_string(scanner);
    if (flow_scan_word(scanner, what, word) < 0)
        return -1;
    if (is_quoted)
        return 0;
    size_t whole = word->end;
    for (scanner->at = word->begin; scanner->at < whole && !ends(*scanner);)
        scanner->at++;
    word->end = scanner->at;
    return word->end > word->begin ? 0 : scanner_expected(scanner, what);
}

static bool span_is(const struct scanner *scanner, struct span span, const char *word)
{
    return strlen(word) == span.end - span.begin &&
           memcmp(scanner->source + span.begin, word, strlen(word)) == 0;
}

/* Fails as scanner_expected() does, and if a word stands there names the nearest of `words`. */
static int expected_keyword(struct scanner *scanner, const char *what, const char *const *words)
{
    struct span span;
    (void)scanner_expected(scanner, what);
    char *found = scanner_take_name(scanner, &span) ? scanner_copy(scanner, span) : NULL;
    if (!found)
        return -1;
    struct nearest nearest = {.wanted = found};
    for (; *words; words++)
        nearest_offer(&nearest, *words);
    free(found);
    return error_append(scanner->error, "\ndid you mean \"%s\"?", nearest.best);
}

static int scan_keyword(struct scanner *scanner, const char *keyword, const char *what)
{
    if (scanner_take_word(scanner, keyword))
        return 0;
    return expected_keyword(scanner, what, (const char *const[]){keyword, NULL});
}

static bool find_flow(struct parser *parser, struct span name)
{
    for (size_t i = 0; i < parser->flows->count; i++) {
        if (span_is(&parser->scanner, name, parser->flows->items[i]->name)) {
            parser->rule->flow = i;
            return true;
        }
    }
    return false;
}

static int unknown_flow(struct parser *parser, struct span span)
{
    struct scanner *scanner = &parser->scanner;
    char *name = scanner_copy(scanner, span);
    if (!name)
        return -1;
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < parser->flows->count; i++)
        suggestion_offer(&known, parser->flows->items[i]->name);
    (void)scanner_fail(scanner, span, "there is no flow \"%s\"", name);
    error_add_suggestion(scanner->error, &known, "The flows are");
    if (strchr(name, ':'))
        error_add_after(scanner->error, "\na rule about an event is written EVENT[field > 1], or "
                                        "EVENT silent for 1ms.");
    else if (!known.count)
        error_add_after(scanner->error,
                        "\ndefine it, as in: flow %s = app:request -> app:reply(id)", name);
    free(name);
    return -1;
}

/* p50, p99.9 and the like. */
static bool read_percentile(const char *name, unsigned *per_mille)
{
    if (name[0] != 'p' || !name[1] || name[1 + strspn(name + 1, "0123456789.")])
        return false;
    char *end;
    double tenths = 10 * strtod(name + 1, &end);
    if (*end || tenths > 1000 || fabs(tenths - round(tenths)) > 1e-9)
        return false;
    *per_mille = (unsigned)lround(tenths);
    return true;
}

static int read_figure(struct parser *parser, struct span span)
{
    static const struct {
        const char *name;
        enum rule_figure figure;
        unsigned per_mille;
    } figures[] = {
        {"count", RULE_COUNT},   {"min", RULE_RANK, 0},     {"mean", RULE_MEAN},
        {"stdev", RULE_STDEV},   {"p50", RULE_RANK, 500},   {"p90", RULE_RANK, 900},
        {"p99", RULE_RANK, 990}, {"p99.9", RULE_RANK, 999}, {"max", RULE_RANK, 1000},
    };
    struct rule_definition *rule = parser->rule;
    struct scanner *scanner = &parser->scanner;
    rule->kind = RULE_FIGURE;
    rule->figure_span = span;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (span_is(scanner, span, figures[i].name)) {
            rule->figure = figures[i].figure;
            rule->per_mille = figures[i].per_mille;
            return 0;
        }
    }
    char *name = scanner_copy(scanner, span);
    int result = name ? 0 : -1;
    if (name && !read_percentile(name, &rule->per_mille)) {
        struct suggestion known = {.nearest.wanted = name};
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            suggestion_offer(&known, figures[i].name);
        result = scanner_fail(scanner, span, "there is no figure \"%s\"", name);
        error_add_suggestion(scanner->error, &known, "The figures are");
        error_add_after(scanner->error, "\nany percentile with up to one decimal will do too.");
    }
    free(name);
    return result;
}

/*
 * Returns the part of FLOW or FLOW.FIGURE that is the flow's name. Both may hold dots, so the
 * longest name that is known wins, and failing any the shortest.
 */
static struct span flow_part(struct parser *parser, struct span subject)
{
    struct span name = subject;
    for (size_t at = subject.end; at-- > subject.begin && !find_flow(parser, name);)
        if (parser->scanner.source[at] == '.')
            name.end = at;
    return name;
}

static int read_flow_and_figure(struct parser *parser, struct span subject)
{
    struct span name = flow_part(parser, subject);
    if (!find_flow(parser, name))
        return unknown_flow(parser, name);
    return name.end < subject.end ? read_figure(parser, span_between(name.end + 1, subject.end))
                                  : 0;
}

static int scan_count(struct scanner *scanner, int64_t *limit)
{
    struct span span;
    char *number;
    if (flow_scan_word(scanner, "a number of flows", &span) < 0 ||
        !(number = scanner_copy(scanner, span)))
        return -1;
    uint64_t count = 0;
    int result = parse_count(number, &count, scanner->error);
    free(number);
    *limit = (int64_t)count;
    if (result == 0)
        return 0;
    error_add_carets(scanner->error, scanner->source, span);
    return error_append(scanner->error, "\ncount is a number of flows, and has no unit.");
}

static int scan_window(struct rule_definition *rule, struct scanner *scanner)
{
    size_t keyword = scanner->at;
    if (rule->kind == RULE_FLOW && scanner_take_word(scanner, "over"))
        return scanner_fail(scanner, span_between(keyword, scanner->at),
                            "a window needs a figure, as in FLOW.p99 or FLOW.max");
    if (rule->kind == RULE_FLOW)
        return 0;
    if (scan_keyword(scanner, "over", "\"over\" and a window's length, or nothing more") < 0)
        return -1;
    scanner_rest(scanner);
    size_t length = scanner->at;
    if (flow_scan_duration(scanner, &rule->window) < 0)
        return -1;
    if (rule->window == 0)
        return scanner_fail(scanner, span_between(length, scanner->at),
                            "a window lasts at least 1ns; leave \"over\" out for the whole trace");
    return 0;
}

static int scan_comparison(struct rule_definition *rule, struct scanner *scanner)
{
    const struct comparison *comparison = take_comparison(scanner);
    if (!comparison)
        return scanner_expected(scanner, "<, <=, > or >=");
    rule->below = comparison->below;
    rule->or_equal = comparison->or_equal;
    if ((rule->figure == RULE_COUNT ? scan_count : flow_scan_duration)(scanner, &rule->limit) < 0)
        return -1;
    return *scanner_rest(scanner) ? scan_window(rule, scanner) : 0;
}

static int scan_unfinished(struct parser *parser, struct span subject)
{
    parser->rule->kind = RULE_UNFINISHED;
    if (!find_flow(parser, subject))
        return unknown_flow(parser, subject);
    if (scan_keyword(&parser->scanner, "after", "\"after\" and a duration") < 0)
        return -1;
    return flow_scan_duration(&parser->scanner, &parser->rule->limit);
}

static int expected_verb(struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    struct span word;
    if (scanner_take_name(&ahead, &word) && at_comparison(ahead))
        return scanner_fail(scanner, word, "a figure is joined to its flow by a dot: FLOW.p99");
    return expected_keyword(scanner,
                            "<, <=, >, >=, \"unfinished after\", \"silent for\" or [a condition]",
                            (const char *const[]){"unfinished", "silent", NULL});
}

static int scan_event_rule(struct parser *parser, struct span subject)
{
    struct rule_definition *rule = parser->rule;
    struct scanner *scanner = &parser->scanner;
    rule->kind = RULE_EVENT;
    rule->event_span = subject;
    if (!(rule->event = scanner_copy(scanner, subject)))
        return -1;
    /* Without this, md:*[size > 9] would be a rule named "md" about every event. */
    if (scanner->source[subject.begin - 1] == ':' && !strchr(rule->event, ':'))
        return scanner_fail(scanner, span_between(0, subject.end),
                            "this reads as one event's name; write the rule's name, a colon and a "
                            "blank before it");
    if (scanner_take(scanner, "[")) {
        if (expression_scan(&rule->filter, scanner) < 0)
            return -1;
        if (!scanner_take(scanner, "]"))
            return scanner_expected(scanner, "an operator or \"]\"");
    }
    if (scanner_take_word(scanner, "silent")) {
        rule->kind = RULE_SILENT;
        if (scan_keyword(scanner, "for", "\"for\" and a duration") < 0)
            return -1;
        return flow_scan_duration(scanner, &rule->limit);
    }
    if (rule->filter && *scanner_rest(scanner))
        return scan_keyword(scanner, "silent", "\"silent for\" or nothing more");
    if (!rule->filter && (*scanner_rest(scanner) || find_flow(parser, flow_part(parser, subject))))
        return expected_verb(scanner);
    return 0;
}

static int scan_condition(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    struct span subject, figure;
    if (scan_word_until(scanner, at_comparison, "the name of a flow or an event", &subject) < 0)
        return -1;
    if (scanner_take_word(scanner, "unfinished"))
        return scan_unfinished(parser, subject);

    if (scanner_take(scanner, ".")) {
        if (!find_flow(parser, subject))
            return unknown_flow(parser, subject);
        if (scan_word_until(scanner, at_comparison, "a figure such as p99", &figure) < 0 ||
            read_figure(parser, figure) < 0)
            return -1;
    } else if (!at_comparison(*scanner)) {
        return scan_event_rule(parser, subject);
    } else if (read_flow_and_figure(parser, subject) < 0) {
        return -1;
    }
    return scan_comparison(parser->rule, scanner);
}

static int scan_rule(struct parser *parser)
{
    struct rule_definition *rule = parser->rule;
    struct scanner *scanner = &parser->scanner;
    struct span name;
    if (scan_word_until(scanner, at_colon, "the rule's name", &name) < 0)
        return -1;
    if (!take_colon(scanner)) {
        (void)scanner_expected(scanner, "\":\" after the rule's name");
        return error_append(scanner->error,
                            "\na rule is written NAME: CONDITION, as in slow: order > 500us");
    }
    if (!(rule->name = scanner_copy(scanner, name)))
        return -1;

    scanner_rest(scanner);
    rule->condition_span = span_between(scanner->at, strlen(scanner->source));
    if (scan_condition(parser) < 0)
        return -1;
    return *scanner_rest(scanner) ? scanner_expected(scanner, "the end of the rule") : 0;
}

int rule_definition_parse(struct rule_definition **out, const char *source,
                          const struct flow_list *flows, struct error *error)
{
    struct parser parser = {{.source = source, .error = error}, .flows = flows};
    if (!(parser.rule = calloc(1, sizeof(*parser.rule))))
        return error_no_memory(error);
    parser.rule->source = strdup(source);
    if ((parser.rule->source ? scan_rule(&parser) : error_no_memory(error)) < 0) {
        rule_definition_blame(parser.rule, error);
        rule_definition_free(parser.rule);
        return -1;
    }
    *out = parser.rule;
    return 0;
}

void rule_definition_free(struct rule_definition *rule)
{
    if (!rule)
        return;
    expression_free(rule->filter);
    free(rule->event);
    free(rule->name);
    free(rule->source);
    free(rule);
}

int rule_definition_blame(const struct rule_definition *rule, struct error *error)
{
    return error_prefix(error, "rule%s%s: ", rule->name ? " " : "", rule->name ? rule->name : "");
}
