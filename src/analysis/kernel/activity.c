#include "analysis/kernel/activity.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "ctf/trace.h"

static const struct reference namespace_context = {REFERENCE_CONTEXT, .stored_name = "pid_ns"};
static const struct reference cpu_context = {REFERENCE_CONTEXT, .stored_name = "cpu_id"};

/* LTTng names its clock after the boot, which tells where a container has a host name of its own.
 */
static bool is_one_machine(const struct schema *one, const struct schema *other)
{
    const struct schema_clock *a = one->clocks.count ? one->clocks.items[0] : NULL;
    const struct schema_clock *b = other->clocks.count ? other->clocks.items[0] : NULL;
    if (a && b && a->has_uuid && b->has_uuid && memcmp(a->uuid, b->uuid, UUID_SIZE) == 0)
        return true;
    const char *host = schema_env_string(one, "hostname");
    const char *other_host = schema_env_string(other, "hostname");
    return !host || !other_host || strcmp(host, other_host) == 0;
}

static struct scheduler *find_machine(const struct activity *activity, const struct schema *schema)
{
    for (size_t i = 0; i < activity->machines.count; i++)
        if (is_one_machine(activity->machines.items[i]->schema, schema))
            return activity->machines.items[i];
    return NULL;
}

static struct scheduler *add_machine(struct activity *activity, const struct schema *schema)
{
    struct scheduler *machine = calloc(1, sizeof(*machine));
    if (!machine || !array_push(&activity->machines, machine)) {
        free(machine);
        return NULL;
    }
    machine->schema = schema;
    machine->lost_until = INT64_MIN;
    for (size_t i = 0; i < schema->events.count; i++) {
        struct event_class declared = {schema->events.items[i]->name, .schema = schema};
        machine->records[kernel_kind_of(&declared)] = true;
    }
    return machine;
}

static struct scheduler *machine_for(struct activity *activity, const struct schema *schema)
{
    struct scheduler *machine = find_machine(activity, schema);
    return machine ? machine : add_machine(activity, schema);
}

/* Silence means that nothing changed only for as long as the kernel was being traced. */
static void check_coverage(struct scheduler *machine, int64_t now)
{
    const struct trace *trace = machine->trace;
    if (trace && trace->has_ended && trace->covered_until < now)
        scheduler_note_end(machine, trace->covered_until);
}

static bool take_event(struct activity *activity, const struct event *event)
{
    const struct kernel_class *kernel = kernel_class_of(&activity->classes, event->class);
    if (!kernel || kernel->kind == KERNEL_NONE)
        return kernel != NULL;
    if (!array_reserve(&activity->by_class, event->class->index + 1))
        return false;
    struct scheduler **machine = &activity->by_class.items[event->class->index];
    if (!*machine && !(*machine = machine_for(activity, event->class->schema)))
        return false;
    (*machine)->records[kernel->kind] = true;
    check_coverage(*machine, event->time);
    (*machine)->trace = event->class->plan->trace;
    return scheduler_offer(*machine, kernel, event);
}

static bool take_loss(struct activity *activity, const struct notice *loss)
{
    struct event_class any = {"", .schema = loss->trace ? loss->trace->schema : NULL};
    if (!any.schema || kernel_kind_of(&any) == KERNEL_NONE)
        return true;
    struct scheduler *machine = machine_for(activity, any.schema);
    if (machine)
        scheduler_note_loss(machine, loss->begin, loss->end);
    return machine && !machine->table.failed;
}

bool activity_offer(struct activity *activity, const struct item *item)
{
    if (item->event)
        return take_event(activity, item->event);
    return !item->notice->is_loss || take_loss(activity, item->notice);
}

static struct subject subject_with_tid(struct scheduler *machine, int64_t tid)
{
    struct task *task = task_find_or_add(&machine->table, tid);
    return (struct subject){task, task ? CULPRIT_NONE : tid ? LACKS_FIRST_SWITCH : LACKS_THREAD};
}

