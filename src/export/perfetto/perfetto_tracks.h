/*
 * The rows of the timeline, and their descriptors. A track is described when it is first used, and
 * again when its name changes. Memory grows with the threads that are not known to have ended.
 */
#pragma once

#include "analysis/summary_threads.h"
#include "export/perfetto/perfetto_ids.h"

enum track_kind {
    TRACK_PROCESS,
    TRACK_THREAD,
    TRACK_STREAM, /* this and the next are for events whose thread is not known */
    TRACK_CPU,
    TRACK_INTERRUPTS, /* of a CPU */
};

struct slice_kind;

struct track {
    enum track_kind kind;
    const struct id_space *space;
    int64_t id;  /* of the process, thread, stream or CPU */
    int64_t pid; /* of the process that it is in, or NO_ID */
    char name[64];
    uint64_t uuid;           /* 0 until it has been described */
    uint64_t guessed_pid_at; /* where in the file a pid waits to be put right, or 0 */
    bool is_renamed;         /* since the scheduling last looked */

    /* For the slices. */
    ARRAY(const struct slice_kind *) open;
    uint64_t time;

    /* For the scheduling, of a CPU: its thread, and how many losses had been seen by then. */
    int64_t running;
    uint64_t losses;

    struct key_entry entry;
};

/* Start with a zeroed one, and set the packets in `ids`. */
struct perfetto_tracks {
    struct perfetto_ids ids;
    struct key_table table;
};

/*
 * Returns the track, which is made if it is new, or NULL when memory is short. `pid` tells apart
 * the streams and CPUs of different processes; for the other kinds it is NO_ID.
 */
struct track *perfetto_track(struct perfetto_tracks *tracks, enum track_kind kind,
                             const struct id_space *space, int64_t id, int64_t pid);

/* As that, but it makes none. */
struct track *perfetto_track_find(struct perfetto_tracks *tracks, enum track_kind kind,
                                  const struct id_space *space, int64_t id, int64_t pid);

/* Names a thread or process. It does nothing if the value is not a string. */
void perfetto_track_set_name(struct perfetto_tracks *tracks, struct track *track,
                             const struct value *name);

/* For a thread whose process was not known. */
void perfetto_track_set_process(struct perfetto_tracks *tracks, struct track *thread, int64_t pid);

/* Writes the track's descriptor, so no packet may be open. */
void perfetto_track_describe(struct perfetto_tracks *tracks, struct track *track);

/* Frees a thread whose id may come again as another's; and its process, if it was the leader. */
void perfetto_track_retire(struct perfetto_tracks *tracks, struct track *thread);

int perfetto_tracks_finish(struct perfetto_tracks *tracks, struct error *error);
void perfetto_tracks_free(struct perfetto_tracks *tracks);
