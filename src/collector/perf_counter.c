#include "collector/perf_counter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/nearest.h"
#include "buffer/counter.h"

#define PREFIX "perf:thread:"
#define HARDWARE(name, what)                         \
    {                                                \
        PREFIX name,                                 \
        {                                            \
            PERF_COUNT_HW_##what, PERF_TYPE_HARDWARE \
        }                                            \
    }
#define SOFTWARE(name, what)                         \
    {                                                \
        PREFIX name,                                 \
        {                                            \
            PERF_COUNT_SW_##what, PERF_TYPE_SOFTWARE \
        }                                            \
    }
#define CACHE(name, cache, operation, result)                                       \
    {                                                                               \
        PREFIX name,                                                                \
        {                                                                           \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16,                          \
                PERF_TYPE_HW_CACHE                                                  \
        }                                                                           \
    }
#define LOADS(name, cache) \
    CACHE(name "-loads", cache, READ, ACCESS), CACHE(name "-load-misses", cache, READ, MISS)
#define ACCESSES(name, cache)                                        \
    LOADS(name, cache), CACHE(name "-stores", cache, WRITE, ACCESS), \
        CACHE(name "-store-misses", cache, WRITE, MISS),             \
        CACHE(name "-prefetches", cache, PREFETCH, ACCESS),          \
        CACHE(name "-prefetch-misses", cache, PREFETCH, MISS)

static const struct {
    const char *name;
    struct counter counter;
} counters[] = {
    HARDWARE("cpu-cycles", CPU_CYCLES),
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("idle-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    ACCESSES("L1-dcache", L1D),
    ACCESSES("L1-icache", L1I),
    ACCESSES("LLC", LL),
    ACCESSES("dTLB", DTLB),
    LOADS("iTLB", ITLB),
    LOADS("branch", BPU),
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("page-fault", PAGE_FAULTS),
    SOFTWARE("faults", PAGE_FAULTS),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cs", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
};

const char *perf_counter_name_at(size_t index)
{
    return index < COUNT_OF(counters) ? counters[index].name : NULL;
}

static int look_up(struct counter *counter, const char *name, struct error *error)
{
    int label = 0;
    *counter = (struct counter){.type = PERF_TYPE_RAW};
    if (sscanf(name, PREFIX "raw:r%16" SCNx64 ":%n", &counter->config, &label) == 1 && label &&
        name[label])
        return 0;

    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        *counter = counters[i].counter;
        if (strcmp(counters[i].name, name) == 0)
            return 0;
        nearest_offer(&nearest, counters[i].name);
    }
    return error_usage(error,
                       "a program's events cannot have the context \"%s\"\ndid you mean \"%s\"?",
                       name, nearest.best);
}

int perf_counter_find(struct counter *counter, const char *name, struct error *error)
{
    if (look_up(counter, name, error) < 0)
        return -1;

    /* Counted in user space alone, these two would stay at 0. */
    bool in_kernel =
        counter->type == PERF_TYPE_SOFTWARE && (counter->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                counter->config == PERF_COUNT_SW_CPU_MIGRATIONS);
    counter->user_only = !in_kernel;
    int fd = counter_open(counter);
    if (fd >= 0) {
        close(fd);
        return 0;
    }
    bool forbidden = errno == EACCES || errno == EPERM;
    (void)error_from_errno(error, "this machine cannot supply the context %s", name);
    error->kind = ERROR_USAGE;
    return error_append(error, "\n%s",
                        forbidden ? "it needs CAP_PERFMON, or a lower kernel.perf_event_paranoid."
                                  : "virtual machines often have no hardware counters; "
                                    "perf:thread:task-clock needs none.");
}
