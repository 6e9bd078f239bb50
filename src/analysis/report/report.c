#include <stdlib.h>

#include "analysis/report/report_sections.h"
#include "ctf/trace.h"

static void count_in(struct report *report, struct report_section *section,
                     const struct report_sample *sample)
{
    const struct report_options *options = &report->options;

    /* A CPU's time is shared out between sections. All else counts whole, where it ends. */
    struct report_sample part;
    bool is_shared =
        sample->kind == SAMPLE_RUN || sample->kind == SAMPLE_IDLE || sample->kind == SAMPLE_UNSEEN;
    if (is_shared && sample->begin < section->begin) {
        if (sample->end <= section->begin)
            return;
        part = *sample;
        part.begin = section->begin;
        sample = &part;
    }
    report->machine.failed |= !options->topic->method->count(section, sample);
    if (sample->kind >= SAMPLE_MIGRATE)
        return;
    section->sample_count++;
    struct report_top *top = &section->tops[options->topic->tops_each_kind ? sample->kind : 0];
    report->machine.failed |= options->top && !report_top_offer(top, sample, options->top);
}

static void log_sample(struct report *report, const struct report_sample *sample)
{
    const struct report_options *options = &report->options;
    if (options->periods && report->open_sections.count == 1)
        return;
    if (options->take_sample && sample->kind < SAMPLE_MIGRATE && !report->failed)
        report->failed = options->take_sample(options->context, sample, report->error) < 0;
}

void report_emit(struct report *report, const struct report_sample *sample)
{
    if (!report_filter_admits(&report->options.filter, sample))
        return;
    for (size_t i = 0; i < report->open_sections.count; i++)
        count_in(report, report->open_sections.items[i], sample);
    log_sample(report, sample);
}

void report_emit_to(struct report *report, struct report_section *section,
                    const struct report_sample *sample)
{
    if (!report_filter_admits(&report->options.filter, sample))
        return;
    count_in(report, section, sample);
    if (section == report_whole(report))
        log_sample(report, sample);
}

static void take_loss(struct report *report, const struct notice *notice)
{
    const char *domain = schema_env_string(notice->trace->schema, "domain");
    if (!domain || strcmp(domain, "kernel") != 0)
        return;
    bool is_known = notice->stream < report->stream_cpus.capacity;
    machine_lose(&report->machine, is_known ? report->stream_cpus.items[notice->stream] : NULL,
                 notice->has_time ? notice->end : INT64_MAX);
    report->doubts.losses++;
}

static void take_switch(struct report *report, const struct kernel_moment *moment)
{
    const struct report_method *method = report->options.topic->method;
    struct task_switch change = machine_read_switch(&report->machine, moment);
    if (method->take_switch) {
        method->take_switch(report, moment, &change);
        for (size_t i = 0; change.has_gap && i < report->open_sections.count; i++) {
            struct report_table *tasks = &report->open_sections.items[i]->tables[0];
            if (change.vanished)
                table_doubt_task(tasks, &change.vanished->is);
            if (change.previous)
                table_doubt_task(tasks, &change.previous->is);
        }
    }
    machine_switch(moment, &change);
}

static void take_event(struct report *report, const struct event *event,
                       const struct kernel_class *class)
{
    struct cpu *cpu = machine_cpu(&report->machine, kernel_cpu(class, event));
    size_t stream = event_stream(event);
    if (!cpu)
        return;
    if (!array_reserve(&report->stream_cpus, stream + 1)) {
        report->machine.failed = true;
        return;
    }
    report->stream_cpus.items[stream] = cpu;
    if (report->first_time == REPORT_UNKNOWN)
        report->first_time = report->open_sections.items[0]->begin = event->time;
    if (report->options.interval)
        sections_before_event(report, event->time);
    if (event->time > report->last_time)
        report->last_time = event->time;

    /* Time goes back only in a damaged stream, and must not make a duration negative. */
    struct kernel_moment moment = {event, class, cpu, report->last_time};
    machine_learn(&report->machine, &moment);
    if (class->kind == KERNEL_SWITCH)
        take_switch(report, &moment);
    else
        report->options.topic->method->take_event(report, &moment);
}

