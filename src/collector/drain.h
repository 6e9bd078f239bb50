/* One pass of a collector: from the programs' chunks to the channels, and the chunks back. */
#pragma once

#include "collector/collector.h"

enum drain_extent {
    DRAIN_BEHIND,     /* up to a watermark that leaves preempted writers time */
    DRAIN_TO_PRESENT, /* and flushes every channel */
    DRAIN_ALL,        /* the same, once the gates are shut */
};

/* Returns the nanoseconds until the next pass is due. */
int64_t drain_pass(struct collector *collector, enum drain_extent extent);
