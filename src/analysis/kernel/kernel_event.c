#include "analysis/kernel/kernel_event.h"

#include <stdlib.h>
#include <string.h>

#include "base/glob.h"

/* In a name with a "*", what follows the part before it is the class's `call`. */
static const struct spelling {
    const char *name;
    enum kernel_kind kind;
} spellings[] = {
    {"sched_switch", KERNEL_SWITCH},
    {"sched_waking", KERNEL_WAKING},
    {"sched_wakeup", KERNEL_WAKEUP},
    {"sched_wakeup_new", KERNEL_WAKEUP_NEW},
    {"sched_migrate_task", KERNEL_MIGRATE},
    {"sched_process_fork", KERNEL_FORK},
    {"sched_process_exec", KERNEL_EXEC},
    {"sched_process_exit", KERNEL_EXIT},
    {"sched_process_free", KERNEL_FREE},
    {"irq_handler_entry", KERNEL_IRQ_ENTRY},
    {"irq_handler_exit", KERNEL_IRQ_EXIT},
    {"x86_irq_vectors_*_entry", KERNEL_VECTOR_ENTRY},
    {"x86_irq_vectors_*_exit", KERNEL_VECTOR_EXIT},
    {"irq_softirq_raise", KERNEL_SOFTIRQ_RAISE},
    {"irq_softirq_entry", KERNEL_SOFTIRQ_ENTRY},
    {"irq_softirq_exit", KERNEL_SOFTIRQ_EXIT},
    {"softirq_raise", KERNEL_SOFTIRQ_RAISE},
    {"softirq_entry", KERNEL_SOFTIRQ_ENTRY},
    {"softirq_exit", KERNEL_SOFTIRQ_EXIT},
    {"syscall_entry_*", KERNEL_SYSCALL_ENTRY},
    {"syscall_exit_*", KERNEL_SYSCALL_EXIT},
    {"compat_syscall_entry_*", KERNEL_SYSCALL_ENTRY},
    {"compat_syscall_exit_*", KERNEL_SYSCALL_EXIT},
    {"sys_*", KERNEL_SYSCALL_ENTRY},
    {"compat_sys_*", KERNEL_SYSCALL_ENTRY},
    {"exit_syscall", KERNEL_SYSCALL_EXIT},
    {"x86_exceptions_page_fault_user", KERNEL_FAULT},
    {"x86_exceptions_page_fault_kernel", KERNEL_FAULT},
    {"page_fault_exit", KERNEL_FAULT_EXIT},
    {"block_rq_insert", KERNEL_BLOCK_INSERT},
    {"block_rq_issue", KERNEL_BLOCK_ISSUE},
    {"block_rq_complete", KERNEL_BLOCK_COMPLETE},
    {"kmem_mm_page_alloc", KERNEL_PAGE_ALLOC},
    {"kmem_mm_page_free", KERNEL_PAGE_FREE},
    {"mm_page_alloc", KERNEL_PAGE_ALLOC},
    {"mm_page_free", KERNEL_PAGE_FREE},
    {"net_dev_xmit", KERNEL_PACKET_SEND},
    {"net_if_receive_skb", KERNEL_PACKET_RECEIVE},
    {"netif_receive_skb", KERNEL_PACKET_RECEIVE},
    {"lttng_statedump_process_state", KERNEL_DUMP_PROCESS},
    {"lttng_statedump_process_pid_ns", KERNEL_DUMP_PID_NS},
    {"lttng_statedump_interrupt", KERNEL_DUMP_INTERRUPT},
    {"lttng_statedump_block_device", KERNEL_DUMP_DEVICE},
    {"lttng_statedump_file_descriptor", KERNEL_DUMP_FILE},
};

