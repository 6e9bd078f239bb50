#include <stdlib.h>
#include <unistd.h>

#include "analysis/period/period_check.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "cli/report_options.h"
#include "render/report/report_json.h"
#include "render/report/report_text.h"

enum {
    FLUSH_BYTES = 1 << 16
};

/* The log and the sections are written while the trace is read, so they come first. */
struct run {
    struct report_request request;
    struct reading reading;
    struct report *report;

    bool as_json, logs, has_written;
    struct text out, section_text;
    struct json json, section_json;
    FILE *waiting_sections; /* in JSON they cannot mingle with the log */
    struct page page;
    struct time_style style;
};

static int flush_if_full(struct run *run, struct error *error)
{
    run->has_written = true;
    return run->out.length < FLUSH_BYTES ? 0 : output_flush(&run->out, error);
}

static int write_sample(void *context, const struct report_sample *sample, struct error *error)
{
    struct run *run = context;
    if (run->as_json)
        report_json_sample(&run->json, sample);
    else
        report_text_sample(&run->page, &run->style, sample);
    return flush_if_full(run, error);
}

static int set_aside(struct run *run, const struct report_section *section, struct error *error)
{
    struct text *text = &run->section_text;
    text->length = 0;
    report_json_section(&run->section_json, &run->request.view, section);
    if (text->failed)
        return error_no_memory(error);
    if ((!run->waiting_sections && !(run->waiting_sections = tmpfile())) ||
        fwrite(text->data, 1, text->length, run->waiting_sections) != text->length)
        return error_from_errno(error, "cannot keep the periods' reports in a temporary file");
    return 0;
}

static int write_section(void *context, const struct report_section *section, struct error *error)
{
    struct run *run = context;
    if (run->as_json && run->logs)
        return set_aside(run, section, error);
    if (run->as_json) {
        report_json_section(&run->json, &run->request.view, section);
    } else {
        report_text_section(&run->page, &run->request.view, section,
                            section->instance ? section->instance->period->path : "Interval");
        text_add_char(&run->out, '\n');
    }
    return flush_if_full(run, error);
}

static int write_waiting_sections(struct run *run, struct error *error)
{
    FILE *file = run->waiting_sections;
    char bytes[4096];
    bool is_rewound = fseek(file, 0, SEEK_SET) == 0;
    while (is_rewound && !feof(file) && !ferror(file)) {
        text_add_bytes(&run->out, bytes, fread(bytes, 1, sizeof(bytes), file));
        if (flush_if_full(run, error) < 0)
            return -1;
    }
    if (!is_rewound || ferror(file))
        return error_from_errno(error, "cannot read the periods' reports from a temporary file");
    return 0;
}

static int warn_of_periods(struct run *run, struct error *error)
{
    struct class_list classes = {0};
    struct period_warnings warnings = {0};
    int result = class_list_add_cursor(&classes, run->reading.cursor, error);
    if (result == 0)
        result = period_set_check(&run->request.periods, &classes, &warnings, error);
    for (size_t i = 0; i < warnings.list.count; i++)
        say("warning: %s", warnings.list.items[i]);
    period_warnings_free(&warnings);
    free(classes.items);
    return result;
}

static int prepare(struct run *run, const struct arguments *arguments, struct error *error)
{
    struct report_options *options = &run->request.options;
    run->as_json = option_given(arguments, "json");
    run->logs = option_given(arguments, "log");
    run->json.out = &run->out;
    run->section_json.out = &run->section_text;
    run->page = (struct page){&run->out, locale_is_utf8(), takes_color(stdout)};
    run->style.gmt = run->request.view.gmt;
    options->take_sample = run->logs ? write_sample : NULL;
    options->take_section = write_section;
    options->context = run;
    if (report_create(&run->report, options, run->reading.cursor, error) < 0)
        return -1;
    if (cursor_coverage(run->reading.cursor).begins_after_range)
        return error_usage(error, "the range ends before the trace begins\n\"eosin info\" shows "
                                  "its times, which are local unless --clock-gmt is given.");
    if (lacks_a_clock(run->reading.cursor))
        say("warning: a trace has no clock, so its events are all at time 0");
    return options->periods ? warn_of_periods(run, error) : 0;
}

