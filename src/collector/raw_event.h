/* An event on its way from a program's buffer to the channels. */
#pragma once

#include "collector/kind.h"

/* Who wrote a record. These are the collector's own copies, and their strings end in a NUL. */
struct thread {
    const struct identity *process;
    uint64_t pthread_id;
    uint32_t tid;
    uint32_t digest; /* of the names and the pid, to tell threads with one tid apart */
    char name[NAME_SIZE];
    uint32_t uid, gid; /* of the process's file */
};

struct raw_event {
    uint64_t time; /* CLOCK_MONOTONIC */
    const struct kind *kind;
    const struct thread *thread;
    const char *fields; /* in shared memory, where lengths may change between two readings */
    uint32_t size;      /* of the fields */
    uint8_t extras;     /* those that lie before the fields */
    bool replayed;      /* a fact that was stated before the recording */
};
