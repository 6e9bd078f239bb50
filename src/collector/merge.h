/* Merges the records of many runs by time, and checks each one. */
#pragma once

#include "collector/clock_map.h"
#include "collector/runs.h"

struct merge_entry {
    uint64_t time; /* of the run's next record */
    struct run *run;
};

/* Start with `{.clocks = &map}`; its owner frees `heap.items`. */
struct merge {
    const struct clock_map *clocks;
    struct clock_line line;
    uint64_t watermark; /* later records stay where they are */
    uint64_t earliest;  /* an earlier time is not credible */
    ARRAY(struct merge_entry) heap;
    size_t finished_bytes; /* of the closed runs read to their end; the owner resets it */
};

/* Adds the source's runs, as last scanned. False if memory is short. */
bool merge_add(struct merge *merge, struct source *source);

/* Gives the next records, and 0 when all are given. They last until their runs are released. */
size_t merge_next(struct merge *merge, struct raw_event *records, size_t capacity);
