#include <signal.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/units.h"
#include "cli/export_target.h"
#include "cli/flow_options.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "export/exporter.h"
#include "query/suggestion.h"

static const struct export_format *const formats[] = {
    &perfetto_format,
    &csv_format,
    &ctf_format,
    &ctf2_format,
};

struct export
{
    const struct export_format *format;
    struct export_request request;
    struct rule_set chosen;
    ARRAY(const char *) flows; /* those of them that fit the trace */
    struct export_target target;
    struct reading reading;
    struct exporter *exporter;
    uint64_t events, discarded, losses;
};

static volatile sig_atomic_t stopped_by;

static void note_signal(int number)
{
    stopped_by = number;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], note_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int choose_format(struct export *export, const char *name, struct error *error)
{
    struct suggestion suggestion = {.nearest.wanted = name ? name : ""};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        export->format = formats[i];
        if (name && strcasecmp(name, formats[i]->name) == 0)
            return 0;
        suggestion_offer(&suggestion, formats[i]->name);
    }
    if (!name)
        return error_usage(error, "say what to write: --format perfetto, csv, ctf or ctf2");
    (void)error_usage(error, "--format: there is no format \"%s\"", name);
    error_add_suggestion(error, &suggestion, "The formats are");
    return -1;
}

static int read_options(struct export *export, const struct arguments *arguments,
                        struct error *error)
{
    struct export_request *request = &export->request;
    if (choose_format(export, option_value(arguments, "format"), error) < 0)
        return -1;
    request->path = option_value(arguments, "output");
    request->verbatim = option_given(arguments, "verbatim");
    if (!request->path || !*request->path)
        return error_usage(error, "say where to write: -o %s",
                           export->format->writes_folder ? "FOLDER" : "FILE");
    for (const struct option_spec *option = flow_options; option->name; option++)
        if (option_given(arguments, option->name) && !export->format->draws_flows)
            return error_usage(error, "--%s is for flows' arrows, which only --format perfetto has",
                               option->name);
    if (request->verbatim && export->format != &csv_format)
        return error_usage(error, "--verbatim is for --format csv");
    return flow_limits_read(&request->flow_limits, arguments, error);
}

/* A stored flow that does not fit is no reason to refuse the export, but a given one is. */
static int choose_flows(struct export *export, const struct arguments *arguments,
                        struct error *error)
{
    struct rule_set *chosen = &export->chosen;
    const struct cursor *cursor = export->reading.cursor;
    if (given_flows_add(chosen, arguments, error) < 0)
        return -1;
    bool takes_stored = export->format->draws_flows && !chosen->flows.count;
    if (takes_stored && stored_flows_add(chosen, cursor, error) < 0)
        say("note: some flows get no arrows: %s", error->message);

    struct class_list classes = {0};
    int result = class_list_add_cursor(&classes, cursor, error);
    for (size_t i = 0; result == 0 && i < chosen->flows.count; i++) {
        if (rule_set_check_flow(chosen, i, &classes, error) == 0)
            result = array_push(&export->flows, chosen->flows.items[i]->source)
                         ? 0
                         : error_no_memory(error);
        else if (takes_stored)
            say("note: a stored flow gets no arrows: %s", error->message);
        else
            result = -1;
    }
    free(classes.items);
    export->request.flows = export->flows.items;
    export->request.flow_count = export->flows.count;
    return result;
}

static void count(struct export *export, const struct item *item)
{
    if (item->event) {
        export->events += !item->event->class->replayed;
    } else if (item->notice->is_loss) {
        export->losses++;
        export->discarded += item->notice->kind == NOTICE_LOST_EVENTS ? item->notice->count : 0;
    }
}

static int convert(struct export *export, struct error *error)
{
    const struct export_format *format = export->format;
    export->request.cursor = export->reading.cursor;
    export->reading.stop = &stopped_by;
    catch_signals();
    if (export_target_claim(&export->target, export->request.path, format->writes_folder, error) <
            0 ||
        format->create(&export->exporter, &export->request, error) < 0)
        return -1;

    struct item item;
    int result;
    while ((result = reading_next(&export->reading, &item, error)) > 0) {
        if (stopped_by)
            break;
        count(export, &item);
        if (format->offer(export->exporter, &item, error) < 0)
            return -1;
    }
    if (stopped_by)
        return error_fail(error, "interrupted, so nothing was written");
    return result < 0 ? -1 : format->finish(export->exporter, error);
}

