/* `eosin diff`: the same flows in two runs. */
#include <stdlib.h>

#include "cli/flow_options.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "query/binding.h"
#include "render/diff/comparison_view.h"

struct diff {
    const struct arguments *arguments;
    struct flow_limits limits;
    struct rule_set chosen;
    struct comparisons comparisons;
    struct thresholds thresholds;

    struct arguments run_arguments[RUNS]; /* the same options, with one trace each */
    struct reading readings[RUNS];
};

static int blame_run(const struct diff *diff, size_t run, struct error *error)
{
    return error_prefix(error, "the %s run, %s: ", run_names[run], diff->arguments->operands[run]);
}

static int open_runs(struct diff *diff, struct error *error)
{
    for (size_t run = 0; run < RUNS; run++) {
        struct arguments *own = &diff->run_arguments[run];
        *own = *diff->arguments;
        own->operands += run;
        own->operand_count = 1;
        if (reading_open(&diff->readings[run], own, error) < 0)
            return error_prefix(error, "the %s run: ", run_names[run]);
    }
    return 0;
}

/* With none given, those stored in the new trace, or failing that in the old one. */
static int add_flows(struct diff *diff, struct error *error)
{
    const struct flow_list *flows = &diff->chosen.flows;
    if (given_flows_add(&diff->chosen, diff->arguments, error) < 0)
        return -1;
    for (size_t run = RUNS; !flows->count && run--;)
        if (stored_flows_add(&diff->chosen, diff->readings[run].cursor, error) < 0)
            return blame_run(diff, run, error);
    if (!flows->count)
        return error_usage(error, "no flow was given, and neither trace has one stored.\n"
                                  "Give --flow or --rules; \"eosin flows TRACE\" proposes flows.");
    for (size_t i = 0; i < flows->count; i++)
        if (comparisons_add(&diff->comparisons, flows->items[i]->source, diff->limits, error) < 0)
            return -1;
    return 0;
}

static int add_thresholds(struct diff *diff, struct error *error)
{
    const char *source;
    for (size_t at = 0; (source = option_next(diff->arguments, "fail-if", &at));)
        if (thresholds_add(&diff->thresholds, source, &diff->comparisons, error) < 0)
            return error_prefix(error, "--fail-if: ");
    return 0;
}

static int check_names(const struct diff *diff, size_t run, struct error *error)
{
    struct class_list classes = {0};
    int result = class_list_add_cursor(&classes, diff->readings[run].cursor, error);
    for (size_t i = 0; result == 0 && i < diff->chosen.flows.count; i++)
        result = rule_set_check_flow(&diff->chosen, i, &classes, error);
    if (result == 0 && lacks_a_clock(diff->readings[run].cursor))
        say("a trace of the %s run has no clock, so its events are all at time 0", run_names[run]);
    free(classes.items);
    return result < 0 ? blame_run(diff, run, error) : 0;
}

static int read_run(struct diff *diff, size_t run, struct error *error)
{
    struct item item;
    int result;
    while ((result = reading_next(&diff->readings[run], &item, error)) > 0)
        for (size_t i = 0; i < diff->comparisons.count; i++)
            if (flow_offer(diff->comparisons.items[i]->runs[run].flow, &item, error) < 0)
                return -1;
    return result;
}

static int print_comparisons(const struct diff *diff, struct error *error)
{
    struct text out = {0};
    if (option_given(diff->arguments, "json")) {
        struct json json = {.out = &out};
        comparisons_json(&json, &diff->comparisons, &diff->thresholds);
        json_end_line(&json);
    } else {
        struct page page = {&out, .unicode = locale_is_utf8(), .color = takes_color(stdout)};
        comparisons_text(&page, &diff->comparisons, &diff->thresholds);
    }
    int result = output_flush(&out, error);
    text_free(&out);
    return result;
}

static int compare(struct diff *diff, struct error *error)
{
    if (diff->arguments->operand_count != RUNS)
        return error_usage(error, "name two traces to compare, the old run and then the new:\n"
                                  "  eosin diff OLD NEW --flow DEFINITION");
    if (flow_limits_read(&diff->limits, diff->arguments, error) < 0 || open_runs(diff, error) < 0 ||
        add_flows(diff, error) < 0 || add_thresholds(diff, error) < 0 ||
        check_names(diff, RUN_OLD, error) < 0 || check_names(diff, RUN_NEW, error) < 0 ||
        read_run(diff, RUN_OLD, error) < 0 || read_run(diff, RUN_NEW, error) < 0 ||
        comparisons_finish(&diff->comparisons, error) < 0)
        return -1;
    thresholds_judge(&diff->thresholds);
    if (print_comparisons(diff, error) < 0)
        return -1;

    for (size_t i = 0; i < diff->comparisons.count; i++)
        if (comparison_is_empty(diff->comparisons.items[i]))
            say("%s was not compared: a run has no complete flow",
                diff->comparisons.items[i]->definition->name);
    return 0;
}

static int run_diff(const struct arguments *arguments)
{
    struct diff diff = {arguments};
    struct error error;
    int status = compare(&diff, &error) < 0 ? (int)error.kind : 0;
    bool broke_off = status != 0;
    if (!broke_off && thresholds_fail(&diff.thresholds))
        status = ERROR_FAILED;

    free(diff.thresholds.items);
    comparisons_free(&diff.comparisons);
    rule_set_free(&diff.chosen);
    for (size_t run = 0; run < RUNS; run++) {
        int of_reading = reading_close(&diff.readings[run], NULL);
        status = status ? status : of_reading;
    }
    return broke_off ? say_error(&error) : status;
}

static const struct option_spec diff_options[] = {
    {"fail-if", 0, "CHANGE",
     "exit with 1 if a figure moves so far, and beyond noise, as in 'p99 > +10%'; may be repeated"},
    {"json", 0, NULL, "write JSON, with times in ns"},
    {NULL},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "compare two runs hop by hop, and tell a change from noise",
    .usage = "diff OLD NEW [--flow DEFINITION]... [--fail-if CHANGE]... [OPTIONS]",
    .about =
        "Follows the same flows in two traces. For each hop and the total it gives the change\n"
        "in the mean and the percentiles, with an interval that tells the change from noise.\n"
        "The noise is that within each run: a machine that drifts between runs is a change too.\n"
        "\"eosin flows --help\" has the grammar of flows. --fail-if takes:\n"
        "\n"
        "  p99 > +10%                a rise in each flow's total, by a part of the old figure\n"
        "  mean > +5us               or by a duration\n"
        "  count < -5%               a drop\n"
        "  order.p50 > +5%           in the flow named order\n"
        "  oms:sent.p50 > +5%        in the hop that ends at that stage; FLOW.STAGE.p50 too\n"
        "  *.p50 > +5%               in any hop or total\n"
        "\n"
        "The figures are count, min, mean, stdev, p50, p90, p99, p99.9 and max.",
    .examples =
        "eosin diff before after --flow 'md:packet -> md:update(seq) -> oms:sent(upd)'\n"
        "eosin diff before after --begin +2s --fail-if 'p99 > +10%' --fail-if 'count < -5%'",
    .options = {flow_options, diff_options, reading_options},
    .run = run_diff,
};
