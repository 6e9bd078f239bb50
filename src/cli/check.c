#include "cli/check.h"

#include <stdlib.h>

#include "base/files.h"
#include "cli/flow_options.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "cli/rule_options.h"
#include "render/rule/rule_json.h"
#include "render/rule/rule_junit.h"
#include "render/rule/rule_text.h"

enum {
    USUAL_EXAMPLES = 3
};

struct check {
    struct rule_set set;
    struct flow_limits limits;
    uint64_t examples;
    struct rule_report report;
};

static void free_check(struct check *check)
{
    rule_report_free(&check->report);
    rule_set_free(&check->set);
}

typedef int name_checker(const struct rule_set *set, const struct class_list *classes,
                         struct error *error);

static int check_names(const struct rule_set *set, const struct cursor *cursor, name_checker *check,
                       struct error *error)
{
    struct class_list classes = {0};
    int result = class_list_add_cursor(&classes, cursor, error);
    if (result == 0)
        result = check(set, &classes, error);
    free(classes.items);
    return result;
}

static int start_check(struct check *check, const struct cursor *cursor, struct error *error)
{
    if (stored_flows_add(&check->set, cursor, error) < 0 ||
        (!check->set.rules.count && stored_rules_add(&check->set, cursor, error) < 0) ||
        rule_set_resolve(&check->set, error) < 0)
        return -1;
    if (!check->set.rules.count)
        return error_usage(
            error, "no rule was given, and the trace has none stored. Give --rules FILE, "
                   "or as in\n"
                   "  --flow 'call = app:request -> app:reply(id)' --rule 'slow: call > 1ms'\n"
                   "\"eosin check --help\" lists the kinds of rule.");
    return rule_report_start(&check->report, &check->set, check->limits, check->examples, error);
}

/* Prints JSON if `as_json`, and otherwise text. */
static int print_verdicts(const struct rule_report *report, bool as_json, struct error *error)
{
    struct text out = {0};
    struct json json = {.out = &out};
    if (as_json) {
        json_begin_object(&json, NULL);
        rule_json(&json, report);
        json_end_object(&json);
        json_end_line(&json);
    } else {
        rule_text(&(struct page){&out, locale_is_utf8(), takes_color(stdout)}, report);
    }
    int result = output_flush(&out, error);
    text_free(&out);
    return result;
}

static int check_event_rules(const struct rule_set *set, const struct class_list *classes,
                             struct error *error)
{
    for (size_t i = 0; classes->count && i < set->rules.count; i++)
        if (set->rules.items[i].definition->event &&
            rule_set_check_rule(set, i, classes, error) < 0)
            return -1;
    return 0;
}

int check_report_recording(const char *folder, const struct rule_set *set, struct json *json,
                           struct error *error)
{
    struct cursor *cursor;
    if (cursor_open(&cursor, &folder, 1, error) < 0)
        return -1;

    /* In text the examples would bury the summary, and `eosin check` has them. */
    struct flow_limits limits = {FLOW_DEFAULT_SKEW, FLOW_DEFAULT_MAX_OPEN};
    struct rule_report report;
    struct item item;
    int result = rule_report_start(&report, set, limits, json ? USUAL_EXAMPLES : 0, error);
    while (result >= 0 && (result = cursor_next(cursor, &item, error)) > 0)
        result = rule_report_offer(&report, &item, error);
    if (result == 0)
        result = rule_report_finish(&report, error);
    if (result == 0 && json)
        rule_json(json, &report);
    else if (result == 0)
        result = print_verdicts(&report, false, error);
    if (result == 0)
        result = check_names(set, cursor, check_event_rules, error);
    rule_report_free(&report);
    cursor_close(cursor);
    return result;
}

static int write_junit(const struct rule_report *report, const char *path, const char *trace,
                       struct error *error)
{
    struct text out = {0};
    rule_junit(&out, report, trace);
    int result = 0;
    if (out.failed || strcmp(path, "-") == 0) {
        result = output_flush(&out, error);
    } else {
        make_parent_folders(path);
        FILE *file = fopen(path, "we");
        bool written = file && fwrite(out.data, 1, out.length, file) == out.length;
        if ((file && fclose(file) != 0) || !written)
            result = error_from_errno(error, "--junit: cannot write %s", path);
    }
    text_free(&out);
    return result;
}

static bool junit_is_output(const struct arguments *arguments)
{
    const char *junit = option_value(arguments, "junit");
    return junit && strcmp(junit, "-") == 0;
}

