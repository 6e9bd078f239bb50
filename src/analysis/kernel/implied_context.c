#include "analysis/kernel/implied_context.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FACTS = 1 << 18
};

struct fact {
    int64_t id;
    struct key_entry entry;
};

bool context_may_be_implied(const struct reference *reference)
{
    return reference->scope == REFERENCE_CONTEXT && !reference->path.count &&
           (strcmp(reference->name, "tid") == 0 || strcmp(reference->name, "pid") == 0);
}

bool implied_context_learns_from(const struct event_class *class)
{
    enum kernel_kind kind = kernel_kind_of(class);
    return kind == KERNEL_SWITCH || kind == KERNEL_FORK || kind == KERNEL_DUMP_PROCESS;
}

/* The key must have room for two words. */
static struct fact *find_fact(struct implied_context *implied, const struct key_table *table,
                              const struct event *event, int64_t about)
{
    key_clear(&implied->key);
    key_add_word(&implied->key, (uintptr_t)event->class->schema);
    key_add_word(&implied->key, (uint64_t)about);
    struct key_entry *entry = key_table_find(table, &implied->key);
    return entry ? OWNER_OF(entry, struct fact) : NULL;
}

static void forget_oldest(struct key_table *table)
{
    struct fact *fact = OWNER_OF(table->oldest, struct fact);
    key_table_remove(table, &fact->entry);
    free(fact);
}

static bool set_fact(struct implied_context *implied, struct key_table *table,
                     const struct event *event, int64_t about, int64_t id)
{
    struct fact *fact = find_fact(implied, table, event, about);
    if (!fact) {
        if (table->count == MOST_FACTS)
            forget_oldest(table);
        if (!(fact = malloc(sizeof(*fact) + key_size(&implied->key))))
            return false;
        key_entry_set(&fact->entry, &implied->key);
        if (!key_table_add(table, &fact->entry)) {
            free(fact);
            return false;
        }
    }
    fact->id = id;
    return true;
}

bool implied_context_offer(struct implied_context *implied, const struct event *event)
{
    const struct kernel_class *kernel = kernel_class_of(&implied->classes, event->class);
    if (!kernel || !array_reserve(&implied->key.words, 2))
        return false;
    if (kernel->kind == KERNEL_SWITCH)
        return set_fact(implied, &implied->tasks, event, kernel_cpu(kernel, event),
                        kernel_integer(kernel, KERNEL_NEXT_TID, event, -1));
    int64_t tid = kernel_integer(kernel, KERNEL_TID, event, -1);
    return set_fact(implied, &implied->processes, event, tid,
                    kernel_integer(kernel, KERNEL_PID, event, tid));
}

bool implied_context_read(struct implied_context *implied, const struct reference *reference,
                          const struct event *event, struct value *value)
{
    const struct kernel_class *kernel = kernel_class_of(&implied->classes, event->class);
    if (!kernel || !array_reserve(&implied->key.words, 2))
        return false;
    int64_t id = kernel_integer(kernel, KERNEL_CONTEXT_TID, event, -1);
    int64_t cpu = kernel_cpu(kernel, event);
    const struct fact *fact;
    if (id < 0 && cpu >= 0 && (fact = find_fact(implied, &implied->tasks, event, cpu)))
        id = fact->id;
    if (id < 0)
        return true;
    if (strcmp(reference->name, "pid") == 0 &&
        (fact = find_fact(implied, &implied->processes, event, id)))
        id = fact->id;
    *value = (struct value){VALUE_SIGNED, .signed_integer = id};
    return true;
}

void implied_context_free(struct implied_context *implied)
{
    while (implied->tasks.oldest)
        forget_oldest(&implied->tasks);
    while (implied->processes.oldest)
        forget_oldest(&implied->processes);
    key_table_free(&implied->tasks);
    key_table_free(&implied->processes);
    key_free(&implied->key);
    kernel_classes_free(&implied->classes);
}
