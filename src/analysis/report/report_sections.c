#include "analysis/report/report_sections.h"

#include <stdlib.h>

enum {
    MOST_QUIET_INTERVALS = 1000 /* in a row; a wrong time stamp could make billions */
};

struct report_section *section_open(struct report *report, int64_t begin)
{
    const struct report_options *options = &report->options;
    struct report_section *section = calloc(1, sizeof(*section));
    if (!section || !array_push(&report->open_sections, section)) {
        free(section);
        report->machine.failed = true;
        return NULL;
    }
    section->begin = begin;
    section->is_open = true;
    for (size_t i = 0; options->topic->tables[i].key; i++)
        if (options->tables >> i & 1)
            section->tables[i] =
                (struct report_table){&options->topic->tables[i], options->max_rows};
    return section;
}

void section_free(struct report_section *section)
{
    for (size_t i = 0; i < REPORT_MOST_TABLES; i++)
        table_free(&section->tables[i]);
    for (size_t i = 0; i < COUNT_OF(section->tops); i++)
        report_top_free(&section->tops[i]);
    free(section);
}

void section_settle(struct report *report, struct report_section *section, int64_t end)
{
    const struct report_method *method = report->options.topic->method;
    section->end = end;
    section->overlaps_loss = machine_lost_since(&report->machine, section->begin);
    if (method->end_section && report->first_time != REPORT_UNKNOWN)
        method->end_section(report, section);
    for (size_t i = 0; i < REPORT_MOST_TABLES; i++) {
        if (section->tables[i].layout)
            table_settle(&section->tables[i], report->options.shown_rows);
        report->doubts.has_others |= section->tables[i].others != NULL;
    }
    for (size_t i = 0; report->options.top && i < COUNT_OF(section->tops); i++)
        report_top_settle(&section->tops[i], report->options.top);
}

static void hand_over(struct report *report, struct report_section *section, int64_t end)
{
    section_settle(report, section, end);
    if (!report->failed && !report->machine.failed)
        report->failed =
            report->options.take_section(report->options.context, section, report->error) < 0;
}

static void drop_closed(struct report *report)
{
    size_t kept = 1;
    for (size_t i = 1; i < report->open_sections.count; i++) {
        struct report_section *section = report->open_sections.items[i];
        if (section->is_open)
            report->open_sections.items[kept++] = section;
        else
            section_free(section);
    }
    report->open_sections.count = kept;
}

static struct report_section *section_of(const struct instance *instance)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the mark is all that an observer may keep */
    return (struct report_section *)(uintptr_t)instance->mark;
}

static int end_instance(void *context, struct instance *complete, struct error *error)
{
    struct report *report = context;
    struct report_section *section = section_of(complete);
    struct period_record *record = section ? period_record_create(complete) : NULL;
    if (!record)
        return error_no_memory(error);
    section->instance = record;
    hand_over(report, section, complete->end);
    period_record_free(record);
    return report->failed ? -1 : 0;
}

int sections_start_periods(struct report *report, struct error *error)
{
    return period_matcher_create(&report->matcher, report->options.periods,
                                 report->options.max_open, end_instance, report, error);
}

/* The matcher tells neither of instances that begin nor of those that it abandons. */
static void match_sections_to_instances(struct report *report)
{
    const struct period_set *set = report->options.periods;
    for (size_t i = 1; i < report->open_sections.count; i++)
        report->open_sections.items[i]->is_open = false;
    for (size_t i = 0; i < set->periods.count; i++) {
        struct instance *open = period_matcher_oldest(report->matcher, set->periods.items[i]);
        for (; open; open = open->newer) {
            if (open->mark)
                section_of(open)->is_open = true;
            else
                open->mark = (uintptr_t)section_open(report, open->begin);
        }
    }
    drop_closed(report);
}

void sections_after_event(struct report *report, const struct event *event)
{
    const struct period_set *set = report->options.periods;
    int closed = period_matcher_offer(report->matcher, event, report->error);
    uint64_t begun = 0;
    for (size_t i = 0; i < set->periods.count; i++)
        begun += period_matcher_counts(report->matcher, set->periods.items[i])->begun;
    if (closed < 0)
        report->failed = true;
    else if (closed || begun != report->periods_begun)
        match_sections_to_instances(report);
    report->periods_begun = begun;
}

void sections_before_event(struct report *report, int64_t time)
{
    int64_t interval = report->options.interval;
    if (report->open_sections.count == 1 && !section_open(report, time))
        return;
    for (unsigned quiet = 0; !report->failed; quiet++) {
        struct report_section *section = report->open_sections.items[1];
        int64_t begin = section->begin, passed = time_between(begin, time) / interval;
        if (passed < 1)
            return;
        int64_t end = begin + (quiet < MOST_QUIET_INTERVALS ? 1 : passed) * interval;
        hand_over(report, section, end);
        section->is_open = false;
        drop_closed(report);
        if (!section_open(report, end))
            return;
    }
}

void sections_finish(struct report *report)
{
    const struct period_set *set = report->options.periods;
    if (report->options.interval && report->open_sections.count > 1)
        hand_over(report, report->open_sections.items[1], report->last_time);
    for (size_t i = 0; set && i < set->periods.count; i++) {
        const struct period_counts *counts =
            period_matcher_counts(report->matcher, set->periods.items[i]);
        report->doubts.unfinished_periods += counts->open + counts->cut_off;
        report->doubts.forgotten_periods += counts->forgotten;
    }
}
