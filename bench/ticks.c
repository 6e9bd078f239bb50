/*
 * Emits events at uneven intervals, each with CLOCK_MONOTONIC as its `seq`, with Eosin or
 * (-DWITH_LTTNG) with LTTng-UST. They are sparse, so that none is pushed to a viewer by the next.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#define TICK(ns, number) lttng_ust_tracepoint(bench, event, ns, number)
#else
#include <eosin.h>
#define TICK(ns, number) eosin_trace(bench, event, (seq, ns), (value, number))
#endif

int main(int argc, char **argv)
{
    uint32_t count = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
    for (uint32_t i = 0; i < count; i++) {
        struct timespec now;
        usleep(i % 50 == 0 ? 200000 : 1000 + i * 7919 % 20000);
        clock_gettime(CLOCK_MONOTONIC, &now);
        TICK((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, i);
    }
    return 0;
}
