#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/layout.h"

/* Opens a perf counter of the calling thread. A collector tries each before it asks for it. */
static inline int counter_open(const struct counter *counter)
{
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = counter->type,
        .config = counter->config,
        .exclude_kernel = counter->user_only != 0,
        .exclude_hv = counter->user_only != 0,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
