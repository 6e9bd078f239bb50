#include "analysis/summary.h"

#include <stdlib.h>
#include <string.h>

int summary_create(struct summary **out, const struct cursor *cursor, struct error *error)
{
    size_t count = cursor_class_count(cursor);
    struct summary *summary = calloc(1, sizeof(*summary));
    if (!summary || !(summary->classes = calloc(count + 1, sizeof(*summary->classes)))) {
        free(summary);
        return error_no_memory(error);
    }
    summary->cursor = cursor;
    summary->first = INT64_MAX;
    summary->last = INT64_MIN;
    *out = summary;
    return 0;
}

void summary_destroy(struct summary *summary)
{
    if (!summary)
        return;
    summary_threads_free(&summary->threads);
    free(summary->losses.items);
    free(summary->names.items);
    free(summary->processes.items);
    free(summary->seen.items);
    free(summary->classes);
    free(summary);
}

static void add_saturating(uint64_t *total, uint64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        *total = UINT64_MAX;
}

int summary_add_notice(struct summary *summary, const struct notice *notice, struct error *error)
{
    summary->damage += notice->kind == NOTICE_DAMAGE;
    if (!notice->is_loss)
        return 0;
    summary->loss_count++;
    summary->uncounted_losses += !notice->count;
    summary->discarded_is_upper_bound |= notice->is_upper_bound;
    add_saturating(notice->kind == NOTICE_LOST_PACKETS ? &summary->lost_packets
                                                       : &summary->discarded,
                   notice->count);
    struct notice listed = *notice;
    listed.message = NULL;
    if (summary->losses.count < SUMMARY_MAX_LOSSES && !array_push(&summary->losses, listed))
        return error_no_memory(error);
    return 0;
}

static void double_slices(struct summary *summary)
{
    uint64_t *slices = summary->slices;
    for (size_t i = 0; i < SUMMARY_SLICES; i++)
        slices[i] = i < SUMMARY_SLICES / 2 ? slices[2 * i] + slices[2 * i + 1] : 0;
    summary->slice_shift++;
}

static size_t slice_of(const struct summary *summary, int64_t time)
{
    uint64_t since = time > summary->origin ? (uint64_t)time - (uint64_t)summary->origin : 0;
    since >>= summary->slice_shift;
    return since < SUMMARY_SLICES ? (size_t)since : SUMMARY_SLICES;
}

static void add_times(struct summary *summary, const struct event *events, size_t count)
{
    if (!count || !events->class->has_time)
        return;
    int64_t first = events[0].time, last = events[count - 1].time;
    if (!summary_has_time(summary))
        summary->origin = first;
    summary->first = first < summary->first ? first : summary->first;
    summary->last = last > summary->last ? last : summary->last;
    while (slice_of(summary, last) == SUMMARY_SLICES)
        double_slices(summary);

    if (slice_of(summary, first) == slice_of(summary, last))
        summary->slices[slice_of(summary, first)] += count;
    else
        for (size_t i = 0; i < count; i++)
            summary->slices[slice_of(summary, events[i].time)]++;
}

int summary_add_events(struct summary *summary, const struct event *events, size_t count,
                       struct error *error)
{
    const struct event *untimed = events, *end = events + count;
    for (const struct event *event = events; event < end; event++) {
        if (event->class->replayed) {
            summary->replayed++;
            add_times(summary, untimed, (size_t)(event - untimed));
            untimed = event + 1;
            continue;
        }
        struct summary_class *class = &summary->classes[event->class->index];
        if (__builtin_expect(!class->events++, 0)) {
            class->class = event->class;
            thread_fields_find(&class->thread, event->class);
            if (!array_push(&summary->seen, class))
                return error_no_memory(error);
        }
        if (class->thread.is_known &&
            !summary_threads_count(&summary->threads, &class->thread, event))
            return error_no_memory(error);
    }
    add_times(summary, untimed, (size_t)(end - untimed));
    return 0;
}

