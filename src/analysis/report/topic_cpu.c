/* Who had each CPU, from one sched_switch to the next. */
#include "analysis/report/report_method.h"

enum {
    TASKS,
    CPUS,
    TOTAL
};

enum {
    BUSY = ROW_AFTER_IDS,
    MIGRATIONS,
    IDLE,
    UNSEEN,
    AVERAGE_BUSY
};

static const struct table_layout tables[] = {
    [TASKS] = {"tasks", "Tasks", "turns on a CPU", .weigh = row_total_time,
               .columns = {{"tid", COLUMN_ID, ROW_TID},
                           {"pid", COLUMN_ID, ROW_PID},
                           {"usage", COLUMN_SHARE, BUSY},
                           {"migrations", COLUMN_COUNT, MIGRATIONS},
                           {"priorities", COLUMN_PRIORITIES}}},
    [CPUS] = {"cpus", "CPUs", .is_never_cut = true, .weigh = row_lowest_id,
              .columns = {{"cpu", COLUMN_ID, 0},
                          {"usage", COLUMN_SHARE, BUSY},
                          {"busy", COLUMN_TIME, BUSY},
                          {"idle", COLUMN_TIME, IDLE},
                          {"unknown", COLUMN_TIME, UNSEEN}}},
    [TOTAL] = {"total", "All CPUs", "turns of tasks", true, .weigh = row_total_time,
               .columns = {{"usage", COLUMN_SHARE, AVERAGE_BUSY}}},
    {0},
};

static int start(struct report *report, struct error *error)
{
    if (report->declares[KERNEL_SWITCH])
        return 0;
    return report_lacks(report, "sched_switch events", "sched_switch,sched_migrate_task", error);
}

static void emit(struct report *report, struct report_section *section,
                 const struct report_sample *sample)
{
    if (section)
        report_emit_to(report, section, sample);
    else
        report_emit(report, sample);
}

static void emit_unseen(struct report *report, struct report_section *section,
                        const struct cpu *cpu, int64_t begin, int64_t end)
{
    struct report_sample sample = report_sample_of(SAMPLE_UNSEEN, begin, end, cpu->number);
    if (begin < end)
        emit(report, section, &sample);
}

/* Accounts for the time since the CPU's last switch, in which `tid` ran if that is known. */
static void emit_turn(struct report *report, struct report_section *section, const struct cpu *cpu,
                      int64_t tid, int64_t priority, int64_t end)
{
    int64_t begin = cpu->since;
    if (begin == REPORT_UNKNOWN) {
        /* In a snapshot, a busy CPU's stream begins later than an idle one's. */
        begin = cursor_coverage(report->cursor).common_begin;
        begin = begin > cpu->covered_from ? cpu->covered_from : begin;
        begin = begin < report->first_time ? report->first_time : begin;
        emit_unseen(report, section, cpu, report->first_time, begin);
    }
    struct task *task = machine_task(&report->machine, tid);
    if ((tid != 0 && !task) || cpu_lost_since(cpu, begin)) {
        report->doubts.across_loss += !section && cpu_lost_since(cpu, begin);
        emit_unseen(report, section, cpu, begin, end);
        return;
    }
    struct report_sample sample =
        report_sample_of(task ? SAMPLE_RUN : SAMPLE_IDLE, begin, end, cpu->number);
    sample.task = task ? &task->is : NULL;
    sample.priority = priority;
    emit(report, section, &sample);
}

static void take_switch(struct report *report, const struct kernel_moment *moment,
                        const struct task_switch *change)
{
    int64_t tid = change->has_gap ? REPORT_UNKNOWN : moment_number(moment, KERNEL_TID);
    emit_turn(report, NULL, moment->cpu, tid, moment_number(moment, KERNEL_PRIO), moment->time);
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    if (moment->cpu->since == REPORT_UNKNOWN)
        machine_current(&report->machine, moment); /* only contexts can name this CPU's task */
    if (moment->class->kind != KERNEL_MIGRATE)
        return;
    struct task *task = machine_task(&report->machine, moment_number(moment, KERNEL_TID));
    struct report_sample sample =
        report_sample_of(SAMPLE_MIGRATE, moment->time, moment->time, moment->cpu->number);
    if (task) {
        sample.task = &task->is;
        report_emit(report, &sample);
    }
}

