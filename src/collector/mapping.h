/*
 * A mapping of a file that its owner may truncate. Where that would raise SIGBUS, the whole mapping
 * turns to zeros instead and is marked. It takes that signal over, and is for one thread.
 */
#pragma once

#include <signal.h>
#include <stddef.h>

#include "base/error.h"

struct mapping {
    void *address;
    size_t size;
    volatile sig_atomic_t vanished;
    struct mapping *next;
};

/* The struct must stay where it is until it is closed. A read-only file is never changed. */
int mapping_open(struct mapping *mapping, int fd, size_t size, struct error *error);
void mapping_close(struct mapping *mapping);
