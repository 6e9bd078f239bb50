#include "analysis/summary_threads.h"

#include <stdio.h>
#include <stdlib.h>

/* LTTng's name in a namespace or outside it; else perf's, which is in the payload. */
static bool find_id(struct field *field, const struct event_class *class, const char *name)
{
    char virtual[16], perf[16];
    snprintf(virtual, sizeof(virtual), "v%s", name);
    snprintf(perf, sizeof(perf), "perf_%s", name);
    return field_find(field, class, virtual, IN_CONTEXTS) ||
           field_find(field, class, name, IN_CONTEXTS) ||
           field_find(field, class, perf, IN_PAYLOAD);
}

void thread_fields_find(struct thread_fields *fields, const struct event_class *class)
{
    bool has_tid = find_id(&fields->tid, class, "tid");
    bool has_pid = find_id(&fields->pid, class, "pid");
    fields->id = has_tid ? fields->tid : fields->pid;
    fields->is_known = has_tid || has_pid || schema_env(class->schema, "vpid");
    field_find(&fields->pid_ns, class, "pid_ns", IN_CONTEXTS);
    field_find(&fields->name, class, "procname", IN_CONTEXTS);
    field_find(&fields->host, class, "hostname", IN_CONTEXTS);
}

bool summary_threads_add_host(struct summary_threads *threads, const char *name, size_t length,
                              const char **host)
{
    for (size_t i = 0; i < threads->hosts.count; i++) {
        *host = threads->hosts.items[i];
        if (strlen(*host) == length && memcmp(*host, name, length) == 0)
            return true;
    }
    if (!array_reserve(&threads->hosts, threads->hosts.count + 1))
        return false;
    char *copy = strndup(name, length);
    if (copy)
        threads->hosts.items[threads->hosts.count++] = copy;
    *host = copy;
    return copy != NULL;
}

static int64_t read_id(const struct field *field, const struct event *event, int64_t fallback)
{
    struct value value;
    field_read(field, event, &value);
    return value_integer_or(&value, fallback);
}

static bool identify(struct summary_threads *threads, const struct thread_fields *fields,
                     const struct event *event, struct summary_thread *thread)
{
    const struct schema *schema = event->class->schema;
    const struct value *process_name = schema_env(schema, "procname");
    struct value name, host;
    *thread = (struct summary_thread){
        .host = "",
        .pid_ns = (uint64_t)read_id(&fields->pid_ns, event, 0),
        .pid = read_id(&fields->pid, event, value_integer_or(schema_env(schema, "vpid"), NO_ID)),
        .tid = read_id(&fields->tid, event, NO_ID),
    };
    field_read(&fields->name, event, &name);
    if (name.kind != VALUE_STRING && process_name)
        name = *process_name;
    if (name.kind == VALUE_STRING)
        memcpy(thread->name, name.string.bytes,
               name.string.length < SUMMARY_NAME_SIZE ? name.string.length : SUMMARY_NAME_SIZE - 1);
    field_read(&fields->host, event, &host);
    return host.kind != VALUE_STRING || !host.string.length ||
           summary_threads_add_host(threads, host.string.bytes, host.string.length, &thread->host);
}

static uint32_t *find_slot(const struct summary_threads *threads,
                           const struct summary_thread *wanted)
{
    uint64_t key = (uint64_t)wanted->tid + ((uint64_t)wanted->pid << 20) + (wanted->pid_ns << 8);
    for (size_t i = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 40);; i++) {
        uint32_t *slot = &threads->table.items[i & (threads->table.count - 1)];
        if (!*slot || (same_process(&threads->list.items[*slot - 1], wanted) &&
                       threads->list.items[*slot - 1].tid == wanted->tid))
            return slot;
    }
}

static bool make_room(struct summary_threads *threads)
{
    if (2 * threads->list.count < threads->table.count)
        return true;
    size_t size = threads->table.count ? 2 * threads->table.count : 64;
    if (!array_reserve(&threads->table, size) || !array_reserve(&threads->list, size / 2))
        return false;
    threads->table.count = size;
    memset(threads->table.items, 0, size * sizeof(uint32_t));
    for (size_t i = 0; i < threads->list.count; i++)
        *find_slot(threads, &threads->list.items[i]) = (uint32_t)i + 1;
    return true;
}

bool summary_threads_count_slowly(struct summary_threads *threads,
                                  const struct thread_fields *fields, const struct event *event,
                                  uint64_t id)
{
    struct summary_thread thread;
    bool is_full = threads->list.count == SUMMARY_MAX_THREADS;
    if (!identify(threads, fields, event, &thread) || (!is_full && !make_room(threads)))
        return false;
    uint32_t *slot = find_slot(threads, &thread);
    if (!*slot && is_full) {
        threads->unlisted_events++;
        return true;
    }
    if (!*slot)
        *slot = (uint32_t)++threads->list.count;

    /* A thread is born with its parent's name, so a later one says more. */
    struct summary_thread *known = &threads->list.items[*slot - 1];
    thread.events = known->events + 1;
    *known = thread;
    *summary_threads_recent(threads, event, id) =
        (struct recent_thread){event->packet->number, id, *slot - 1};
    return true;
}

static int compare_threads(const void *left, const void *right)
{
    const struct summary_thread *a = left, *b = right;
    if (a->host != b->host)
        return strcmp(a->host, b->host);
    if (a->pid_ns != b->pid_ns)
        return a->pid_ns < b->pid_ns ? -1 : 1;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

void summary_threads_sort(struct summary_threads *threads)
{
    if (threads->list.count)
        qsort(threads->list.items, threads->list.count, sizeof(*threads->list.items),
              compare_threads);
}

void summary_threads_free(struct summary_threads *threads)
{
    for (size_t i = 0; i < threads->hosts.count; i++)
        free(threads->hosts.items[i]);
    free(threads->hosts.items);
    free(threads->list.items);
    free(threads->table.items);
}
