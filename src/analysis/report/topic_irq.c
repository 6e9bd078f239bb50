/* The handlers of hard and soft interrupts, and how long soft ones waited once raised. */
#include <stdio.h>

#include "analysis/report/report_method.h"

enum {
    INTERRUPTS,
    RAISES
};

static const struct table_layout tables[] = {
    [INTERRUPTS] = {"interrupts",
                    "Interrupts",
                    "time in the handler",
                    true,
                    true,
                    row_total_time,
                    {{"kind", COLUMN_LABEL}, {"irq", COLUMN_ID, 0}}},
    [RAISES] = {"raises",
                "Soft interrupts",
                "from the raise to the handler",
                true,
                true,
                row_longest_time,
                {{"irq", COLUMN_ID, 0}}},
    {0},
};

static int start(struct report *report, struct error *error)
{
    const bool *declares = report->declares;
    bool has_hard = (declares[KERNEL_IRQ_ENTRY] && declares[KERNEL_IRQ_EXIT]) ||
                    (declares[KERNEL_VECTOR_ENTRY] && declares[KERNEL_VECTOR_EXIT]);
    bool has_soft = declares[KERNEL_SOFTIRQ_ENTRY] && declares[KERNEL_SOFTIRQ_EXIT];
    if (!has_hard && !has_soft)
        return report_lacks(report,
                            "irq_handler_entry and irq_handler_exit events, or irq_softirq_entry "
                            "and irq_softirq_exit",
                            "'irq_*'", error);
    if (!has_hard)
        report->doubts.missing = "Hard interrupts need irq_handler_entry and irq_handler_exit.";
    else if (!has_soft)
        report->doubts.missing = "Soft interrupts need irq_softirq_entry and irq_softirq_exit.";
    else if (!declares[KERNEL_SOFTIRQ_RAISE])
        report->doubts.missing = "The latency of soft interrupts needs irq_softirq_raise.";
    return 0;
}

static void count_unended(const struct cpu *cpu, const struct open_irq *irq,
                          struct report_doubts *doubts)
{
    ++*(cpu_lost_since(cpu, irq->begin) ? &doubts->across_loss : &doubts->unpaired);
}

/* Returns how many are open up to the one that the event is about, or 0. */
static size_t depth_of(const struct kernel_moment *moment, bool is_vector)
{
    const struct cpu *cpu = moment->cpu;
    int64_t number = moment_number(moment, KERNEL_NUMBER);
    size_t depth = cpu->hard_count;
    while (depth &&
           (cpu->hard[depth - 1].number != number || cpu->hard[depth - 1].is_vector != is_vector))
        depth--;
    return depth;
}

static void unwind(struct cpu *cpu, size_t depth, struct report_doubts *doubts)
{
    while (cpu->hard_count > depth)
        count_unended(cpu, &cpu->hard[--cpu->hard_count], doubts);
}

static void enter_hard(const struct kernel_moment *moment, struct report_doubts *doubts)
{
    struct cpu *cpu = moment->cpu;
    bool is_vector = moment->class->kind == KERNEL_VECTOR_ENTRY;
    size_t depth = depth_of(moment, is_vector);
    if (depth || cpu->hard_count == MACHINE_NESTED_IRQS)
        unwind(cpu, depth ? depth - 1 : 0, doubts);

    struct open_irq *irq = &cpu->hard[cpu->hard_count++];
    irq->number = moment_number(moment, KERNEL_NUMBER);
    irq->begin = moment->time;
    irq->is_vector = is_vector;
    const char *vector = moment->class->call;
    if (is_vector)
        snprintf(irq->name, IRQ_NAME_SIZE, "%.*s", (int)(strlen(vector) - strlen("_entry")),
                 vector);
    else
        kernel_string(moment->class, KERNEL_NAME, moment->event, irq->name, IRQ_NAME_SIZE);
}

static bool leave(const struct kernel_moment *moment, const struct open_irq *irq,
                  struct report_doubts *doubts, struct report_sample *sample)
{
    const struct cpu *cpu = moment->cpu;
    if (cpu_lost_since(cpu, irq->begin)) {
        doubts->across_loss++;
        return false;
    }
    *sample = report_sample_of(irq == &cpu->soft ? SAMPLE_SOFT_IRQ : SAMPLE_HARD_IRQ, irq->begin,
                               moment->time, cpu->number);
    sample->name = irq->name;
    sample->number = irq->is_vector ? REPORT_UNKNOWN : irq->number;
    sample->result = moment_number(moment, KERNEL_RESULT);
    if (irq == &cpu->soft && cpu->soft_raised != REPORT_UNKNOWN)
        sample->raise_latency = time_between(cpu->soft_raised, irq->begin);
    return true;
}

