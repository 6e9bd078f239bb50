/* Between a report and its topic, which turns events into samples and counts those in tables. */
#pragma once

#include "analysis/period/period_matcher.h"
#include "analysis/report/machine.h"
#include "analysis/report/report.h"

struct report {
    struct report_options options;
    const struct cursor *cursor;
    struct kernel_classes classes;
    bool declares[KERNEL_KINDS], has_tid_context;
    struct machine machine;
    struct io_state *io; /* of that topic alone */
    struct report_doubts doubts;

    int64_t first_time, last_time;                /* of the kernel's events; unknown before any */
    ARRAY(struct cpu *) stream_cpus;              /* all of its capacity is in use */
    ARRAY(struct report_section *) open_sections; /* the first is the whole trace's */
    struct period_matcher *matcher;
    uint64_t periods_begun;

    /* Topics return nothing: a failure is kept here, or in the machine if it is one of memory. */
    struct error *error;
    bool failed;
};

struct report_method {
    /* Checks that the trace has what is needed. */
    int (*start)(struct report *report, struct error *error);
    void (*take_event)(struct report *report, const struct kernel_moment *moment);
    /* False when memory is short. */
    bool (*count)(struct report_section *section, const struct report_sample *sample);

    /* The rest may be NULL. */
    void (*take_switch)(struct report *report, const struct kernel_moment *moment,
                        const struct task_switch *change);
    /* Adds what is still going on to a section that ends. */
    void (*end_section)(struct report *report, struct report_section *section);
    void (*stop)(struct report *report);
};

/* These filter the sample, and give it to all open sections and the log; or to one section. */
void report_emit(struct report *report, const struct report_sample *sample);
void report_emit_to(struct report *report, struct report_section *section,
                    const struct report_sample *sample);

/* Fails with a message that names the events, and LTTng's options that record them. */
int report_lacks(const struct report *report, const char *events, const char *options,
                 struct error *error);

/* Fails unless the trace tells in which task an event came. */
int report_needs_tasks(const struct report *report, struct error *error);

/* Returns the table, or NULL if it is not wanted. */
static inline struct report_table *section_table(struct report_section *section, size_t index)
{
    return section->tables[index].layout ? &section->tables[index] : NULL;
}

/*
 * Keeps the CPU's open interrupts up to date. Returns true with a sample, valid until the next
 * event, if one ended; `doubts` counts those that could not be paired.
 */
bool interrupts_follow(const struct kernel_moment *moment, struct report_doubts *doubts,
                       struct report_sample *sample);

/* Returns the innermost interrupt that the CPU is known to be in, or NULL. */
const struct open_irq *interrupt_in_progress(const struct cpu *cpu);

/* Opens the task's call at a system call's entry. */
void call_begin(struct report *report, struct task *task, const struct kernel_moment *moment);

/* At an exit: true with a sample if it ends the task's open call, which the caller then clears. */
bool call_end(struct report *report, struct task *task, const struct kernel_moment *moment,
              struct report_sample *sample);

/* A call may also return an address that looks negative. */
static inline bool result_is_error(int64_t result)
{
    return result < 0 && result >= -4095;
}
