/*
 * Recognises the kernel's events under the names and fields that each version of LTTng gave them.
 * A class is looked at once; after that its kind costs an index, and a field one read.
 *
 *     const struct kernel_class *kernel = kernel_class_of(&classes, event->class);
 *     if (kernel && kernel->kind == KERNEL_SWITCH)
 *         on_cpu[kernel_cpu(kernel, event)] = kernel_integer(kernel, KERNEL_NEXT_TID, event, -1);
 *
 * It is for one thread at a time, and for the classes of one cursor.
 */
#pragma once

#include "ctf/field.h"

/* The comments name the fields that a kind may have. */
enum kernel_kind {
    KERNEL_NONE,  /* not the kernel's */
    KERNEL_OTHER, /* of a kernel trace, and of no kind below */

    KERNEL_SWITCH, /* TID, COMM, PRIO and STATE of the task that leaves; NEXT_TID, _COMM, _PRIO */
    KERNEL_WAKING, /* TID, COMM, PRIO, TARGET_CPU. It comes in the waker's context */
    KERNEL_WAKEUP, /* the same, once the task is on a run queue; perhaps on the target's CPU */
    KERNEL_WAKEUP_NEW, /* the same, for a new task */
    KERNEL_MIGRATE,    /* TID, COMM, PRIO, TARGET_CPU */
    KERNEL_FORK,       /* the child's TID, PID, COMM and PID_NS; PARENT_TID, PARENT_PID */
    KERNEL_EXEC,       /* TID, NAME */
    KERNEL_EXIT,       /* TID, COMM */
    KERNEL_FREE,       /* TID, COMM */

    KERNEL_IRQ_ENTRY,     /* NUMBER, NAME */
    KERNEL_IRQ_EXIT,      /* NUMBER, RESULT */
    KERNEL_VECTOR_ENTRY,  /* NUMBER: an x86 interrupt with no handler, such as the local timer */
    KERNEL_VECTOR_EXIT,   /* NUMBER */
    KERNEL_SOFTIRQ_RAISE, /* NUMBER */
    KERNEL_SOFTIRQ_ENTRY, /* NUMBER */
    KERNEL_SOFTIRQ_EXIT,  /* NUMBER */

    KERNEL_SYSCALL_ENTRY, /* FD; NUMBER, if the call is "unknown" */
    KERNEL_SYSCALL_EXIT,  /* RESULT; NUMBER, if the call is "unknown" */
    KERNEL_FAULT,         /* a page fault begins */
    KERNEL_FAULT_EXIT,

    KERNEL_BLOCK_INSERT,   /* DEVICE, SECTOR, SECTORS, RWBS, TID, COMM */
    KERNEL_BLOCK_ISSUE,    /* the same */
    KERNEL_BLOCK_COMPLETE, /* DEVICE, SECTOR, SECTORS, RWBS, RESULT */

    KERNEL_PAGE_ALLOC,     /* ORDER; RESULT is the page, or 0 if there was none */
    KERNEL_PAGE_FREE,      /* ORDER */
    KERNEL_PACKET_SEND,    /* NAME of the interface, LENGTH, RESULT */
    KERNEL_PACKET_RECEIVE, /* NAME, LENGTH */

    KERNEL_DUMP_PROCESS,   /* TID, PID, PARENT_PID, COMM, STATE; before 2.12 also VTID, PID_NS... */
    KERNEL_DUMP_PID_NS,    /* TID, VTID, PID_NS, NS_LEVEL: one for each of a task's namespaces */
    KERNEL_DUMP_INTERRUPT, /* NUMBER, NAME */
    KERNEL_DUMP_DEVICE,    /* DEVICE, NAME: a block device */
    KERNEL_DUMP_FILE,      /* PID (before 2.12) or its process's FILE_TABLE; FD, NAME, FLAGS */
    KERNEL_KINDS
};

enum kernel_field {
    KERNEL_CPU,         /* of any kind */
    KERNEL_CONTEXT_TID, /* of any kind, if the trace has a tid context */
    KERNEL_CONTEXT_PID, /* likewise */
    KERNEL_CONTEXT_COMM,
    KERNEL_TID,
    KERNEL_PID,
    KERNEL_COMM,
    KERNEL_PRIO,
    KERNEL_STATE,
    KERNEL_NEXT_TID,
    KERNEL_NEXT_COMM,
    KERNEL_NEXT_PRIO,
    KERNEL_TARGET_CPU,
    KERNEL_PARENT_TID,
    KERNEL_PARENT_PID,
    KERNEL_VTID,
    KERNEL_PID_NS,
    KERNEL_NS_LEVEL,
    KERNEL_NUMBER,
    KERNEL_NAME,
    KERNEL_RESULT,
    KERNEL_FD,
    KERNEL_DEVICE,
    KERNEL_SECTOR,
    KERNEL_SECTORS,
    KERNEL_RWBS,
    KERNEL_ORDER,
    KERNEL_LENGTH,
    KERNEL_FLAGS,
    KERNEL_FILE_TABLE,
    KERNEL_FIELDS
};

struct kernel_class {
    enum kernel_kind kind;
    /*
     * A system call's name, as in "read", or a vector's, as in "local_timer_entry". It is NULL for
     * the exit_syscall of LTTng before 2.6, which ends any call. It lasts as long as the class.
     */
    const char *call;
    struct field fields[KERNEL_FIELDS];
};

/* A zeroed one is ready. */
struct kernel_classes {
    ARRAY(const struct kernel_class *) by_index; /* all of its capacity is in use */
};

/* Tells the kind alone, and keeps nothing. */
enum kernel_kind kernel_kind_of(const struct event_class *class);

const struct kernel_class *kernel_class_learn(struct kernel_classes *classes,
                                              const struct event_class *class);

/* Returns NULL only when memory is short. The result lasts until kernel_classes_free(). */
static inline const struct kernel_class *kernel_class_of(struct kernel_classes *classes,
                                                         const struct event_class *class)
{
    if (class->index < classes->by_index.capacity && classes->by_index.items[class->index])
        return classes->by_index.items[class->index];
    return kernel_class_learn(classes, class);
}

void kernel_classes_free(struct kernel_classes *classes);

static inline bool kernel_has(const struct kernel_class *kernel, enum kernel_field field)
{
    return kernel->fields[field].type != NULL;
}

static inline int64_t kernel_integer(const struct kernel_class *kernel, enum kernel_field field,
                                     const struct event *event, int64_t if_absent)
{
    struct value value;
    field_read(&kernel->fields[field], event, &value);
    return value_integer_or(&value, if_absent);
}

/* Returns -1 if the event does not tell. */
static inline int64_t kernel_cpu(const struct kernel_class *kernel, const struct event *event)
{
    return kernel_integer(kernel, KERNEL_CPU, event, -1);
}

/* Copies a string, cut to fit, with a NUL after it. It is empty if the event has none. */
void kernel_string(const struct kernel_class *kernel, enum kernel_field field,
                   const struct event *event, char *buffer, size_t size);

/*
 * Tells from a switch's STATE whether the task could have gone on running. The bit that marks a
 * preemption has moved between kernels, but was never one of the eight that say how a task sleeps.
 */
static inline bool kernel_state_is_runnable(int64_t state)
{
    return (state & 0xff) == 0;
}

/* Returns the kernel's name for a soft interrupt, as in "NET_RX", or NULL. */
const char *kernel_softirq_name(int64_t number);
