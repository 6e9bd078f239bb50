#include "export/perfetto/perfetto_task_state.h"

#include <stdlib.h>

/* As in Linux 4.4. */
enum {
    STATE_UNINTERRUPTIBLE = 2,
    STATE_DEAD = 16,
    STATES_OF_EVERY_KERNEL = 63,
    STATE_PARKED = 512,
    STATE_NO_LOAD = 1024,
    STATE_PREEMPTED = 2048,
};

#define VERSION(major, minor) ((uint64_t)(major)*1000 + (uint64_t)(minor))

/* What is not known is taken to be recent. */
static uint64_t kernel_version(const struct schema *schema)
{
    const char *release = schema_env_string(schema, "kernel_release");
    if (!release)
        release = schema_env_string(schema, "release"); /* perf's */
    if (!release)
        return UINT64_MAX;
    char *rest;
    unsigned long major = strtoul(release, &rest, 10);
    return *rest == '.' ? VERSION(major, strtoul(rest + 1, NULL, 10)) : UINT64_MAX;
}

static uint64_t lttng_version(const struct schema *schema)
{
    const struct value *major = schema_env(schema, "tracer_major");
    const struct value *minor = schema_env(schema, "tracer_minor");
    if (!major || !minor || major->kind == VALUE_STRING || minor->kind == VALUE_STRING)
        return UINT64_MAX;
    return VERSION(major->unsigned_integer, minor->unsigned_integer);
}

struct task_state_bits task_state_bits_of(const struct schema *schema)
{
    uint64_t kernel = kernel_version(schema);
    if (kernel < VERSION(3, 9))
        return (struct task_state_bits){.preempted = 512, .dead = 64};
    if (kernel < VERSION(4, 2))
        return (struct task_state_bits){.preempted = 1024, .dead = 64, .parked = 512};
    if (kernel < VERSION(4, 8))
        return (struct task_state_bits){.preempted = 2048, .dead = 64, .parked = 512};
    if (kernel < VERSION(4, 14))
        return (struct task_state_bits){.preempted = 4096, .dead = 64, .parked = 512};
    /* Linux 4.14 began to report a summary of the state. LTTng went on with the state itself. */
    if (lttng_version(schema) < VERSION(2, 11))
        return (struct task_state_bits){.preempted = 4096, .dead = 128, .parked = 64};
    return (struct task_state_bits){.preempted = 256, .parked = 64, .idle = 128};
}

uint64_t task_state_for_perfetto(const struct task_state_bits *bits, uint64_t state)
{
    if (state & bits->preempted)
        return STATE_PREEMPTED;
    if (state & bits->dead)
        return STATE_DEAD;
    if (state & bits->parked)
        return STATE_PARKED;
    if (state & bits->idle)
        return STATE_UNINTERRUPTIBLE | STATE_NO_LOAD;
    return state & (STATES_OF_EVERY_KERNEL | STATE_NO_LOAD);
}