static int by_name(const void *left, const void *right)
{
    const struct event_class *a = (*(const struct summary_class *const *)left)->class;
    const struct event_class *b = (*(const struct summary_class *const *)right)->class;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int busiest_name_first(const void *left, const void *right)
{
    const struct summary_name *a = left, *b = right;
    return a->events == b->events ? strcmp(a->name, b->name) : 1 - 2 * (a->events > b->events);
}

static bool gather_names(struct summary *summary)
{
    if (!summary->seen.count)
        return true;
    if (!array_reserve(&summary->names, summary->seen.count))
        return false;
    qsort(summary->seen.items, summary->seen.count, sizeof(*summary->seen.items), by_name);
    struct summary_name *name = NULL;
    for (size_t i = 0; i < summary->seen.count; i++) {
        const struct summary_class *class = summary->seen.items[i];
        if (!name || strcmp(name->name, class->class->name) != 0) {
            name = &summary->names.items[summary->names.count++];
            *name = (struct summary_name){class->class->name, .classes = &summary->seen.items[i]};
        }
        name->class_count++;
        name->events += class->events;
        summary->events += class->events;
    }
    qsort(summary->names.items, summary->names.count, sizeof(*name), busiest_name_first);
    return true;
}

static int busiest_process_first(const void *left, const void *right)
{
    const struct summary_process *a = left, *b = right;
    if (a->events != b->events)
        return a->events > b->events ? -1 : 1;
    return (a->threads > b->threads) - (a->threads < b->threads);
}

static bool gather_processes(struct summary *summary)
{
    struct summary_process *process = NULL;
    summary_threads_sort(&summary->threads);
    for (size_t i = 0; i < summary->threads.list.count; i++) {
        const struct summary_thread *thread = &summary->threads.list.items[i];
        if (!process || !same_process(process->threads, thread)) {
            struct summary_process fresh = {thread->pid == NO_ID ? "" : thread->name, 0, thread};
            if (!array_push(&summary->processes, fresh))
                return false;
            process = &summary->processes.items[summary->processes.count - 1];
        }
        process->thread_count++;
        process->events += thread->events;
        if (thread->tid == thread->pid)
            process->name = thread->name;
    }
    if (process)
        qsort(summary->processes.items, summary->processes.count, sizeof(*process),
              busiest_process_first);
    return true;
}

static bool gather_hosts(struct summary *summary)
{
    for (size_t i = 0; i < cursor_schema_count(summary->cursor); i++) {
        const struct schema *schema = cursor_schema(summary->cursor, i);
        const char *name = schema_env_string(schema, "hostname"), *host;
        if (!name)
            name = schema_env_string(schema, "host");
        if (name && !summary_threads_add_host(&summary->threads, name, strlen(name), &host))
            return false;
    }
    return true;
}

int summary_finish(struct summary *summary, struct error *error)
{
    bool done = gather_names(summary) && gather_processes(summary) && gather_hosts(summary);
    return done ? 0 : error_no_memory(error);
}

uint64_t summary_span(const struct summary *summary)
{
    return summary_has_time(summary) ? (uint64_t)summary->last - (uint64_t)summary->first : 0;
}

void summary_timeline(const struct summary *summary, uint64_t *parts, size_t count)
{
    uint64_t used = ((uint64_t)summary->last - (uint64_t)summary->origin) >> summary->slice_shift;
    memset(parts, 0, count * sizeof(*parts));
    for (size_t i = 0; summary_has_time(summary) && i <= used; i++)
        parts[i * count / (used + 1)] += summary->slices[i];
}

const char *summary_name_field(const struct summary_name *name, size_t index)
{
    for (size_t i = 0; i < name->class_count; i++) {
        const char *field_name;
        for (size_t j = 0; (field_name = field_name_at(name->classes[i]->class, IN_PAYLOAD, j));
             j++) {
            struct field field;
            size_t first = 0;
            while (first < i &&
                   !field_find(&field, name->classes[first]->class, field_name, IN_PAYLOAD))
                first++;
            if (first == i && index-- == 0)
                return field_name;
        }
    }
    return NULL;
}
