#include <stdlib.h>
#include <unistd.h>

#include "cli/html_report.h"
#include "cli/output.h"
#include "cli/period_options.h"
#include "cli/reading.h"
#include "render/period/period_json.h"
#include "render/period/period_list.h"
#include "render/period/period_text.h"

enum {
    LOG_FLUSH_BYTES = 1 << 16
};

/* The log is written while the trace is read, so it comes first in either form of the report. */
struct run {
    const struct arguments *arguments;
    struct period_request request;
    struct periods *periods;
    struct reading reading;

    bool as_json;
    struct text out;
    struct json json;
    struct page page;
    struct period_list log;
};

static int write_line(void *context, const struct period_record *line, struct error *error)
{
    struct run *run = context;
    if (run->as_json)
        period_json_line(&run->json, &run->log.results->groups, line);
    else
        period_list_add(&run->log, line);
    return run->out.length < LOG_FLUSH_BYTES ? 0 : output_flush(&run->out, error);
}

static int prepare(struct run *run, struct error *error)
{
    struct period_request *request = &run->request;
    if (period_request_read(request, run->arguments, error) < 0)
        return -1;
    if (option_given(run->arguments, "log")) {
        request->options.take_line = write_line;
        request->options.line_context = run;
    }
    if (periods_create(&run->periods, &request->set, &request->options, error) < 0)
        return -1;

    bool color = takes_color(stdout) && !option_given(run->arguments, "no-color");
    run->as_json = option_given(run->arguments, "json");
    run->json.out = &run->out;
    run->page = (struct page){&run->out, locale_is_utf8(), color};
    run->log =
        (struct period_list){&run->page, periods_results(run->periods), {.gmt = request->view.gmt}};
    return 0;
}

static int give_warnings(struct run *run, struct error *error)
{
    struct class_list classes = {0};
    int result = class_list_add_cursor(&classes, run->reading.cursor, error);
    if (result == 0)
        result = periods_check_names(run->periods, &classes, error);
    free(classes.items);

    const struct period_warnings *warnings = &periods_results(run->periods)->warnings;
    for (size_t i = 0; i < warnings->list.count; i++)
        say("warning: %s", warnings->list.items[i]);
    if (lacks_a_clock(run->reading.cursor))
        say("warning: a trace has no clock, so its events are all at time 0");
    if (option_given(run->arguments, "cpu"))
        say("note: --cpu has no effect, as in lttng-analyses; use --filter 'cpu_id == 2'");
    return result;
}

static int analyse(struct run *run, struct error *error)
{
    bool logs = run->request.options.take_line != NULL;
    if (cursor_coverage(run->reading.cursor).begins_after_range)
        return error_usage(error, "the range ends before the trace begins\n\"eosin info\" shows "
                                  "its times, which are local unless --gmt is given.");
    if (option_given(run->arguments, "no-progress") || (logs && isatty(STDOUT_FILENO)))
        run->reading.shows_progress = false;
    if (run->as_json)
        json_begin_object(&run->json, NULL);
    else
        run->reading.pending_output = &run->out;
    if (run->as_json && logs)
        json_begin_array(&run->json, "log");

    struct item item;
    int result;
    while ((result = reading_next(&run->reading, &item, error)) > 0)
        if (periods_offer(run->periods, &item, error) < 0)
            return -1;
    if (result < 0 || periods_end_log(run->periods, error) < 0)
        return -1;
    if (run->as_json && logs)
        json_end_array(&run->json);
    return 0;
}

static void end_document(struct json *json, const struct period_results *results,
                         const struct period_view *view)
{
    period_json(json, results, view);
    json_end_object(json);
    json_end_line(json);
}

static int report(struct run *run, struct error *error)
{
    const struct period_results *results = periods_results(run->periods);
    struct period_view *view = &run->request.view, *page_view = &run->request.page_view;
    view->coverage = page_view->coverage = cursor_coverage(run->reading.cursor);
    binning_survey(&view->binning, results);
    run->out.failed |= run->log.scratch.failed;
    if (run->as_json) {
        end_document(&run->json, results, view);
    } else {
        text_add(&run->out, run->log.line_count ? "\n" : "");
        period_text(&run->page, results, view);
    }

    const char *page = option_value(run->arguments, "html");
    struct text document = {0};
    if (page) {
        struct json json = {.out = &document};
        json_begin_object(&json, NULL);
        end_document(&json, results, page_view);
    }
    int result = report_with_page(&run->out, page, &run->reading, &document, error);
    text_free(&document);
    return result;
}

static int run_periods(const struct arguments *arguments)
{
    if (option_given(arguments, "version")) {
        puts("eosin " EOSIN_VERSION);
        return 0;
    }
    struct run run = {.arguments = arguments};
    struct error error;
    int status;
    if (prepare(&run, &error) < 0) {
        status = say_error(&error);
    } else {
        bool failed = reading_open(&run.reading, &run.request.reading, &error) < 0 ||
                      give_warnings(&run, &error) < 0 || analyse(&run, &error) < 0 ||
                      report(&run, &error) < 0;
        status = reading_close(&run.reading, failed ? &error : NULL);
    }
    period_list_free(&run.log);
    periods_free(run.periods);
    period_request_free(&run.request);
    text_free(&run.out);
    return status;
}

const struct command periods_command = {
    .name = "periods",
    .summary = "time the spans between pairs of events, nested or not, as lttng-analyses does",
    .usage = "periods TRACE... --period DEFINITION... [OPTIONS]",
    .about =
        "Times each span from an event that fits one condition to an event that fits another.\n"
        "It takes the definitions and options of lttng-periodstats, -periodlog, -periodtop and\n"
        "-periodfreq. Without --stats, --log, --top or --freq, it gives an overview.\n"
        "\n"
        "  [NAME [(PARENT)]] : BEGIN [: END]\n"
        "\n"
        "With no END, each event that fits BEGIN ends one instance and begins the next. A "
        "condition\n"
        "has == != < <= > >=, =* for a shell pattern, && || ! and brackets, over these values:\n"
        "\n"
        "  $evt.$name                the event's name\n"
        "  $evt.id                   its field or context; an enumeration is its label\n"
        "  $begin.$evt.id            that of the event that began the instance\n"
        "  $parent.$begin.$evt.id    that of the event that began the enclosing instance",
    .examples = "eosin periods trace --period 'gap : $evt.$name == \"md:packet\"' --freq\n"
                "eosin periods trace --stats --top \\\n"
                "  --period 'call : $evt.$name == \"rpc:call\" :\n"
                "            $evt.$name == \"rpc:reply\" && $evt.id == $begin.$evt.id' \\\n"
                "  --period 'query(call) : $evt.$name == \"db:begin\" && $evt.id == "
                "$parent.$begin.$evt.id :\n"
                "            $evt.$name == \"db:end\" && $evt.id == $begin.$evt.id' \\\n"
                "  --period-captures 'query : table = $evt.table' --group-by query.table",
    .options = {period_options, html_options, reading_options, period_older_options},
    .shortened = period_shortened_options,
    .run = run_periods,
};