static void summary_json(const struct export *export, struct text *out)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", export->format->name);
    json_string(&json, "output", export->target.path);
    json_unsigned(&json, "events", export->events);
    json_unsigned(&json, "discarded", export->discarded);
    json_unsigned(&json, "loss_count", export->losses);
    json_unsigned(&json, "bytes", export_target_size(&export->target));
    json_end_object(&json);
    json_end_line(&json);
}

static void summary_text(const struct export *export, const char *trace, struct text *out)
{
    text_format(out, "wrote %s event%s, %s, to %s\n", format_count(export->events).string,
                export->events == 1 ? "" : "s",
                format_size(export_target_size(&export->target)).string, export->target.path);
    if (export->losses)
        text_format(out,
                    "events are missing from the trace in %s place%s, which the export marks\n",
                    format_count(export->losses).string, export->losses == 1 ? "" : "s");
    if (export->events)
        text_format(out, export->format->next_step, export->target.path);
    else
        text_format(out, "next: eosin info %s, for the span and the events that there are", trace);
}

static void note_nesting(const struct export *export, const struct arguments *arguments)
{
    if (export->format != &ctf_format && export->format != &ctf2_format)
        return;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (export_target_is_under(&export->target, arguments->operands[i]))
            say("note: %s is inside %s, so reading that will now give these events twice\n"
                "move it elsewhere to avoid that.",
                export->target.path, arguments->operands[i]);
}

static int summarise(struct export *export, const struct arguments *arguments, struct error *error)
{
    note_nesting(export, arguments);
    for (const char *line = text_string(&export->exporter->remarks); *line;) {
        size_t length = strcspn(line, "\n");
        say("note: %.*s", (int)length, line);
        line += length + (line[length] != '\0');
    }
    struct text out = {0};
    int result = 0;
    if (option_given(arguments, "json")) {
        summary_json(export, &out);
        result = output_flush(&out, error);
    } else {
        summary_text(export, arguments->operands[0], &out);
        say("%s", text_string(&out));
    }
    text_free(&out);
    return result;
}

static int run_export(const struct arguments *arguments)
{
    struct export export = {0};
    struct error error;
    if (read_options(&export, arguments, &error) < 0)
        return say_error(&error);

    bool written = reading_open(&export.reading, arguments, &error) == 0 &&
                   choose_flows(&export, arguments, &error) == 0 && convert(&export, &error) == 0;
    bool failed = !written || summarise(&export, arguments, &error) < 0;
    if (export.exporter) {
        text_free(&export.exporter->remarks);
        export.format->destroy(export.exporter);
    }
    if (!written)
        export_target_discard(&export.target);
    free(export.flows.items);
    rule_set_free(&export.chosen);
    int status = reading_close(&export.reading, failed ? &error : NULL);
    if (!written && stopped_by) {
        signal(stopped_by, SIG_DFL);
        raise(stopped_by);
    }
    return status;
}

static const struct option_spec options[] = {
    {"format", 0, "FORMAT", "perfetto, csv, ctf or ctf2"},
    {"output", 'o', "PATH", "a new file for perfetto; a new or empty folder for the others"},
    {"verbatim", 0, NULL,
     "for csv: leave strings as they are, even those that a spreadsheet would run as formulas"},
    {"json", 0, NULL, "say what was written as JSON"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write a trace for other tools; trim, filter or repair it",
    .usage = "export TRACE... --format FORMAT -o PATH [OPTIONS]",
    .about = "Writes the chosen events of CTF traces in another form.\n"
             "\n"
             "  perfetto   a timeline for ui.perfetto.dev: threads, slices, CPUs, and flows as "
             "arrows\n"
             "  csv        a file for each event, for pandas, DuckDB or a spreadsheet\n"
             "  ctf        a CTF 1.8 trace, which every reader opens, even if the input was "
             "damaged\n"
             "  ctf2       the same in CTF 2",
    .examples = "eosin export trace --format perfetto -o trace.pftrace --flow 'a:in -> a:out(id)'\n"
                "eosin export trace --format csv -o tables -e 'md:order_*'\n"
                "eosin export trace --format ctf -o part --begin +2s --end +3s",
    .options = {options, flow_options, reading_options},
    .run = run_export,
};
