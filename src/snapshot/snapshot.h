/* Writes excerpts as one snapshot, on a worker's thread: all of it, or nothing. */
#pragma once

#include "snapshot/excerpt.h"
#include "snapshot/flight.h"

struct snapshot {
    struct arena arena; /* for what the request points to, and the result's path */
    struct snapshot_request request;
    ARRAY(struct excerpt) excerpts;
    bool lacks_memory;

    struct snapshot_result result;
    struct error error;
};

/* Fills the result, and frees the excerpts. */
void snapshot_write(struct snapshot *snapshot);