static int outcome(const struct report *report, struct error *error)
{
    if (report->failed)
        return -1;
    return report->machine.failed ? error_no_memory(error) : 0;
}

int report_offer(struct report *report, const struct item *item, struct error *error)
{
    report->error = error;
    if (!item->event) {
        if (item->notice->is_loss)
            take_loss(report, item->notice);
        return 0;
    }
    const struct kernel_class *class = kernel_class_of(&report->classes, item->event->class);
    if (!class)
        return error_no_memory(error);
    if (class->kind != KERNEL_NONE)
        take_event(report, item->event, class);
    if (report->matcher && !report->failed)
        sections_after_event(report, item->event);
    return outcome(report, error);
}

int report_finish(struct report *report, struct error *error)
{
    report->error = error;
    sections_finish(report);
    section_settle(report, report->open_sections.items[0], report->last_time);
    report->doubts.gaps = report->machine.gaps;
    report->doubts.forgotten += report->machine.forgotten;
    return outcome(report, error);
}

int report_lacks(const struct report *report, const char *events, const char *options,
                 struct error *error)
{
    return error_fail(error,
                      "report %s needs the kernel's %s, which this trace lacks\n"
                      "\"eosin info\" lists what it has. LTTng records them after\n"
                      "  lttng enable-event --kernel %s",
                      report->options.topic->name, events, options);
}

int report_needs_tasks(const struct report *report, struct error *error)
{
    if (report->declares[KERNEL_SWITCH] || report->has_tid_context)
        return 0;
    return report_lacks(report, "sched_switch events or a tid context, to tell the tasks apart",
                        "sched_switch", error);
}

static int survey_classes(struct report *report, struct error *error)
{
    const struct schema *kernel_schema = NULL;
    for (size_t i = 0; i < cursor_class_count(report->cursor); i++) {
        const struct event_class *declared = cursor_class(report->cursor, i);
        const struct kernel_class *class = kernel_class_of(&report->classes, declared);
        if (!class)
            return error_no_memory(error);
        if (class->kind == KERNEL_NONE ||
            (class->kind == KERNEL_OTHER && !kernel_has(class, KERNEL_CPU)))
            continue;
        if (!kernel_has(class, KERNEL_CPU))
            return error_fail(error, "the kernel's event %s has no cpu_id, which reports need",
                              declared->name);
        const char *host = schema_env_string(declared->schema, "hostname");
        const char *first = kernel_schema ? schema_env_string(kernel_schema, "hostname") : NULL;
        if (host && first && strcmp(host, first) != 0)
            return error_usage(error,
                               "these traces come from the kernels of both %s and %s, whose CPUs "
                               "and tasks would be confused; name the folder of one",
                               first, host);
        kernel_schema = declared->schema;
        report->declares[class->kind] = true;
        report->has_tid_context |= kernel_has(class, KERNEL_CONTEXT_TID);
    }
    return 0;
}

int report_create(struct report **out, const struct report_options *options,
                  const struct cursor *cursor, struct error *error)
{
    struct report *report = calloc(1, sizeof(*report));
    if (!report)
        return error_no_memory(error);
    report->options = *options;
    report->cursor = cursor;
    report->first_time = report->last_time = REPORT_UNKNOWN;
    machine_start(&report->machine);
    section_open(report, REPORT_UNKNOWN);
    if (outcome(report, error) < 0 || survey_classes(report, error) < 0 ||
        options->topic->method->start(report, error) < 0 ||
        (options->periods && sections_start_periods(report, error) < 0)) {
        report_free(report);
        return -1;
    }
    *out = report;
    return 0;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    if (report->options.topic->method->stop)
        report->options.topic->method->stop(report);
    period_matcher_free(report->matcher);
    for (size_t i = 0; i < report->open_sections.count; i++)
        section_free(report->open_sections.items[i]);
    free(report->open_sections.items);
    free(report->stream_cpus.items);
    machine_free(&report->machine);
    kernel_classes_free(&report->classes);
    free(report);
}

const struct report_section *report_whole(const struct report *report)
{
    return report->open_sections.items[0];
}

const struct report_doubts *report_doubts(const struct report *report)
{
    return &report->doubts;
}
