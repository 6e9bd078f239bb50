#include "analysis/kernel/scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CPUS = 8192
};

/* The event at hand. */
struct step {
    struct scheduler *scheduler;
    const struct kernel_class *kernel;
    const struct event *event;
    int32_t cpu;
    struct processor *processor;
};

static int64_t integer(const struct step *step, enum kernel_field field)
{
    return kernel_integer(step->kernel, field, step->event, -1);
}

static struct processor *processor_at(const struct scheduler *scheduler, int64_t cpu)
{
    return (uint64_t)cpu < scheduler->processors.capacity ? &scheduler->processors.items[cpu]
                                                          : NULL;
}

int64_t scheduler_tid_on(const struct scheduler *scheduler, int64_t cpu)
{
    return processor_tid(processor_at(scheduler, cpu));
}

bool scheduler_is_in_interrupt(const struct scheduler *scheduler, int64_t cpu)
{
    const struct processor *processor = processor_at(scheduler, cpu);
    return processor && processor->depth;
}

static void add_span(struct scheduler *scheduler, struct task *task, struct task_span span)
{
    scheduler->table.failed |= !history_add(&task->history, span, &scheduler->table.all_spans);
}

static void enter(const struct step *step, struct task *task, enum task_state state)
{
    add_span(step->scheduler, task, (struct task_span){step->event->time, .state = state});
}

static enum task_state state_of(const struct task *task)
{
    const struct task_span *span = history_latest(&task->history);
    return span ? span->state : TASK_UNKNOWN;
}

static void disbelieve(struct task *task)
{
    if (state_of(task) == TASK_UNKNOWN)
        return;
    struct task_span *span = history_latest(&task->history);
    *span = (struct task_span){span->start, {.kind = LACKS_AGREEMENT}, TASK_UNKNOWN};
    task->is_on_cpu = task->is_in_fault = false;
}

void scheduler_note_activity(struct task *task)
{
    if (!task->is_on_cpu)
        disbelieve(task);
}

/* Begins a span of whatever the task is doing on its CPU. */
static void resume(const struct step *step, struct task *task, bool begins_fault)
{
    const struct processor *processor = step->processor;
    struct task_span span = {step->event->time, .begins_fault = begins_fault};
    span.state = processor->depth ? TASK_INTERRUPT : task->is_in_fault ? TASK_FAULT : TASK_RUNNING;
    if (processor->depth)
        span.culprit = processor->interrupts[processor->depth - 1];
    task->is_on_cpu = true;
    task->cpu = step->cpu;
    add_span(step->scheduler, task, span);
}

static struct culprit task_as_culprit(int64_t tid, const struct task *task)
{
    struct culprit culprit = {.number = (int32_t)tid,
                              .kind = tid < 0 ? CULPRIT_NONE : CULPRIT_TASK};
    if (task)
        memcpy(culprit.name, task->comm, sizeof(task->comm));
    return culprit;
}

static int64_t current_tid(const struct step *step)
{
    int64_t tid = integer(step, KERNEL_CONTEXT_TID);
    return tid >= 0 ? tid : scheduler_tid_on(step->scheduler, step->cpu);
}

/* Returns the task that the event interrupts or comes from, if it is known to be on this CPU. */
static struct task *running_task(const struct step *step)
{
    struct task *task = task_find(&step->scheduler->table, current_tid(step));
    return task && task->is_on_cpu && task->cpu == step->cpu ? task : NULL;
}

static void end_wait(const struct step *step, struct task *task, struct culprit otherwise)
{
    struct task_span *span = history_latest(&task->history);
    const struct processor *processor =
        task->cpu < 0 ? step->processor : processor_at(step->scheduler, task->cpu);
    span->culprit = processor_longest_tenant(processor, span->start, step->event->time, otherwise);
}

/* An exiting task may still sleep, which every kernel marks in the two lowest bits. */
static bool is_dead(int64_t state)
{
    return (state & 3) == 0;
}

static void switch_out(const struct step *step, struct task *task)
{
    if (!task->is_on_cpu || task->cpu != step->cpu)
        disbelieve(task);
    task->is_on_cpu = false;
    task->cpu = step->cpu;
    if (!kernel_has(step->kernel, KERNEL_STATE)) {
        add_span(step->scheduler, task,
                 (struct task_span){step->event->time, {.kind = LACKS_SWITCHES}, TASK_UNKNOWN});
    } else if (kernel_state_is_runnable(integer(step, KERNEL_STATE))) {
        enter(step, task, TASK_RUNNABLE);
    } else if (task->has_exited && is_dead(integer(step, KERNEL_STATE))) {
        task_remove(&step->scheduler->table, task);
    } else {
        add_span(step->scheduler, task,
                 (struct task_span){step->event->time,
                                    {task->call},
                                    task->is_in_fault ? TASK_FAULT : TASK_BLOCKED});
    }
}

static void name_waker(struct task *task, struct culprit waker)
{
    struct culprit *culprit = &history_latest(&task->history)->culprit;
    waker.call = culprit->call;
    *culprit = waker;
}

