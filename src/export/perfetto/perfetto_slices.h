/*
 * Which events begin and end slices, and which slices are open on a track.
 *
 * Perfetto lets an end close whichever slice is innermost, and drops an end that finds none. So
 * ends are paired by name here, and only what nests is written: an end with no begin becomes an
 * instant, and a slice that is still open when the one around it ends is cut short, and says so.
 */
#pragma once

#include "export/perfetto/perfetto_tracks.h"

/* There is one for all the classes that can pair with each other. */
struct slice_kind {
    bool is_call;      /* a system call */
    bool is_interrupt; /* if a kernel emits it, it belongs to a CPU and not to a thread */
    bool has_begin, has_end;
    struct key_entry entry;
};

/* What the events of one class do. */
struct slice_role {
    enum perfetto_event_type type;
    const struct slice_kind *kind; /* NULL for an instant */
    const char *name;              /* of the slice */
    bool in_kernel;
};

/* Start with `{.packets = packets}`. */
struct perfetto_slices {
    struct perfetto_packets *packets;
    struct key_table kinds;
    uint64_t cut_short, lone_ends;
};

/* The role may be used once every class has been through this. */
void perfetto_slices_learn(struct perfetto_slices *slices, struct slice_role *role,
                           const struct event_class *class, bool in_kernel);

/* Returns as what the event is to be written, having ended the slices that stand in its way. */
enum perfetto_event_type perfetto_slices_admit(struct perfetto_slices *slices, struct track *track,
                                               const struct slice_role *role, uint64_t time);

/* Ends the slices of a thread that has ended. */
void perfetto_slices_end_all(struct perfetto_slices *slices, struct track *track, uint64_t time);

void perfetto_slices_free(struct perfetto_slices *slices);
