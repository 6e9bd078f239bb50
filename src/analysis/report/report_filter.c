#include <stdlib.h>

#include "analysis/report/report.h"
#include "base/glob.h"

static bool is_listed(const struct number_list *list, int64_t number)
{
    for (size_t i = 0; i < list->numbers.count; i++)
        if (list->numbers.items[i] == number)
            return true;
    return false;
}

static bool admits_number(const struct number_list *list, int64_t number)
{
    return !list->numbers.count || is_listed(list, number);
}

static bool admits_name(const struct pattern_list *list, const char *name)
{
    for (size_t i = 0; name && i < list->patterns.count; i++)
        if (glob_match(list->patterns.items[i], name))
            return true;
    return !list->patterns.count;
}

static bool admits_task(const struct report_filter *filter, const struct task_identity *task)
{
    return admits_number(&filter->tids, task ? task->tid : REPORT_UNKNOWN) &&
           admits_number(&filter->pids, task ? task->pid : REPORT_UNKNOWN) &&
           admits_name(&filter->task_names, task ? task->name : NULL);
}

/* Naming interrupts of one kind leaves out the other kind. */
static bool admits_irq(const struct report_filter *filter, const struct report_sample *sample)
{
    if (!filter->hard_irqs.numbers.count && !filter->soft_irqs.numbers.count)
        return true;
    return is_listed(sample->kind == SAMPLE_HARD_IRQ ? &filter->hard_irqs : &filter->soft_irqs,
                     sample->number);
}

bool report_filter_admits(const struct report_filter *filter, const struct report_sample *sample)
{
    if (!admits_number(&filter->cpus, sample->cpu))
        return false;
    if (sample->kind >= SAMPLE_IDLE)
        return true;
    if (!admits_task(filter, sample->task))
        return false;
    if (sample->kind == SAMPLE_MIGRATE)
        return true;
    int64_t duration = report_sample_duration(sample);
    int64_t size = sample->size == REPORT_UNKNOWN ? 0 : sample->size;
    return duration >= filter->shortest && duration <= filter->longest &&
           size >= filter->smallest && size <= filter->largest && admits_irq(filter, sample) &&
           admits_name(&filter->calls, sample->name) &&
           (!filter->kinds || filter->kinds >> sample->kind & 1);
}

void report_filter_free(struct report_filter *filter)
{
    free(filter->cpus.numbers.items);
    free(filter->tids.numbers.items);
    free(filter->pids.numbers.items);
    free(filter->hard_irqs.numbers.items);
    free(filter->soft_irqs.numbers.items);
    free(filter->task_names.patterns.items);
    free(filter->calls.patterns.items);
}