static void switch_in(const struct step *step, struct task *task, struct culprit previous)
{
    const bool *records = step->scheduler->records;
    enum task_state state = state_of(task);
    bool was_asleep = !task->is_on_cpu && (state == TASK_BLOCKED || state == TASK_FAULT);
    if (state == TASK_RUNNABLE)
        end_wait(step, task, previous);
    else if (was_asleep && !records[KERNEL_WAKING] && !records[KERNEL_WAKEUP])
        name_waker(task, (struct culprit){.kind = CULPRIT_NO_WAKINGS});
    else if (was_asleep && task->waker.kind) /* it was woken on its way to sleep */
        name_waker(task, task->waker);
    else
        disbelieve(task);
    task->waker = (struct culprit){0};
    resume(step, task, false);
}

static struct task *named_task(const struct step *step, enum kernel_field tid,
                               enum kernel_field comm)
{
    struct task *task = task_find_or_add(&step->scheduler->table, integer(step, tid));
    if (task)
        kernel_string(step->kernel, comm, step->event, task->comm, sizeof(task->comm));
    return task;
}

static void on_switch(const struct step *step)
{
    struct task *task = named_task(step, KERNEL_TID, KERNEL_COMM);
    struct culprit previous = task_as_culprit(integer(step, KERNEL_TID), task);
    processor_end_stay(step->processor, previous);
    if (task)
        switch_out(step, task);

    step->processor->depth = 0;
    if ((task = named_task(step, KERNEL_NEXT_TID, KERNEL_NEXT_COMM)))
        switch_in(step, task, previous);
    processor_begin_stay(step->processor, step->event->time,
                         task_as_culprit(integer(step, KERNEL_NEXT_TID), task));
}

static struct culprit current_culprit(const struct step *step)
{
    if (step->processor->depth)
        return step->processor->interrupts[step->processor->depth - 1];
    int64_t tid = current_tid(step);
    return task_as_culprit(tid, task_find(&step->scheduler->table, tid));
}

/* Only a waking is sure to come in the waker's context, and only a wakeup names the right CPU. */
static void on_wake(const struct step *step)
{
    bool is_waking = step->kernel->kind == KERNEL_WAKING;
    struct task *task = named_task(step, KERNEL_TID, KERNEL_COMM);
    if (!task)
        return;
    if (is_waking || !step->scheduler->records[KERNEL_WAKING])
        task->waker = current_culprit(step);
    if (task->is_on_cpu) {
        if (!is_waking)
            task->waker = (struct culprit){0};
        return;
    }
    enum task_state state = state_of(task);
    if (state == TASK_BLOCKED)
        name_waker(task, task->waker);
    if (state != TASK_RUNNABLE) {
        enter(step, task, TASK_RUNNABLE);
        task->cpu = -1;
    }
    if (!is_waking)
        task->cpu = (int32_t)integer(step, KERNEL_TARGET_CPU);
}

static void on_migrate(const struct step *step)
{
    struct task *task = task_find(&step->scheduler->table, integer(step, KERNEL_TID));
    if (!task || state_of(task) != TASK_RUNNABLE || task->cpu < 0)
        return;
    end_wait(step, task, (struct culprit){0});
    enter(step, task, TASK_RUNNABLE);
    task->cpu = (int32_t)integer(step, KERNEL_TARGET_CPU);
}

static void on_interrupt_entry(const struct step *step, enum culprit_kind kind,
                               enum kernel_kind exit)
{
    struct processor *processor = step->processor;
    if (!step->scheduler->records[exit] || processor->depth == NESTED_INTERRUPTS)
        return;
    struct culprit *culprit = &processor->interrupts[processor->depth++];
    *culprit = (struct culprit){.number = (int32_t)integer(step, KERNEL_NUMBER), .kind = kind};
    if (kind == CULPRIT_VECTOR)
        snprintf(culprit->name, sizeof(culprit->name), "%.*s",
                 (int)(strlen(step->kernel->call) - strlen("_entry")), step->kernel->call);
    else
        kernel_string(step->kernel, KERNEL_NAME, step->event, culprit->name, sizeof(culprit->name));
    struct task *task = running_task(step);
    if (task)
        resume(step, task, false);
}

static void on_interrupt_exit(const struct step *step, enum culprit_kind kind)
{
    if (!processor_leave_interrupt(step->processor, kind))
        return;
    struct task *task = running_task(step);
    if (task)
        resume(step, task, false);
}

static void on_fault(const struct step *step, bool begins)
{
    struct task *task = running_task(step);
    if (!task)
        return;
    task->is_in_fault = begins && step->scheduler->records[KERNEL_FAULT_EXIT];
    resume(step, task, begins);
}

static void on_call(const struct step *step, const char *call)
{
    struct task *task = task_find_or_add(&step->scheduler->table, current_tid(step));
    if (task)
        task->call = call;
}