static int read_trace(struct run *run, struct error *error)
{
    struct item item;
    int result;
    while ((result = reading_next(&run->reading, &item, error)) > 0)
        if (report_offer(run->report, &item, error) < 0)
            return -1;
    return result < 0 ? -1 : report_finish(run->report, error);
}

static bool is_split(const struct run *run)
{
    return run->request.options.periods || run->request.options.interval;
}

static int report_as_json(struct run *run, struct error *error)
{
    struct json *json = &run->json;
    json_begin_object(json, NULL);
    json_string(json, "report", run->request.view.topic->name);
    if (run->logs || is_split(run))
        json_begin_array(json, run->logs ? "log" : "periods");
    if (read_trace(run, error) < 0)
        return -1;
    if (run->logs && is_split(run)) {
        json_end_array(json);
        json_begin_array(json, "periods");
    }
    if (run->waiting_sections && write_waiting_sections(run, error) < 0)
        return -1;
    if (run->logs || is_split(run))
        json_end_array(json);
    report_json(json, &run->request.view, run->report);
    json_end_object(json);
    json_end_line(json);
    return 0;
}

static int report_as_text(struct run *run, struct error *error)
{
    const struct report_view *view = &run->request.view;
    run->reading.pending_output = &run->out;
    if ((run->logs || is_split(run)) && isatty(STDOUT_FILENO))
        run->reading.shows_progress = false;
    if (read_trace(run, error) < 0)
        return -1;
    if (view->stats || view->top || view->freq || !run->has_written) {
        text_add(&run->out, run->has_written && !is_split(run) ? "\n" : "");
        report_text_section(&run->page, view, report_whole(run->report),
                            is_split(run) ? "Whole trace" : "Trace");
    }
    report_text_notes(&run->page, view, run->report);
    return 0;
}

static int run_report(const struct arguments *arguments)
{
    struct run run = {0};
    struct error error;
    int status;
    if (report_request_read(&run.request, arguments, &error) < 0) {
        status = say_error(&error);
    } else {
        bool failed = reading_open(&run.reading, &run.request.reading, &error) < 0 ||
                      prepare(&run, arguments, &error) < 0 ||
                      (run.as_json ? report_as_json : report_as_text)(&run, &error) < 0 ||
                      output_flush(&run.out, &error) < 0;
        report_free(run.report);
        status = reading_close(&run.reading, failed ? &error : NULL);
    }
    if (run.waiting_sections)
        fclose(run.waiting_sections);
    report_request_free(&run.request);
    text_free(&run.section_text);
    text_free(&run.out);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "CPU use, wake-ups, interrupts, system calls, I/O or memory in a kernel trace",
    .usage = "report cpu|sched|irq|syscalls|io|mem TRACE... [OPTIONS]",
    .about = "Reports on a kernel trace from any version of LTTng. Each report has these tables:\n"
             "\n"
             "  cpu       time on a CPU             tasks, cpus, total\n"
             "  sched     from waking to running    tasks, priorities, total\n"
             "  irq       hard and soft interrupts  interrupts, raises\n"
             "  syscalls  calls and their results   calls, tasks, task_calls\n"
             "  io        bytes and latencies       tasks, processes, files, operations, devices,\n"
             "                                      interfaces\n"
             "  mem       pages allocated, freed    tasks, total\n"
             "\n"
             "What touches a span of lost events is left out, and the report says how much.",
    .examples = "eosin report cpu trace\n"
                "eosin report sched trace --procname 'feed*' --top --freq\n"
                "eosin report irq trace --softirq NET_RX --log --min 50us\n"
                "eosin report syscalls trace --table calls \\\n"
                "  --period 'load : $evt.$name == \"app:begin\" : $evt.$name == \"app:end\"'",
    .options = {report_options, reading_options},
    .actions = (const char *const[]){"cpu", "sched", "irq", "syscalls", "io", "mem", NULL},
    .run = run_report,
};
