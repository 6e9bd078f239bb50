/* How long tasks waited for a CPU after they were woken. */
#include <stdio.h>

#include "analysis/report/report_method.h"

enum {
    TASKS,
    PRIORITIES,
    TOTAL
};

static const struct table_layout tables[] = {
    [TASKS] = {"tasks", "Tasks", "from waking to running", .weigh = row_longest_time,
               .columns = {{"tid", COLUMN_ID, ROW_TID},
                           {"pid", COLUMN_ID, ROW_PID},
                           {"priorities", COLUMN_PRIORITIES}}},
    [PRIORITIES] = {"priorities", "Priorities", "from waking to running", .is_never_cut = true,
                    .weigh = row_lowest_id, .columns = {{"priority", COLUMN_ID, 0}}},
    [TOTAL] = {"total", "All tasks", "from waking to running", true, .weigh = row_total_time},
    {0},
};

static int start(struct report *report, struct error *error)
{
    const bool *declares = report->declares;
    bool has_wakeups =
        declares[KERNEL_WAKING] || declares[KERNEL_WAKEUP] || declares[KERNEL_WAKEUP_NEW];
    if (has_wakeups && declares[KERNEL_SWITCH])
        return 0;
    const char *events = has_wakeups               ? "sched_switch events"
                         : declares[KERNEL_SWITCH] ? "sched_waking or sched_wakeup events"
                                                   : "sched_switch and sched_waking events";
    return report_lacks(report, events, "'sched_switch,sched_wak*'", error);
}

static void note_waker(struct report *report, struct task *task, const struct kernel_moment *moment)
{
    const struct open_irq *irq = interrupt_in_progress(moment->cpu);
    const struct task *waker = machine_current(&report->machine, moment);
    if (!kernel_has(moment->class, KERNEL_CONTEXT_TID) && !machine_follows(&report->machine, waker))
        waker = &moment->cpu->nobody;
    task->waker = waker->is;
    task->has_waker = true;
    if (irq) {
        task->waker.tid = task->waker.pid = REPORT_UNKNOWN;
        snprintf(task->waker.name, TASK_NAME_SIZE, "%s %.22s",
                 irq == &moment->cpu->soft ? "softirq" : "irq", irq->name);
    }
}

static void take_wakeup(struct report *report, const struct kernel_moment *moment)
{
    struct task *task = machine_task(&report->machine, moment_number(moment, KERNEL_TID));
    if (!task)
        return;

    /* One wake-up gives a sched_waking and then a sched_wakeup, which may come on another CPU. */
    bool is_first = moment->class->kind != KERNEL_WAKEUP || !report->declares[KERNEL_WAKING];
    if (is_first && task->woken != REPORT_UNKNOWN) {
        ++*(machine_lost_since(&report->machine, task->woken) ? &report->doubts.across_loss
                                                              : &report->doubts.unpaired);
        task->woken = REPORT_UNKNOWN;
    }
    if (is_first || !task->has_waker)
        note_waker(report, task, moment);
    if (machine_is_running(&report->machine, task))
        task->has_waker = moment->class->kind == KERNEL_WAKING; /* it may yet go to sleep */
    else if (task->woken == REPORT_UNKNOWN)
        task->woken = moment->time;
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    enum kernel_kind kind = moment->class->kind;
    struct report_doubts not_ours = {0};
    struct report_sample interrupt;
    if (kind == KERNEL_WAKING || kind == KERNEL_WAKEUP || kind == KERNEL_WAKEUP_NEW)
        take_wakeup(report, moment);
    else if (kind >= KERNEL_IRQ_ENTRY && kind <= KERNEL_SOFTIRQ_EXIT)
        interrupts_follow(moment, &not_ours, &interrupt);
}

static void take_switch(struct report *report, const struct kernel_moment *moment,
                        const struct task_switch *change)
{
    struct task *task = change->next;
    if (change->previous)
        change->previous->woken = REPORT_UNKNOWN;
    if (!task)
        return;
    struct report_sample sample =
        report_sample_of(SAMPLE_WAKEUP, task->woken, moment->time, moment->cpu->number);
    sample.task = &task->is;
    sample.waker = task->has_waker ? &task->waker : NULL;
    sample.priority = moment_number(moment, KERNEL_NEXT_PRIO);
    task->woken = REPORT_UNKNOWN;
    task->has_waker = false;

    if (sample.begin == REPORT_UNKNOWN)
        return;
    if (machine_lost_since(&report->machine, sample.begin))
        report->doubts.across_loss++;
    else if (task->lacks_switches)
        report->doubts.across_gap++;
    else
        report_emit(report, &sample);
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    struct report_table *table;
    if ((table = section_table(section, TASKS))) {
        struct report_row *row = table_task_row(table, sample->task, NULL);
        if (!row_add_duration(row, sample) || !row_tally(row, sample->priority))
            return false;
    }
    if ((table = section_table(section, PRIORITIES)) &&
        !row_add_duration(table_named_row(table, "priority", sample->priority, 0), sample))
        return false;
    table = section_table(section, TOTAL);
    return !table || row_add_duration(table_named_row(table, "all", 0, 0), sample);
}

static const struct report_method method = {start, take_event, count, take_switch};

const struct report_topic sched_topic = {"sched", "wake-ups", BY_TASK | BY_DURATION,
                                         .tables = tables, .method = &method};