static int read_check(struct check *check, const struct arguments *arguments, struct error *error)
{
    if (junit_is_output(arguments) && option_given(arguments, "json"))
        return error_usage(error, "--json and --junit - both want standard output; "
                                  "give --junit a file");
    if (option_count(arguments, "examples", &check->examples, error) < 0 ||
        flow_limits_read(&check->limits, arguments, error) < 0 ||
        rule_options_read(&check->set, arguments, error) < 0)
        return -1;
    /* A file of flows alone must not quietly bring in the stored rules. */
    if (option_given(arguments, "rules") && !check->set.rules.count)
        return error_usage(error, "%s has no rule; add one, as in: rule slow: FLOW > 500us",
                           option_value(arguments, "rules"));
    return 0;
}

static int judge(struct check *check, struct reading *reading, struct error *error)
{
    if (start_check(check, reading->cursor, error) < 0 ||
        check_names(&check->set, reading->cursor, rule_set_check_names, error) < 0)
        return -1;
    if (lacks_a_clock(reading->cursor))
        say("a trace has no clock, so its events are all at time 0");

    struct item item;
    int result;
    while ((result = reading_next(reading, &item, error)) > 0)
        if (rule_report_offer(&check->report, &item, error) < 0)
            return -1;
    return result < 0 ? -1 : rule_report_finish(&check->report, error);
}

/* The file comes first, so that a closed pipe does not cost a CI job its results. */
static int deliver(const struct rule_report *report, const struct arguments *arguments,
                   struct error *error)
{
    const char *junit = option_value(arguments, "junit");
    int result = junit ? write_junit(report, junit, arguments->operands[0], error) : 0;
    struct error later;
    if (!junit_is_output(arguments) &&
        print_verdicts(report, option_given(arguments, "json"), result < 0 ? &later : error) < 0)
        return -1;
    return result;
}

static int run_check(const struct arguments *arguments)
{
    struct check check = {.examples = USUAL_EXAMPLES};
    struct reading reading;
    struct error error;
    if (read_check(&check, arguments, &error) < 0) {
        free_check(&check);
        return say_error(&error);
    }
    bool failed = reading_open(&reading, arguments, &error) < 0 ||
                  judge(&check, &reading, &error) < 0 ||
                  deliver(&check.report, arguments, &error) < 0;
    /* What was read of a damaged trace is enough to break a rule, but not to keep one. */
    bool is_broken = !failed && check.report.verdicts[RULE_BROKEN];
    free_check(&check);
    int status = reading_close(&reading, failed ? &error : NULL);
    return is_broken ? ERROR_FAILED : status;
}

static const struct option_spec check_options[] = {
    {"rule", 0, "RULE", "a rule with no file, as in 'slow: order > 500us'; may be repeated"},
    {"examples", 0, "N", "show the N worst violations of each rule (default 3)"},
    {"junit", 0, "FILE", "also write JUnit XML, for a CI server; with -, write only that"},
    {"json", 0, NULL, "write JSON, with times in ns"},
    {0},
};

const struct command check_command = {
    .name = "check",
    .summary = "hold a trace to rules about latency, for a person or a CI job",
    .usage = "check TRACE... [--rules FILE]... [OPTIONS]",
    .about =
        "Counts the violations of each rule, and shows the worst with their events. A rules file\n"
        "has flows, as for \"eosin flows\", and rules that say what must not happen:\n"
        "\n"
        "  flow order = oms:new -> oms:sent(id)\n"
        "  rule slow:  order > 500us                # a complete flow that took longer\n"
        "  rule tail:  order.p99 > 200us over 10s   # a window with such a figure\n"
        "  rule stuck: order unfinished after 10ms  # a start with no complete flow by then\n"
        "  rule deep:  md:queue[depth > 1000]       # such an event\n"
        "  rule quiet: ctl:tick silent for 2ms      # a longer gap after such an event\n"
        "\n"
        "<, <= and >= work too. The figures are count, min, mean, stdev, max, p99 and the like.\n"
        "With no rule given, it takes those that \"eosin record --rules\" stored in the trace.\n"
        "It exits with 1 if a rule was broken, else with 3 if the trace is damaged, and with 2\n"
        "for a mistake in a rule.",
    .examples =
        "eosin check trace --rules latency.rules --junit results.xml\n"
        "eosin check trace --flow 'call = rpc:call -> rpc:reply(id)' --rule 'slow: call > 1ms'\n"
        "eosin check trace --rule 'stalled: app:tick silent for 5ms' --examples 10",
    .options = {flow_options, check_options, reading_options},
    .run = run_check,
};
