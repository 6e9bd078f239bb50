/* System calls, from entry to exit, with their results. */
#include "analysis/report/report_method.h"

enum {
    CALLS,
    TASKS,
    TASK_CALLS
};

enum {
    FAILED = ROW_AFTER_IDS
};

static const struct table_layout tables[] = {
    [CALLS] = {"calls", "System calls", "from entry to exit", true, .weigh = row_total_time,
               .columns = {{"failed", COLUMN_COUNT, FAILED}, {"errors", COLUMN_ERRORS}}},
    [TASKS] = {"tasks", "Tasks", "all their calls", .weigh = row_total_time,
               .columns = {{"tid", COLUMN_ID, ROW_TID},
                           {"pid", COLUMN_ID, ROW_PID},
                           {"failed", COLUMN_COUNT, FAILED}}},
    [TASK_CALLS] = {"task_calls", "Tasks", "each of their calls", .weigh = row_total_time,
                    .columns = {{"tid", COLUMN_ID, ROW_TID},
                                {"call", COLUMN_LABEL},
                                {"errors", COLUMN_ERRORS}}},
    {0},
};

static int start(struct report *report, struct error *error)
{
    if (!report->declares[KERNEL_SYSCALL_ENTRY] || !report->declares[KERNEL_SYSCALL_EXIT])
        return report_lacks(report, "syscall_entry_* and syscall_exit_* events", "--syscall --all",
                            error);
    return report_needs_tasks(report, error);
}

static bool spans_loss(const struct report *report, const struct open_call *call,
                       const struct cpu *cpu)
{
    if (!call->has_switched && call->cpu == cpu->number && report->declares[KERNEL_SWITCH])
        return cpu_lost_since(cpu, call->begin);
    return machine_lost_since(&report->machine, call->begin);
}

void call_begin(struct report *report, struct task *task, const struct kernel_moment *moment)
{
    if (task->call.name)
        ++*(spans_loss(report, &task->call, moment->cpu) ? &report->doubts.across_loss
                                                         : &report->doubts.unpaired);
    open_call_clear(&task->call);
    task->call.name = moment->class->call;
    task->call.begin = moment->time;
    task->call.cpu = moment->cpu->number;
}

/* An exit is "unknown" after a call that changes the task's registers, such as rt_sigreturn. */
static bool ends_call(const char *exit, const char *entry)
{
    return !exit || strcmp(exit, entry) == 0 || strcmp(exit, "unknown") == 0 ||
           strcmp(entry, "unknown") == 0 || strncmp(entry, "execve", strlen("execve")) == 0;
}

bool call_end(struct report *report, struct task *task, const struct kernel_moment *moment,
              struct report_sample *sample)
{
    const struct open_call *call = &task->call;
    int64_t result = moment_number(moment, KERNEL_RESULT);
    if (!call->name) {
        if (cpu_lost_since(moment->cpu, moment->time))
            report->doubts.across_loss++;
        else if (!task->is.born || result != 0) /* a new task returns from its parent's call */
            report->doubts.unpaired++;
        return false;
    }
    if (spans_loss(report, call, moment->cpu)) {
        report->doubts.across_loss++;
        return false;
    }
    if (!ends_call(moment->class->call, call->name)) {
        report->doubts.unpaired++;
        return false;
    }
    *sample = report_sample_of(SAMPLE_SYSCALL, call->begin, moment->time, moment->cpu->number);
    sample->task = &task->is;
    sample->name = call->name;
    sample->result = result;
    return true;
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    if (moment->class->kind == KERNEL_SYSCALL_ENTRY) {
        call_begin(report, machine_current(&report->machine, moment), moment);
    } else if (moment->class->kind == KERNEL_SYSCALL_EXIT) {
        struct task *task = machine_current(&report->machine, moment);
        struct report_sample sample;
        if (call_end(report, task, moment, &sample))
            report_emit(report, &sample);
        open_call_clear(&task->call);
    }
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    for (size_t i = CALLS; i <= TASK_CALLS; i++) {
        struct report_table *table = section_table(section, i);
        if (!table)
            continue;
        struct report_row *row =
            i == CALLS ? table_named_row(table, sample->name, 0, 0)
                       : table_task_row(table, sample->task, i == TASKS ? NULL : sample->name);
        if (!row || !row_add_duration(row, sample))
            return false;
        if (!result_is_error(sample->result))
            continue;
        row_add(row, FAILED, 1);
        if (!row_tally(row, sample->result))
            return false;
    }
    return true;
}

static const struct report_method method = {start, take_event, count};

const struct report_topic syscalls_topic = {"syscalls", "system calls",
                                            BY_TASK | BY_DURATION | BY_CALL, .tables = tables,
                                            .method = &method};
