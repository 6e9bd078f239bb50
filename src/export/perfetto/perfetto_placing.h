/* Chooses an event's track: its thread's if that can be told, and else its CPU's or stream's. */
#pragma once

#include "export/perfetto/perfetto_scheduling.h"

/* For the events of one class. */
struct perfetto_placing {
    struct thread_fields thread;
    struct field cpu;
    /* From the env, for what the events do not say. */
    struct value host, process_name;
    int64_t pid;
    bool in_kernel;
    bool streams_are_cpus;
};

bool perfetto_is_kernel(const struct event_class *class);

void perfetto_placing_prepare(struct perfetto_placing *placing, const struct event_class *class);

/*
 * Fills in `placed`, which has its event and time. Returns the track, which has been described, or
 * NULL when memory is short.
 */
struct track *perfetto_place(const struct perfetto_placing *placing, const struct slice_role *role,
                             struct perfetto_scheduling *scheduling, struct placed_event *placed);