/* For the kinds from `first` to `last`. Of several names for a field, the first found counts. */
static const struct field_spelling {
    enum kernel_kind first, last;
    enum kernel_field field;
    const char *name;
} field_spellings[] = {
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_TID, "prev_tid"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_COMM, "prev_comm"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_PRIO, "prev_prio"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_STATE, "prev_state"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_NEXT_TID, "next_tid"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_NEXT_COMM, "next_comm"},
    {KERNEL_SWITCH, KERNEL_SWITCH, KERNEL_NEXT_PRIO, "next_prio"},
    {KERNEL_WAKING, KERNEL_FREE, KERNEL_TID, "tid"},
    {KERNEL_WAKING, KERNEL_FREE, KERNEL_COMM, "comm"},
    {KERNEL_WAKING, KERNEL_FREE, KERNEL_PRIO, "prio"},
    {KERNEL_WAKING, KERNEL_WAKEUP_NEW, KERNEL_TARGET_CPU, "target_cpu"},
    {KERNEL_MIGRATE, KERNEL_MIGRATE, KERNEL_TARGET_CPU, "dest_cpu"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_TID, "child_tid"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_PID, "child_pid"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_COMM, "child_comm"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_PID_NS, "child_ns_inum"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_PARENT_TID, "parent_tid"},
    {KERNEL_FORK, KERNEL_FORK, KERNEL_PARENT_PID, "parent_pid"},
    {KERNEL_EXEC, KERNEL_EXEC, KERNEL_NAME, "filename"},
    {KERNEL_IRQ_ENTRY, KERNEL_IRQ_EXIT, KERNEL_NUMBER, "irq"},
    {KERNEL_IRQ_ENTRY, KERNEL_IRQ_ENTRY, KERNEL_NAME, "name"},
    {KERNEL_IRQ_EXIT, KERNEL_IRQ_EXIT, KERNEL_RESULT, "ret"},
    {KERNEL_VECTOR_ENTRY, KERNEL_VECTOR_EXIT, KERNEL_NUMBER, "vector"},
    {KERNEL_SOFTIRQ_RAISE, KERNEL_SOFTIRQ_EXIT, KERNEL_NUMBER, "vec"},
    {KERNEL_SYSCALL_ENTRY, KERNEL_SYSCALL_ENTRY, KERNEL_FD, "fd"},
    {KERNEL_SYSCALL_ENTRY, KERNEL_SYSCALL_EXIT, KERNEL_NUMBER, "id"},
    {KERNEL_SYSCALL_EXIT, KERNEL_SYSCALL_EXIT, KERNEL_RESULT, "ret"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_COMPLETE, KERNEL_DEVICE, "dev"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_COMPLETE, KERNEL_SECTOR, "sector"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_COMPLETE, KERNEL_SECTORS, "nr_sector"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_COMPLETE, KERNEL_RWBS, "rwbs"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_ISSUE, KERNEL_TID, "tid"},
    {KERNEL_BLOCK_INSERT, KERNEL_BLOCK_ISSUE, KERNEL_COMM, "comm"},
    {KERNEL_BLOCK_COMPLETE, KERNEL_BLOCK_COMPLETE, KERNEL_RESULT, "error"},
    {KERNEL_BLOCK_COMPLETE, KERNEL_BLOCK_COMPLETE, KERNEL_RESULT, "errors"},
    {KERNEL_PAGE_ALLOC, KERNEL_PAGE_FREE, KERNEL_ORDER, "order"},
    {KERNEL_PAGE_ALLOC, KERNEL_PAGE_ALLOC, KERNEL_RESULT, "page"},
    {KERNEL_PACKET_SEND, KERNEL_PACKET_RECEIVE, KERNEL_NAME, "name"},
    {KERNEL_PACKET_SEND, KERNEL_PACKET_RECEIVE, KERNEL_LENGTH, "len"},
    {KERNEL_PACKET_SEND, KERNEL_PACKET_SEND, KERNEL_RESULT, "rc"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PID_NS, KERNEL_TID, "tid"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PID_NS, KERNEL_VTID, "vtid"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PID_NS, KERNEL_PID_NS, "ns_inum"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PID_NS, KERNEL_NS_LEVEL, "ns_level"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PROCESS, KERNEL_PID, "pid"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PROCESS, KERNEL_PARENT_PID, "ppid"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PROCESS, KERNEL_COMM, "name"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_PROCESS, KERNEL_STATE, "status"},
    {KERNEL_DUMP_INTERRUPT, KERNEL_DUMP_INTERRUPT, KERNEL_NUMBER, "irq"},
    {KERNEL_DUMP_INTERRUPT, KERNEL_DUMP_INTERRUPT, KERNEL_NAME, "action"},
    {KERNEL_DUMP_DEVICE, KERNEL_DUMP_DEVICE, KERNEL_DEVICE, "dev"},
    {KERNEL_DUMP_DEVICE, KERNEL_DUMP_DEVICE, KERNEL_NAME, "diskname"},
    {KERNEL_DUMP_FILE, KERNEL_DUMP_FILE, KERNEL_PID, "pid"},
    {KERNEL_DUMP_FILE, KERNEL_DUMP_FILE, KERNEL_FD, "fd"},
    {KERNEL_DUMP_FILE, KERNEL_DUMP_FILE, KERNEL_FLAGS, "flags"},
    {KERNEL_DUMP_PROCESS, KERNEL_DUMP_FILE, KERNEL_FILE_TABLE, "file_table_address"},
    {KERNEL_DUMP_FILE, KERNEL_DUMP_FILE, KERNEL_NAME, "filename"},
};

