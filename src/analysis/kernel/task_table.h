/*
 * One machine's tasks, by the kernel's tid and by the id that each has in its own PID namespace.
 * Their number is bounded: a task goes when it dies, or when it is the oldest of too many.
 */
#pragma once

#include "analysis/kernel/kernel_event.h"
#include "analysis/kernel/task_history.h"
#include "analysis/key_table.h"

struct task_alias;

struct task {
    int32_t tid;
    int32_t cpu; /* on which it runs or waits; -1 if that is not known */
    bool is_on_cpu, is_in_fault, has_exited;
    char comm[16];
    const char *call;     /* the system call that it is in, or NULL */
    struct culprit waker; /* since it last came on a CPU */
    struct task_history history;
    struct task_alias *alias; /* or NULL */
    struct key_entry entry;
};

/* A zeroed one is empty. */
struct task_table {
    struct key_table tasks, aliases;
    struct key key;
    int64_t root_namespace; /* 0 until a state dump tells */
    uint64_t all_spans;
    bool failed; /* memory was short */
};

/* These return NULL if there is none, and for a tid of 0 or less. A task lasts until the next add.
 */
struct task *task_find(struct task_table *table, int64_t tid);
struct task *task_find_or_add(struct task_table *table, int64_t tid);

bool task_namespace_is_root(const struct task_table *table, int64_t namespace);
struct task *task_find_in_namespace(struct task_table *table, int64_t namespace, int64_t vtid);

/* Returns the id by which the task knows itself. */
int64_t task_vtid(const struct task *task);

/* Takes a task's name and namespace from a fork or a state dump. */
void task_table_learn(struct task_table *table, const struct kernel_class *kernel,
                      const struct event *event);

void task_remove(struct task_table *table, struct task *task);
void task_table_free(struct task_table *table);
