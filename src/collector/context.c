#include "collector/context.h"

#include <ctype.h>
#include <stdio.h>

#include "buffer/record.h"
#include "collector/perf_counter.h"
#include "query/suggestion.h"

enum {
    I32 = EOSIN_TYPE_SIGNED | 4,
    U32 = EOSIN_TYPE_UNSIGNED | 4,
    U64 = EOSIN_TYPE_UNSIGNED | 8,
    STRING = EOSIN_TYPE_STRING | EOSIN_TYPE_SEQUENCE,
};

/* The namespaces are in the order of NAMESPACE_NAMES. */
static const struct context contexts[] = {
    {"vtid", I32, FROM_TID},
    {"vpid", I32, FROM_PID},
    {"procname", STRING, FROM_THREAD_NAME},
    {"hostname", STRING, FROM_HOSTNAME},
    {"pthread_id", U64, FROM_PTHREAD_ID},
    {"cpu_id", I32, FROM_EXTRA, EXTRA_CPU},
    {"ip", U64 | EOSIN_TYPE_HEX, FROM_EXTRA, EXTRA_IP},
    {"vuid", U32, FROM_EXTRA, EXTRA_IDS, 0},
    {"veuid", U32, FROM_EXTRA, EXTRA_IDS, 1},
    {"vsuid", U32, FROM_EXTRA, EXTRA_IDS, 2},
    {"vgid", U32, FROM_EXTRA, EXTRA_IDS, 3},
    {"vegid", U32, FROM_EXTRA, EXTRA_IDS, 4},
    {"vsgid", U32, FROM_EXTRA, EXTRA_IDS, 5},
    {"pid_ns", U64, FROM_NAMESPACE, 0, 0},
    {"cgroup_ns", U64, FROM_NAMESPACE, 0, 1},
    {"ipc_ns", U64, FROM_NAMESPACE, 0, 2},
    {"mnt_ns", U64, FROM_NAMESPACE, 0, 3},
    {"net_ns", U64, FROM_NAMESPACE, 0, 4},
    {"time_ns", U64, FROM_NAMESPACE, 0, 5},
    {"user_ns", U64, FROM_NAMESPACE, 0, 6},
    {"uts_ns", U64, FROM_NAMESPACE, 0, 7},
};

static int find_counter(struct context *context, const char *name, struct selection *counters,
                        struct error *error)
{
    struct counter counter;
    if (perf_counter_find(&counter, name, error) < 0)
        return -1;
    uint32_t index = 0;
    while (index < counters->counter_count &&
           memcmp(&counters->counters[index], &counter, sizeof(counter)) != 0)
        index++;
    if (index == COUNTERS_MAX)
        return error_usage(error, "%s is one too many: at most %d perf counters can be recorded",
                           name, COUNTERS_MAX);
    counters->counters[index] = counter;
    counters->counter_count += index == counters->counter_count;

    *context = (struct context){"", U64, FROM_EXTRA, EXTRA_COUNTERS, (uint8_t)index};
    for (size_t i = 0; name[i] && i < sizeof(context->name) - 1; i++)
        context->name[i] = isalnum((unsigned char)name[i]) ? name[i] : '_';
    return 0;
}

int context_find(struct context *context, const char *name, struct selection *counters,
                 struct error *error)
{
    if (strncmp(name, "perf:", 5) == 0)
        return find_counter(context, name, counters, error);

    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        if (strcmp(contexts[i].name, name) == 0) {
            *context = contexts[i];
            return 0;
        }
        suggestion_offer(&known, contexts[i].name);
    }
    error_fill(error, ERROR_USAGE, 0, "a program's events cannot have the context \"%s\"", name);
    error_add_suggestion(error, &known, "The contexts are");
    return -1;
}

const char *context_name_at(size_t index)
{
    return index < COUNT_OF(contexts) ? contexts[index].name
                                      : perf_counter_name_at(index - COUNT_OF(contexts));
}

static struct value string(const char *text)
{
    return (struct value){VALUE_STRING, .string = {text, strlen(text)}};
}

struct value context_value(const struct context *context, const struct raw_event *record)
{
    const struct thread *thread = record->thread;
    unsigned type = context->type;
    switch (context->origin) {
    case FROM_TID:
        return integer_value(thread->tid, type);
    case FROM_PID:
        return integer_value(thread->process->pid, type);
    case FROM_THREAD_NAME:
        return string(thread->name);
    case FROM_PTHREAD_ID:
        return integer_value(thread->pthread_id, type);
    case FROM_HOSTNAME:
        return string(thread->process->hostname);
    case FROM_NAMESPACE:
        return integer_value(thread->process->namespaces[context->index], type);
    case FROM_EXTRA:
        break;
    }
    if (!(record->extras & context->extra))
        return integer_value(0, type);
    /* Extras lie in the order of their bits, so this one and the higher ones end at the fields. */
    const char *extra = record->fields - extras_size(record->extras & -context->extra);
    return integer_value(load_integer(extra + context->index * (type & EOSIN_TYPE_SIZE), type),
                         type);
}
