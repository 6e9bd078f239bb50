/*
 * What a kernel's events, from LTTng or perf, tell of threads: which one a CPU runs, their names,
 * and their processes. For one host they are also written as ftrace events, from which Perfetto
 * draws its CPU tracks and the threads' states.
 */
#pragma once

#include "export/perfetto/perfetto_slices.h"
#include "export/perfetto/perfetto_task_state.h"

/* Start with a zeroed one, and set the two pointers. */
struct perfetto_scheduling {
    struct perfetto_tracks *tracks;
    struct perfetto_slices *slices;
    uint64_t losses; /* so far. After one, a CPU's thread is unknown until it next switches. */
    bool skipped_a_host;
};

/* An event, and the place and time at which it is shown. */
struct placed_event {
    const struct event *event;
    const struct id_space *space;
    int64_t cpu, tid; /* either may be NO_ID */
    uint64_t time;
};

struct scheduling_class;

/*
 * Returns NULL if the kernel's class says nothing of threads; else something in the packets' arena.
 * The first host that has sched_switch becomes the ids' home.
 */
const struct scheduling_class *perfetto_scheduling_learn(struct perfetto_scheduling *scheduling,
                                                         const struct event_class *class);

/* Call it after the event itself has been written. It may retire tracks. */
void perfetto_scheduling_offer(struct perfetto_scheduling *scheduling,
                               const struct scheduling_class *class,
                               const struct placed_event *placed);

/* Returns the thread on the event's CPU: 0 if it is idle, or NO_ID. */
int64_t perfetto_scheduling_running(struct perfetto_scheduling *scheduling,
                                    const struct placed_event *placed);

/* Returns the thread's track, having retired any earlier one in another process. NULL on failure.
 */
struct track *perfetto_scheduling_thread(struct perfetto_scheduling *scheduling,
                                         const struct placed_event *placed, int64_t tid,
                                         int64_t pid);
