#include "analysis/kernel/task_table.h"

#include <stdio.h>
#include <stdlib.h>

#define INITIAL_PID_NAMESPACE INT64_C(0xeffffffc) /* the same on every Linux since 3.8 */

enum {
    MOST_TASKS = 1 << 16,
    MOST_NAMESPACE_LEVELS = 32
};

struct task_alias {
    struct task *task;
    int64_t vtid, level;
    struct key_entry entry;
};

static bool set_key(struct task_table *table, int64_t namespace, int64_t id)
{
    key_clear(&table->key);
    table->failed |= !array_reserve(&table->key.words, 2);
    if (table->failed)
        return false;
    key_add_word(&table->key, (uint64_t) namespace);
    key_add_word(&table->key, (uint64_t)id);
    return true;
}

/* Returns a zeroed owner of `size` bytes, whose last member is filed under table->key. */
static void *add_entry(struct task_table *table, struct key_table *into, size_t size)
{
    char *owner = calloc(1, size + key_size(&table->key));
    if (owner) {
        struct key_entry *entry = (struct key_entry *)(owner + size) - 1;
        key_entry_set(entry, &table->key);
        if (key_table_add(into, entry))
            return owner;
    }
    free(owner);
    table->failed = true;
    return NULL;
}

struct task *task_find(struct task_table *table, int64_t tid)
{
    struct key_entry *entry =
        tid > 0 && set_key(table, 0, tid) ? key_table_find(&table->tasks, &table->key) : NULL;
    return entry ? OWNER_OF(entry, struct task) : NULL;
}

struct task *task_find_or_add(struct task_table *table, int64_t tid)
{
    struct task *task = task_find(table, tid);
    if (task || tid <= 0 || tid > INT32_MAX || table->failed)
        return task;
    if (table->tasks.count >= MOST_TASKS)
        task_remove(table, OWNER_OF(table->tasks.oldest, struct task));
    if ((task = add_entry(table, &table->tasks, sizeof(*task)))) {
        task->tid = (int32_t)tid;
        task->cpu = -1;
    }
    return task;
}

bool task_namespace_is_root(const struct task_table *table, int64_t namespace)
{
    return !namespace || namespace == INITIAL_PID_NAMESPACE || namespace == table->root_namespace;
}

struct task *task_find_in_namespace(struct task_table *table, int64_t namespace, int64_t vtid)
{
    struct key_entry *entry =
        set_key(table, namespace, vtid) ? key_table_find(&table->aliases, &table->key) : NULL;
    return entry ? OWNER_OF(entry, struct task_alias)->task : NULL;
}

int64_t task_vtid(const struct task *task)
{
    return task->alias ? task->alias->vtid : task->tid;
}

static void remove_alias(struct task_table *table, struct task *task)
{
    if (task->alias)
        key_table_remove(&table->aliases, &task->alias->entry);
    free(task->alias);
    task->alias = NULL;
}

/* A task has an id at each level of namespaces, and its own events give the deepest. */
static void set_alias(struct task_table *table, struct task *task, int64_t namespace, int64_t vtid,
                      int64_t level)
{
    if (level == 0 && namespace)
        table->root_namespace = namespace;
    if (level <= 0 || (task->alias && task->alias->level > level))
        return;
    remove_alias(table, task);
    if (!set_key(table, namespace, vtid) ||
        !(task->alias = add_entry(table, &table->aliases, sizeof(*task->alias))))
        return;
    task->alias->task = task;
    task->alias->vtid = vtid;
    task->alias->level = level;
}

/* Returns the deepest level in a fork's `vtids`, or -1. */
static int64_t read_deepest_vtid(const struct event *event, int64_t *vtid)
{
    int level = 0;
    for (; level <= MOST_NAMESPACE_LEVELS; level++) {
        char path[32];
        struct field field;
        struct value value;
        snprintf(path, sizeof(path), "vtids[%d]", level);
        field_find(&field, event->class, path, IN_PAYLOAD);
        field_read(&field, event, &value);
        if (value.kind == VALUE_ABSENT)
            break;
        *vtid = value_integer_or(&value, 0);
    }
    return level - 1;
}

void task_table_learn(struct task_table *table, const struct kernel_class *kernel,
                      const struct event *event)
{
    int64_t tid = kernel_integer(kernel, KERNEL_TID, event, -1);
    struct task *task = task_find(table, tid);
    if (task && kernel->kind == KERNEL_FORK)
        task_remove(table, task); /* its id has been used again */
    if (!(task = task_find_or_add(table, tid)))
        return;
    if (kernel_has(kernel, KERNEL_COMM))
        kernel_string(kernel, KERNEL_COMM, event, task->comm, sizeof(task->comm));

    int64_t namespace = kernel_integer(kernel, KERNEL_PID_NS, event, 0);
    int64_t vtid = kernel_integer(kernel, KERNEL_VTID, event, tid);
    int64_t level = kernel_integer(kernel, KERNEL_NS_LEVEL, event, -1);
    if (kernel->kind == KERNEL_FORK && !task_namespace_is_root(table, namespace))
        level = read_deepest_vtid(event, &vtid);
    set_alias(table, task, namespace, vtid, level);
}

void task_remove(struct task_table *table, struct task *task)
{
    remove_alias(table, task);
    key_table_remove(&table->tasks, &task->entry);
    history_free(&task->history, &table->all_spans);
    free(task);
}

void task_table_free(struct task_table *table)
{
    while (table->tasks.oldest)
        task_remove(table, OWNER_OF(table->tasks.oldest, struct task));
    key_table_free(&table->tasks);
    key_table_free(&table->aliases);
    key_free(&table->key);
}
