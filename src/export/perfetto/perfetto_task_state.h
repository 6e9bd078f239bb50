/*
 * The state in which sched_switch leaves a thread. Its bits differ between kernels and tracers.
 * Perfetto reads them as those of Linux 4.4 unless it is told otherwise, so all are turned to that.
 */
#pragma once

#include "ctf/schema.h"

struct task_state_bits {
    uint64_t preempted, dead, parked, idle;
};

/* Goes by the versions in the env. */
struct task_state_bits task_state_bits_of(const struct schema *schema);

uint64_t task_state_for_perfetto(const struct task_state_bits *bits, uint64_t state);