static bool leave_hard(const struct kernel_moment *moment, struct report_doubts *doubts,
                       struct report_sample *sample)
{
    struct cpu *cpu = moment->cpu;
    size_t depth = depth_of(moment, moment->class->kind == KERNEL_VECTOR_EXIT);
    if (!depth) {
        doubts->unpaired++;
        return false;
    }
    unwind(cpu, depth, doubts);
    return leave(moment, &cpu->hard[--cpu->hard_count], doubts, sample);
}

static void enter_soft(const struct kernel_moment *moment, int64_t number,
                       struct report_doubts *doubts)
{
    struct cpu *cpu = moment->cpu;
    if (cpu->is_in_soft)
        count_unended(cpu, &cpu->soft, doubts);
    cpu->is_in_soft = true;
    cpu->soft.number = number;
    cpu->soft.begin = moment->time;
    const char *name = kernel_softirq_name(number);
    name = name ? name : "UNKNOWN";
    memcpy(cpu->soft.name, name, strlen(name) + 1);

    cpu->soft_raised = cpu->raised[number];
    cpu->raised[number] = REPORT_UNKNOWN;
    if (cpu->soft_raised != REPORT_UNKNOWN && cpu_lost_since(cpu, cpu->soft_raised)) {
        cpu->soft_raised = REPORT_UNKNOWN;
        doubts->across_loss++;
    }
}

static bool follow_soft(const struct kernel_moment *moment, struct report_doubts *doubts,
                        struct report_sample *sample)
{
    struct cpu *cpu = moment->cpu;
    int64_t number = moment_number(moment, KERNEL_NUMBER);
    if (number < 0 || number >= MACHINE_SOFTIRQS)
        return false;
    if (moment->class->kind == KERNEL_SOFTIRQ_RAISE) {
        if (cpu->raised[number] == REPORT_UNKNOWN)
            cpu->raised[number] = moment->time;
    } else if (moment->class->kind == KERNEL_SOFTIRQ_ENTRY) {
        enter_soft(moment, number, doubts);
    } else if (cpu->is_in_soft && cpu->soft.number == number) {
        cpu->is_in_soft = false;
        return leave(moment, &cpu->soft, doubts, sample);
    } else {
        doubts->unpaired++;
    }
    return false;
}

bool interrupts_follow(const struct kernel_moment *moment, struct report_doubts *doubts,
                       struct report_sample *sample)
{
    switch (moment->class->kind) {
    case KERNEL_IRQ_ENTRY:
    case KERNEL_VECTOR_ENTRY:
        enter_hard(moment, doubts);
        return false;
    case KERNEL_IRQ_EXIT:
    case KERNEL_VECTOR_EXIT:
        return leave_hard(moment, doubts, sample);
    case KERNEL_SOFTIRQ_RAISE:
    case KERNEL_SOFTIRQ_ENTRY:
    case KERNEL_SOFTIRQ_EXIT:
        return follow_soft(moment, doubts, sample);
    default:
        return false;
    }
}

const struct open_irq *interrupt_in_progress(const struct cpu *cpu)
{
    const struct open_irq *irq = cpu->hard_count   ? &cpu->hard[cpu->hard_count - 1]
                                 : cpu->is_in_soft ? &cpu->soft
                                                   : NULL;
    return irq && irq->begin >= cpu->since && !cpu_lost_since(cpu, irq->begin) ? irq : NULL;
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    struct report_sample sample;
    if (interrupts_follow(moment, &report->doubts, &sample))
        report_emit(report, &sample);
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    struct report_table *table = section_table(section, INTERRUPTS);
    struct report_row *row;
    if (table) {
        row = table_named_row(table, sample->name, sample->number, sample->kind);
        if (!row || !row_add_duration(row, sample))
            return false;
        row->label = row == table->others ? NULL : sample_kind_name(sample->kind);
    }
    if (!(table = section_table(section, RAISES)) || sample->raise_latency == REPORT_UNKNOWN)
        return true;
    row = table_named_row(table, sample->name, sample->number, 0);
    return row && figures_add(&row->figures, sample->raise_latency);
}

static const struct report_method method = {start, take_event, count};

const struct report_topic irq_topic = {"irq", "interrupts", BY_IRQ | BY_DURATION, .tables = tables,
                                       .method = &method};
