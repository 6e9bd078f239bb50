/*
 * The traced machine as far as its events tell: its tasks, what each CPU runs, and where events
 * are missing. It owns the tasks, and forgets them when they end or when there are too many.
 */
#pragma once

#include "analysis/kernel/kernel_event.h"
#include "analysis/key_table.h"
#include "analysis/report/descriptors.h"
#include "analysis/report/report_sample.h"

enum {
    MACHINE_MOST_TASKS = 1 << 18,
    MACHINE_MOST_CPUS = 1 << 13,
    MACHINE_RECENT_TASKS = 64,
    MACHINE_SOFTIRQS = 16,
    MACHINE_NESTED_IRQS = 4,
    IRQ_NAME_SIZE = 48,
};

/* A system call that has begun. */
struct open_call {
    const char *name; /* NULL if there is none */
    int64_t begin, cpu;
    bool has_switched;

    const struct io_class *io;
    int64_t fd, target_fd;
    struct file_name *path; /* owned: what a new descriptor will be called */
    bool closes_on_exec;
};

struct task {
    struct task_identity is;
    int64_t cpu;         /* on which it was last switched in, or -1 */
    bool lacks_switches; /* though nothing was lost */
    bool is_followed;    /* a turn of its was seen whole, or a context named it */

    int64_t woken; /* or REPORT_UNKNOWN */
    bool has_waker;
    struct task_identity waker; /* its tid is unknown if that was an interrupt */

    struct open_call call;
    struct descriptors descriptors; /* of a process, with its first task */
    int64_t file_table;             /* the kernel's address of those, in a state dump */
    struct key_entry entry;
};

struct open_irq {
    int64_t number, begin;
    bool is_vector;
    char name[IRQ_NAME_SIZE];
};

struct cpu {
    int64_t number;
    int64_t first_time;                  /* unknown while it has had no event */
    int64_t covered_from, covered_until; /* by the packets of its events so far */
    uint64_t packet;                     /* the number of the last of those */
    int64_t tid, since;  /* from its last switch; both are unknown before the first */
    int64_t priority;    /* likewise */
    int64_t context_tid; /* of its last event, or unknown */
    int64_t lost_until;  /* the latest end of its streams' losses */
    struct task nobody;  /* stands in for a task that the trace does not name */

    struct open_irq hard[MACHINE_NESTED_IRQS], soft;
    size_t hard_count;
    bool is_in_soft;
    int64_t raised[MACHINE_SOFTIRQS], soft_raised;
};

/* An event of the kernel's, and its CPU. */
struct kernel_moment {
    const struct event *event;
    const struct kernel_class *class;
    struct cpu *cpu;
    int64_t time;
};

static inline int64_t moment_number(const struct kernel_moment *moment, enum kernel_field field)
{
    return kernel_integer(moment->class, field, moment->event, REPORT_UNKNOWN);
}

/* What a sched_switch ended and began. The idle task is NULL. */
struct task_switch {
    struct task *previous, *next;
    struct task *vanished; /* was switched in here, and never out */
    bool has_gap;
};

/* Start with machine_start(). When memory runs short, `failed` is set. */
struct machine {
    ARRAY(struct cpu *) cpus; /* by number; all of its capacity is in use */
    struct key_table tasks;
    struct key key;
    struct task *recent[MACHINE_RECENT_TASKS]; /* by tid: a few tasks make most events */
    int64_t lost_until;                        /* over all CPUs */
    int64_t all_lost_until;                    /* of losses whose CPU is not known */
    uint64_t gaps, forgotten; /* switches that do not follow from the last; tasks */
    bool failed;
};

void machine_start(struct machine *machine);
void machine_free(struct machine *machine);

/* These return NULL when memory is short, and for a number that no CPU or task can have. */
struct cpu *machine_cpu(struct machine *machine, int64_t number);
struct task *machine_task(struct machine *machine, int64_t tid);

/* Unlike machine_task(), it makes none. */
struct task *machine_find_task(struct machine *machine, int64_t tid);

/* The task in whose context the event came: the CPU's `nobody` if that is unknown or idle. */
struct task *machine_current(struct machine *machine, const struct kernel_moment *moment);

/* The first task of the task's process, or else the task itself. */
struct task *machine_leader(struct machine *machine, struct task *task);

/* Takes names and ids from any event. It may free tasks, so keep none across it. */
void machine_learn(struct machine *machine, const struct kernel_moment *moment);

/* A switch takes two steps, between which the CPU is still as it was. */
struct task_switch machine_read_switch(struct machine *machine, const struct kernel_moment *moment);
void machine_switch(const struct kernel_moment *moment, const struct task_switch *change);

/* A trace with gaps holds only some tasks. Tells whether this seems to be one of them. */
static inline bool machine_follows(const struct machine *machine, const struct task *task)
{
    return !machine->gaps || (task && task->is_followed && !task->lacks_switches);
}

bool machine_is_running(const struct machine *machine, const struct task *task);

/* `cpu` may be NULL, if it is not known. */
void machine_lose(struct machine *machine, struct cpu *cpu, int64_t until);

/* These tell whether events may be missing between that time and the present. */
static inline bool machine_lost_since(const struct machine *machine, int64_t time)
{
    return machine->lost_until != REPORT_UNKNOWN && machine->lost_until >= time;
}

static inline bool cpu_lost_since(const struct cpu *cpu, int64_t time)
{
    return cpu->lost_until != REPORT_UNKNOWN && cpu->lost_until >= time;
}

void open_call_clear(struct open_call *call);
