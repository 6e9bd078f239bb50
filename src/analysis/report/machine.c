#include "analysis/report/machine.h"

#include <stdio.h>
#include <stdlib.h>

#include "ctf/packet.h"

enum {
    KERNEL_NAME_LENGTH = 15,
    PATH_SIZE = 4096
};

void open_call_clear(struct open_call *call)
{
    file_name_release(call->path);
    *call = (struct open_call){0};
}

static void task_start(struct task *task, int64_t tid, int64_t born)
{
    task->is = (struct task_identity){tid, REPORT_UNKNOWN, born, "(unknown)"};
    task->cpu = -1;
    task->woken = task->file_table = REPORT_UNKNOWN;
    task->lacks_switches = task->is_followed = task->has_waker = false;
}

static void task_clear(struct task *task)
{
    open_call_clear(&task->call);
    descriptors_free(&task->descriptors);
}

static void forget(struct machine *machine, struct task *task)
{
    machine->recent[(uint64_t)task->is.tid % MACHINE_RECENT_TASKS] = NULL;
    key_table_remove(&machine->tasks, &task->entry);
    task_clear(task);
    free(task);
}

void machine_start(struct machine *machine)
{
    *machine = (struct machine){.lost_until = REPORT_UNKNOWN, .all_lost_until = REPORT_UNKNOWN};
    machine->failed = !array_reserve(&machine->key.words, 1);
}

void machine_free(struct machine *machine)
{
    while (machine->tasks.oldest)
        forget(machine, OWNER_OF(machine->tasks.oldest, struct task));
    for (size_t i = 0; i < machine->cpus.capacity; i++) {
        if (machine->cpus.items[i])
            task_clear(&machine->cpus.items[i]->nobody);
        free(machine->cpus.items[i]);
    }
    free(machine->cpus.items);
    key_table_free(&machine->tasks);
    key_free(&machine->key);
}

struct cpu *machine_cpu(struct machine *machine, int64_t number)
{
    if (number < 0 || number >= MACHINE_MOST_CPUS)
        return NULL;
    if ((size_t)number < machine->cpus.capacity && machine->cpus.items[number])
        return machine->cpus.items[number];
    struct cpu *cpu =
        array_reserve(&machine->cpus, (size_t)number + 1) ? calloc(1, sizeof(*cpu)) : NULL;
    if (!cpu) {
        machine->failed = true;
        return NULL;
    }
    cpu->number = number;
    cpu->first_time = cpu->tid = cpu->since = cpu->priority = cpu->context_tid = REPORT_UNKNOWN;
    cpu->lost_until = machine->all_lost_until;
    for (size_t i = 0; i < MACHINE_SOFTIRQS; i++)
        cpu->raised[i] = REPORT_UNKNOWN;
    task_start(&cpu->nobody, REPORT_UNKNOWN, 0);
    return machine->cpus.items[number] = cpu;
}

struct task *machine_find_task(struct machine *machine, int64_t tid)
{
    struct task **recent = &machine->recent[(uint64_t)tid % MACHINE_RECENT_TASKS];
    if (*recent && (*recent)->is.tid == tid)
        return *recent;
    key_clear(&machine->key);
    key_add_word(&machine->key, (uint64_t)tid);
    struct key_entry *entry = key_table_find(&machine->tasks, &machine->key);
    return *recent = entry ? OWNER_OF(entry, struct task) : NULL;
}

struct task *machine_task(struct machine *machine, int64_t tid)
{
    if (tid <= 0)
        return NULL;
    struct task *task = machine_find_task(machine, tid);
    if (task)
        return task;
    if ((task = calloc(1, sizeof(*task) + key_size(&machine->key)))) {
        task_start(task, tid, 0);
        key_entry_set(&task->entry, &machine->key);
        if (key_table_add(&machine->tasks, &task->entry))
            return task;
    }
    free(task);
    machine->failed = true;
    return NULL;
}

static void take_name(struct task *task, const struct kernel_moment *moment, enum kernel_field name)
{
    if (task && kernel_has(moment->class, name))
        kernel_string(moment->class, name, moment->event, task->is.name, TASK_NAME_SIZE);
}

