/*
 * Keeps one trigger's snapshots within a size, by removing its oldest. Each is given a hidden file
 * that names the trigger, the folder and its files, and only what such a file names is ever
 * removed. So a snapshot that was copied or renamed stays, and so does a file that was added to
 * one. It is for one thread at a time.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

struct kept_snapshot {
    char *path;
    uint64_t time, size;
};

/* Set the first two, and zero the rest. */
struct snapshot_space {
    uint64_t limit, id;
    ARRAY(struct kept_snapshot) kept; /* oldest first */
    ARRAY(char *) searched; /* folders, for the snapshots of the trigger's earlier lives */
    uint64_t size, last_sweep;
};

/* Takes on a snapshot that has just been written, which always stays. It adds to `*removed`. */
int snapshot_space_add(struct snapshot_space *space, const char *path, uint64_t *removed,
                       struct error *error);
void snapshot_space_free(struct snapshot_space *space);