static const struct kernel_class not_the_kernels = {KERNEL_NONE};

static const struct spelling *spelling_of(const struct event_class *class)
{
    static const struct spelling other = {"", KERNEL_OTHER};
    const char *domain = schema_env_string(class->schema, "domain");
    if (!domain || strcmp(domain, "kernel") != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (glob_match(spellings[i].name, class->name))
            return &spellings[i];
    return &other;
}

enum kernel_kind kernel_kind_of(const struct event_class *class)
{
    const struct spelling *spelling = spelling_of(class);
    return spelling ? spelling->kind : KERNEL_NONE;
}

static void describe(struct kernel_class *kernel, const struct spelling *spelling,
                     const struct event_class *class)
{
    const char *star = strchr(spelling->name, '*');
    kernel->kind = spelling->kind;
    kernel->call = star ? class->name + (star - spelling->name) : NULL;
    field_find(&kernel->fields[KERNEL_CPU], class, "cpu_id", IN_CONTEXTS);
    field_find(&kernel->fields[KERNEL_CONTEXT_TID], class, "tid", IN_CONTEXTS);
    field_find(&kernel->fields[KERNEL_CONTEXT_PID], class, "pid", IN_CONTEXTS);
    field_find(&kernel->fields[KERNEL_CONTEXT_COMM], class, "procname", IN_CONTEXTS);
    for (size_t i = 0; i < COUNT_OF(field_spellings); i++) {
        const struct field_spelling *row = &field_spellings[i];
        if (row->first <= kernel->kind && kernel->kind <= row->last &&
            !kernel_has(kernel, row->field))
            field_find(&kernel->fields[row->field], class, row->name, IN_PAYLOAD);
    }
}

const struct kernel_class *kernel_class_learn(struct kernel_classes *classes,
                                              const struct event_class *class)
{
    if (!array_reserve(&classes->by_index, class->index + 1))
        return NULL;
    const struct spelling *spelling = spelling_of(class);
    if (!spelling)
        return classes->by_index.items[class->index] = &not_the_kernels;

    struct kernel_class *kernel = calloc(1, sizeof(*kernel));
    if (kernel)
        describe(kernel, spelling, class);
    return classes->by_index.items[class->index] = kernel;
}

void kernel_classes_free(struct kernel_classes *classes)
{
    for (size_t i = 0; i < classes->by_index.capacity; i++)
        if (classes->by_index.items[i] != &not_the_kernels)
            free((void *)classes->by_index.items[i]);
    free(classes->by_index.items);
}

void kernel_string(const struct kernel_class *kernel, enum kernel_field field,
                   const struct event *event, char *buffer, size_t size)
{
    struct value value;
    field_read(&kernel->fields[field], event, &value);
    size_t length = value.kind == VALUE_STRING ? value.string.length : 0;
    if (length >= size)
        length = size - 1;
    if (length)
        memcpy(buffer, value.string.bytes, length);
    buffer[length] = '\0';
}

const char *kernel_softirq_name(int64_t number)
{
    static const char *const names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    return (uint64_t)number < COUNT_OF(names) ? names[number] : NULL;
}
