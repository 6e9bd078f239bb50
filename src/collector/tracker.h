/* Which processes a channel records. A zeroed tracker takes all. */
#pragma once

#include "collector/raw_event.h"

enum tracked_attribute {
    TRACKED_PID,
    TRACKED_UID,
    TRACKED_GID,
    TRACKED_COUNT
};

enum {
    TRACKED_MAX = 4096 /* values of one attribute */
};

struct tracked {
    bool is_limited; /* to the values */
    ARRAY(uint32_t) values;
};

struct tracker {
    struct tracked of[TRACKED_COUNT];
};

/* Returns the value's place, or the count if it is not there. */
size_t tracked_find(const struct tracked *tracked, uint32_t value);

/* `tracker` may be NULL in these two. */
bool tracker_is_limited(const struct tracker *tracker);
bool tracker_takes(const struct tracker *tracker, uint32_t pid, uint32_t uid, uint32_t gid);

void tracker_free(struct tracker *tracker);