static void on_end(const struct step *step)
{
    struct task *task = task_find(&step->scheduler->table, integer(step, KERNEL_TID));
    if (task && step->kernel->kind == KERNEL_FREE) {
        task_remove(&step->scheduler->table, task);
    } else if (task) {
        task->has_exited = true;
    }
}

/* A tid context tells who is on a CPU before any switch does. */
static void adopt_context(const struct step *step)
{
    int64_t tid = integer(step, KERNEL_CONTEXT_TID);
    if (tid < 0 || !step->scheduler->records[KERNEL_SWITCH] || step->kernel->kind == KERNEL_SWITCH)
        return;
    struct task *task = task_find_or_add(&step->scheduler->table, tid);
    processor_begin_stay(step->processor, step->event->time, task_as_culprit(tid, task));
    if (task) {
        disbelieve(task);
        resume(step, task, false);
    }
}

static void follow(const struct step *step)
{
    switch (step->kernel->kind) {
    case KERNEL_SWITCH:
        on_switch(step);
        break;
    case KERNEL_WAKING:
    case KERNEL_WAKEUP:
    case KERNEL_WAKEUP_NEW:
        on_wake(step);
        break;
    case KERNEL_MIGRATE:
        on_migrate(step);
        break;
    case KERNEL_EXIT:
    case KERNEL_FREE:
        on_end(step);
        break;
    case KERNEL_IRQ_ENTRY:
        on_interrupt_entry(step, CULPRIT_IRQ, KERNEL_IRQ_EXIT);
        break;
    case KERNEL_VECTOR_ENTRY:
        on_interrupt_entry(step, CULPRIT_VECTOR, KERNEL_VECTOR_EXIT);
        break;
    case KERNEL_SOFTIRQ_ENTRY:
        on_interrupt_entry(step, CULPRIT_SOFTIRQ, KERNEL_SOFTIRQ_EXIT);
        break;
    case KERNEL_IRQ_EXIT:
        on_interrupt_exit(step, CULPRIT_IRQ);
        break;
    case KERNEL_VECTOR_EXIT:
        on_interrupt_exit(step, CULPRIT_VECTOR);
        break;
    case KERNEL_SOFTIRQ_EXIT:
        on_interrupt_exit(step, CULPRIT_SOFTIRQ);
        break;
    case KERNEL_SYSCALL_ENTRY:
    case KERNEL_SYSCALL_EXIT:
        on_call(step, step->kernel->kind == KERNEL_SYSCALL_ENTRY ? step->kernel->call : NULL);
        break;
    case KERNEL_FAULT:
    case KERNEL_FAULT_EXIT:
        on_fault(step, step->kernel->kind == KERNEL_FAULT);
        break;
    default:
        break;
    }
}

bool scheduler_offer(struct scheduler *scheduler, const struct kernel_class *kernel,
                     const struct event *event)
{
    if (kernel->kind == KERNEL_FORK || kernel->kind == KERNEL_DUMP_PROCESS ||
        kernel->kind == KERNEL_DUMP_PID_NS)
        task_table_learn(&scheduler->table, kernel, event);

    int64_t cpu = kernel_cpu(kernel, event);
    if (cpu < 0 || cpu >= MOST_CPUS || event->time < scheduler->lost_until)
        return !scheduler->table.failed;
    if (!array_reserve(&scheduler->processors, (size_t)cpu + 1))
        return false;
    struct step step = {scheduler, kernel, event, (int32_t)cpu, &scheduler->processors.items[cpu]};
    if (!step.processor->tenant_count)
        adopt_context(&step);
    follow(&step);
    return !scheduler->table.failed;
}

static void forget_states(struct scheduler *scheduler, int64_t begin, enum culprit_kind lacks)
{
    for (size_t cpu = 0; cpu < scheduler->processors.capacity; cpu++)
        scheduler->processors.items[cpu].tenant_count = scheduler->processors.items[cpu].depth = 0;
    for (struct key_entry *entry = scheduler->table.tasks.oldest; entry; entry = entry->newer) {
        struct task *task = OWNER_OF(entry, struct task);
        if (state_of(task) != TASK_UNKNOWN)
            add_span(scheduler, task, (struct task_span){begin, {.kind = lacks}, TASK_UNKNOWN});
        task->is_on_cpu = task->is_in_fault = false;
        task->call = NULL;
        task->waker = (struct culprit){0};
    }
}

/* One CPU's lost events may have woken or run any task. */
void scheduler_note_loss(struct scheduler *scheduler, int64_t begin, int64_t end)
{
    bool is_within_another = begin < scheduler->lost_until;
    if (end > scheduler->lost_until)
        scheduler->lost_until = end;
    if (!is_within_another)
        forget_states(scheduler, begin, LACKS_LOST_EVENTS);
}

void scheduler_note_end(struct scheduler *scheduler, int64_t end)
{
    forget_states(scheduler, end, LACKS_LATER_EVENTS);
    scheduler->trace = NULL;
}

void scheduler_free(struct scheduler *scheduler)
{
    task_table_free(&scheduler->table);
    free(scheduler->processors.items);
}