static struct subject kernel_subject(struct scheduler *machine, const struct kernel_class *kernel,
                                     const struct event *event, bool is_incoming)
{
    if (kernel->kind == KERNEL_SWITCH)
        return subject_with_tid(
            machine, kernel_integer(kernel, is_incoming ? KERNEL_NEXT_TID : KERNEL_TID, event, -1));
    int64_t cpu = kernel_cpu(kernel, event);
    if (scheduler_is_in_interrupt(machine, cpu) ||
        (kernel->kind >= KERNEL_IRQ_ENTRY && kernel->kind <= KERNEL_SOFTIRQ_EXIT))
        return (struct subject){.lacks = LACKS_THREAD};
    return subject_with_tid(
        machine, kernel_integer(kernel, KERNEL_CONTEXT_TID, event, scheduler_tid_on(machine, cpu)));
}

/* With no word of the thread's namespace, the task on its CPU shows whether it is in one. */
static struct subject program_subject(struct scheduler *machine, int64_t vtid, int64_t namespace,
                                      int64_t cpu)
{
    struct task_table *table = &machine->table;
    struct task *task = NULL;
    if (!task_namespace_is_root(table, namespace)) {
        task = task_find_in_namespace(table, namespace, vtid);
        return (struct subject){task, task ? CULPRIT_NONE : LACKS_NAMESPACE};
    }
    if (!namespace)
        task = task_find(table, scheduler_tid_on(machine, cpu));
    return task && task_vtid(task) == vtid ? (struct subject){task}
                                           : subject_with_tid(machine, vtid);
}

static bool find_program_subject(struct activity *activity, struct scheduler *machine,
                                 const struct event *event, struct subject *subject)
{
    struct value id, namespace, cpu;
    activity->namespace.reference = &namespace_context;
    activity->cpu.reference = &cpu_context;
    if (!thread_read_id(&activity->threads, event, &id) ||
        !field_reader_read(&activity->namespace, event, &namespace) ||
        !field_reader_read(&activity->cpu, event, &cpu))
        return false;
    *subject = program_subject(machine, value_integer_or(&id, -1), value_integer_or(&namespace, 0),
                               value_integer_or(&cpu, -1));
    return true;
}

bool activity_find_subject(struct activity *activity, const struct event *event, bool is_incoming,
                           struct subject *subject)
{
    const struct kernel_class *kernel = kernel_class_of(&activity->classes, event->class);
    if (!kernel || !array_reserve(&activity->by_class, event->class->index + 1))
        return false;
    struct scheduler **machine = &activity->by_class.items[event->class->index];
    if (!*machine)
        *machine = find_machine(activity, event->class->schema);
    *subject = (struct subject){.lacks = *machine ? LACKS_SWITCHES : LACKS_KERNEL};
    if (!*machine || !(*machine)->records[KERNEL_SWITCH])
        return true;

    if (kernel->kind != KERNEL_NONE)
        *subject = kernel_subject(*machine, kernel, event, is_incoming);
    else if (!find_program_subject(activity, *machine, event, subject))
        return false;
    check_coverage(*machine, event->time);
    if (subject->task && kernel->kind != KERNEL_SWITCH) {
        /* An event that waited out the skew is older than what has happened since. */
        const struct task_span *latest = history_latest(&subject->task->history);
        if (latest && latest->start < event->time)
            scheduler_note_activity(subject->task);
    }
    return !(*machine)->table.failed;
}

void subject_watch(struct subject subject, int64_t since)
{
    if (!subject.task)
        return;
    subject.task->history.is_watched = true;
    subject.task->history.needed_since = since;
}

void subject_account(struct subject subject, int64_t begin, int64_t end,
                     struct task_account *account)
{
    if (subject.task) {
        history_account(&subject.task->history, begin, end, account);
        return;
    }
    *account = (struct task_account){0};
    account->durations[TASK_UNKNOWN] = time_between(begin, end);
    account->culprits[TASK_UNKNOWN].kind = subject.lacks;
}

void activity_free(struct activity *activity)
{
    for (size_t i = 0; i < activity->machines.count; i++) {
        scheduler_free(activity->machines.items[i]);
        free(activity->machines.items[i]);
    }
    free(activity->machines.items);
    free(activity->by_class.items);
    kernel_classes_free(&activity->classes);
    thread_reader_free(&activity->threads);
    field_reader_free(&activity->namespace);
    field_reader_free(&activity->cpu);
}