static void take_pid(struct task *task, const struct kernel_moment *moment, enum kernel_field pid)
{
    if (task && kernel_has(moment->class, pid))
        task->is.pid = moment_number(moment, pid);
}

static struct task *named_task(struct machine *machine, const struct kernel_moment *moment,
                               enum kernel_field tid, enum kernel_field name)
{
    struct task *task = machine_task(machine, moment_number(moment, tid));
    take_name(task, moment, name);
    return task;
}

struct task *machine_current(struct machine *machine, const struct kernel_moment *moment)
{
    struct cpu *cpu = moment->cpu;
    struct task *task = NULL;
    if (kernel_has(moment->class, KERNEL_CONTEXT_TID))
        task = machine_task(machine, cpu->context_tid);
    else if (!cpu_lost_since(cpu, cpu->since))
        task = machine_task(machine, cpu->tid);
    if (!task)
        return &cpu->nobody;
    take_name(task, moment, KERNEL_CONTEXT_COMM);
    take_pid(task, moment, KERNEL_CONTEXT_PID);
    return task;
}

struct task *machine_leader(struct machine *machine, struct task *task)
{
    struct task *leader = task->is.pid == task->is.tid ? NULL : machine_task(machine, task->is.pid);
    if (leader && leader->is.pid == REPORT_UNKNOWN) {
        leader->is.pid = task->is.pid;
        if (leader->cpu < 0)
            memcpy(leader->is.name, task->is.name, TASK_NAME_SIZE);
    }
    return leader ? leader : task;
}

static void learn_fork(struct machine *machine, const struct kernel_moment *moment)
{
    struct task *parent = machine_task(machine, moment_number(moment, KERNEL_PARENT_TID));
    struct task *child = machine_task(machine, moment_number(moment, KERNEL_TID));
    take_pid(parent, moment, KERNEL_PARENT_PID);
    if (!child || child == parent)
        return;
    task_clear(child);
    task_start(child, child->is.tid, moment->time);
    take_name(child, moment, KERNEL_COMM);
    take_pid(child, moment, KERNEL_PID);
    if (parent && machine_leader(machine, child) == child &&
        !descriptors_copy(&child->descriptors, &machine_leader(machine, parent)->descriptors))
        machine->failed = true;
}

/* The kernel names the task after the program's file. */
static void learn_exec(struct machine *machine, const struct kernel_moment *moment)
{
    struct task *task = machine_task(machine, moment_number(moment, KERNEL_TID));
    if (!task)
        return;
    char path[PATH_SIZE];
    kernel_string(moment->class, KERNEL_NAME, moment->event, path, sizeof(path));
    const char *slash = strrchr(path, '/');
    if (*path)
        snprintf(task->is.name, TASK_NAME_SIZE, "%.*s", KERNEL_NAME_LENGTH,
                 slash ? slash + 1 : path);
    task->is.pid = task->is.tid;
    descriptors_exec(&task->descriptors);
}

/* Returns the ns between two values of the event's clock, of which a packet may hold a part. */
static int64_t packet_span(const struct event *event, uint64_t from, uint64_t to, uint64_t mask)
{
    const struct schema_clock *clock = event->class->declaration->stream->clock;
    uint64_t ns = clock ? cycles_to_ns((to - from) & mask, clock->frequency) : 0;
    return ns > INT64_MAX ? 0 : (int64_t)ns;
}

static void learn_coverage(struct cpu *cpu, const struct kernel_moment *moment)
{
    const struct event *event = moment->event;
    const struct packet *packet = event->packet;
    int64_t before = 0, after = 0;
    if (packet->roles & ROLE_TIME)
        before = packet_span(event, packet->begin, event->cycles, packet->begin_mask);
    if (packet->roles & ROLE_END_TIME)
        after = packet_span(event, event->cycles, packet->end, packet->end_mask);
    if (cpu->first_time == REPORT_UNKNOWN) {
        cpu->first_time = moment->time;
        cpu->covered_from = time_between(before, moment->time);
    }
    cpu->covered_until = time_between(-after, moment->time);
    cpu->packet = packet->number;
}

