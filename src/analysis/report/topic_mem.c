/* The pages that the kernel allocated and freed, by the task that was running. */
#include "analysis/report/report_method.h"

enum {
    TASKS,
    TOTAL
};

enum {
    ALLOCATIONS = ROW_AFTER_IDS,
    FREES,
    PAGES_ALLOCATED,
    PAGES_FREED,
    GREATEST_ORDER = 32
};

static double weigh(const struct report_row *row)
{
    return (double)row->values[PAGES_ALLOCATED] + (double)row->values[PAGES_FREED];
}

static const struct table_layout tables[] = {
    [TASKS] = {"tasks", "Tasks", .weigh = weigh,
               .columns = {{"tid", COLUMN_ID, ROW_TID},
                           {"pid", COLUMN_ID, ROW_PID},
                           {"allocations", COLUMN_COUNT, ALLOCATIONS},
                           {"frees", COLUMN_COUNT, FREES},
                           {"pages_allocated", COLUMN_COUNT, PAGES_ALLOCATED},
                           {"pages_freed", COLUMN_COUNT, PAGES_FREED}}},
    [TOTAL] = {"total", "All tasks", .weigh = weigh,
               .columns = {{"allocations", COLUMN_COUNT, ALLOCATIONS},
                           {"frees", COLUMN_COUNT, FREES},
                           {"pages_allocated", COLUMN_COUNT, PAGES_ALLOCATED},
                           {"pages_freed", COLUMN_COUNT, PAGES_FREED}}},
    {0},
};

static int start(struct report *report, struct error *error)
{
    if (!report->declares[KERNEL_PAGE_ALLOC] && !report->declares[KERNEL_PAGE_FREE])
        return report_lacks(report, "kmem_mm_page_alloc and kmem_mm_page_free events",
                            "kmem_mm_page_alloc,kmem_mm_page_free,sched_switch", error);
    if (!report->declares[KERNEL_PAGE_ALLOC])
        report->doubts.missing = "Allocations need kmem_mm_page_alloc.";
    if (!report->declares[KERNEL_PAGE_FREE])
        report->doubts.missing = "Frees need kmem_mm_page_free.";
    return report_needs_tasks(report, error);
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    bool allocates = moment->class->kind == KERNEL_PAGE_ALLOC;
    if (allocates ? moment_number(moment, KERNEL_RESULT) == 0
                  : moment->class->kind != KERNEL_PAGE_FREE)
        return;
    int64_t order = moment_number(moment, KERNEL_ORDER);
    struct report_sample sample = report_sample_of(allocates ? SAMPLE_ALLOCATE : SAMPLE_FREE,
                                                   moment->time, moment->time, moment->cpu->number);
    sample.task = &machine_current(&report->machine, moment)->is;
    sample.size = order > 0 && order <= GREATEST_ORDER ? INT64_C(1) << order : 1;
    report_emit(report, &sample);
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    bool allocates = sample->kind == SAMPLE_ALLOCATE;
    for (size_t i = TASKS; i <= TOTAL; i++) {
        struct report_table *table = section_table(section, i);
        if (!table)
            continue;
        struct report_row *row = i == TASKS ? table_task_row(table, sample->task, NULL)
                                            : table_named_row(table, "all", 0, 0);
        if (!row)
            return false;
        row_add(row, allocates ? ALLOCATIONS : FREES, 1);
        row_add(row, allocates ? PAGES_ALLOCATED : PAGES_FREED, sample->size);
    }
    return true;
}

static const struct report_method method = {start, take_event, count};

const struct report_topic mem_topic = {"mem", "page allocations or frees", BY_TASK,
                                       .tables = tables, .method = &method};
