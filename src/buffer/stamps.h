/* The two clocks that a program may stamp its events with. */
#pragma once

#include <time.h>

#include <eosin/write.h>

#include "buffer/layout.h"

#define CLOCK_SOURCE_PATH "/sys/devices/system/clocksource/clocksource0/current_clocksource"

/* Only our own processor's name counts: under an emulator the kernel's counter is another. */
#ifdef __aarch64__
#define CYCLES_SOURCE "arch_sys_counter"
#else
#define CYCLES_SOURCE "tsc"
#endif

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t stamp_now(enum clock_kind clock)
{
    return clock == STAMPS_CYCLES ? eosin_cycles_() : clock_ns(CLOCK_MONOTONIC);
}