void machine_learn(struct machine *machine, const struct kernel_moment *moment)
{
    struct cpu *cpu = moment->cpu;
    if (cpu->first_time == REPORT_UNKNOWN || cpu->packet != moment->event->packet->number ||
        cpu->covered_until < moment->time)
        learn_coverage(cpu, moment);
    if (kernel_has(moment->class, KERNEL_CONTEXT_TID))
        cpu->context_tid = moment_number(moment, KERNEL_CONTEXT_TID);
    for (; machine->tasks.count > MACHINE_MOST_TASKS; machine->forgotten++)
        forget(machine, OWNER_OF(machine->tasks.oldest, struct task));

    struct task *task;
    switch (moment->class->kind) {
    case KERNEL_FORK:
        learn_fork(machine, moment);
        break;
    case KERNEL_EXEC:
        learn_exec(machine, moment);
        break;
    case KERNEL_FREE:
        task = machine_find_task(machine, moment_number(moment, KERNEL_TID));
        if (task && !machine_is_running(machine, task))
            forget(machine, task);
        break;
    case KERNEL_WAKING:
    case KERNEL_WAKEUP:
    case KERNEL_WAKEUP_NEW:
    case KERNEL_MIGRATE:
    case KERNEL_BLOCK_INSERT:
    case KERNEL_BLOCK_ISSUE:
    case KERNEL_DUMP_PROCESS:
        task = named_task(machine, moment, KERNEL_TID, KERNEL_COMM);
        take_pid(task, moment, KERNEL_PID);
        if (task && kernel_has(moment->class, KERNEL_FILE_TABLE))
            task->file_table = moment_number(moment, KERNEL_FILE_TABLE);
        break;
    default:
        break;
    }
}

struct task_switch machine_read_switch(struct machine *machine, const struct kernel_moment *moment)
{
    const struct cpu *cpu = moment->cpu;
    struct task_switch change = {
        .previous = named_task(machine, moment, KERNEL_TID, KERNEL_COMM),
        .next = named_task(machine, moment, KERNEL_NEXT_TID, KERNEL_NEXT_COMM),
    };
    take_pid(change.previous, moment, KERNEL_CONTEXT_PID);
    if (change.previous && change.previous->is.tid == cpu->tid)
        change.previous->is_followed = true;
    if (cpu->tid == REPORT_UNKNOWN || cpu->tid == moment_number(moment, KERNEL_TID) ||
        cpu_lost_since(cpu, cpu->since))
        return change;

    machine->gaps++;
    change.has_gap = true;
    if ((change.vanished = machine_find_task(machine, cpu->tid)))
        change.vanished->lacks_switches = true;
    if (change.previous)
        change.previous->lacks_switches = true;
    return change;
}

void machine_switch(const struct kernel_moment *moment, const struct task_switch *change)
{
    struct cpu *cpu = moment->cpu;
    struct task *previous = change->previous;

    /* Only now is it known who made the call that is open on this CPU. */
    if (previous && cpu->nobody.call.name) {
        open_call_clear(&previous->call);
        previous->call = cpu->nobody.call;
        cpu->nobody.call.path = NULL;
    }
    task_clear(&cpu->nobody);
    if (previous)
        previous->call.has_switched = true;
    if (change->next) {
        change->next->cpu = cpu->number;
        change->next->call.has_switched = true;
    }
    cpu->tid = moment_number(moment, KERNEL_NEXT_TID);
    cpu->priority = moment_number(moment, KERNEL_NEXT_PRIO);
    cpu->since = moment->time;
}

bool machine_is_running(const struct machine *machine, const struct task *task)
{
    const struct cpu *cpu = task->cpu < 0 ? NULL : machine->cpus.items[task->cpu];
    return cpu && cpu->tid == task->is.tid && !cpu_lost_since(cpu, cpu->since);
}

static void raise_to(int64_t *time, int64_t least)
{
    *time = *time < least ? least : *time;
}

void machine_lose(struct machine *machine, struct cpu *cpu, int64_t until)
{
    raise_to(&machine->lost_until, until);
    raise_to(cpu ? &cpu->lost_until : &machine->all_lost_until, until);
    for (size_t i = 0; !cpu && i < machine->cpus.capacity; i++)
        if (machine->cpus.items[i])
            raise_to(&machine->cpus.items[i]->lost_until, until);
}