static bool count_for_task(struct report_table *table, const struct report_sample *sample)
{
    struct report_row *row = table_task_row(table, sample->task, NULL);
    if (!row)
        return false;
    if (sample->kind == SAMPLE_MIGRATE) {
        row_add(row, MIGRATIONS, 1);
        return true;
    }
    row_add(row, BUSY, report_sample_duration(sample));
    return row_add_duration(row, sample) && row_tally(row, sample->priority);
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    struct report_table *tasks = section_table(section, TASKS),
                        *total = section_table(section, TOTAL);
    if (tasks && sample->task && !count_for_task(tasks, sample))
        return false;
    if (sample->kind == SAMPLE_MIGRATE)
        return true;
    if (total && sample->task && !row_add_duration(table_named_row(total, "all", 0, 0), sample))
        return false;
    if (!section_table(section, CPUS))
        return true;
    struct report_row *row = table_named_row(&section->tables[CPUS], "cpu", sample->cpu, 0);
    size_t value = sample->task ? BUSY : sample->kind == SAMPLE_IDLE ? IDLE : UNSEEN;
    if (row)
        row_add(row, value, report_sample_duration(sample));
    return row != NULL;
}

static void end_turn(struct report *report, struct report_section *section, const struct cpu *cpu)
{
    int64_t tid = cpu->since == REPORT_UNKNOWN ? cpu->context_tid : cpu->tid, end = section->end;
    if (cpu->covered_until < end) {
        /* Empty packets may have followed. */
        int64_t covered = cursor_coverage(report->cursor).common_end;
        covered = covered < cpu->covered_until ? cpu->covered_until : covered;
        end = covered < end ? covered : end;
    }
    struct task *task = machine_find_task(&report->machine, tid);
    if (task && cpu->context_tid == tid)
        task->is_followed = true;
    if (!machine_follows(&report->machine, task))
        tid = REPORT_UNKNOWN;
    emit_turn(report, section, cpu, tid, cpu->priority, end);
    emit_unseen(report, section, cpu, end, section->end);
}

static void end_section(struct report *report, struct report_section *section)
{
    const struct machine *machine = &report->machine;
    int64_t cpu_count = 0;
    for (size_t i = 0; i < machine->cpus.capacity; i++) {
        const struct cpu *cpu = machine->cpus.items[i];
        if (!cpu || cpu->first_time == REPORT_UNKNOWN)
            continue;
        end_turn(report, section, cpu);
        struct report_sample idle = report_sample_of(SAMPLE_IDLE, 0, 0, cpu->number);
        cpu_count += report_filter_admits(&report->options.filter, &idle);
    }

    struct report_table *tasks = &section->tables[TASKS];
    for (struct key_entry *at = machine->tasks.oldest; machine->gaps && at; at = at->newer)
        if (!machine_follows(machine, OWNER_OF(at, struct task)))
            table_doubt_task(tasks, &OWNER_OF(at, struct task)->is);
    for (size_t i = 0; i < section->tables[CPUS].rows.count; i++) {
        struct report_row *row = section->tables[CPUS].rows.items[i].row;
        row->is_uncertain = machine->gaps || (!row->values[BUSY] && !row->values[IDLE]);
    }
    if (section->tables[TOTAL].rows.count && cpu_count) {
        struct report_row *row = section->tables[TOTAL].rows.items[0].row;
        double average = row->figures.sum / (double)cpu_count;
        row->values[AVERAGE_BUSY] = average < 0x1p63 ? (int64_t)average : INT64_MAX;
        row->is_uncertain = machine->gaps > 0;
    }
}

static const struct report_method method = {start, take_event, count, take_switch, end_section};

const struct report_topic cpu_topic = {"cpu", "turns on a CPU", BY_TASK | BY_DURATION,
                                       .tables = tables, .method = &method};
