/* How much of a flow's results a report shows, since one run may give several reports. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct flow_view {
    uint64_t top; /* at most so many of the slowest flows */
    bool why;
    bool charts; /* in JSON: the data of percentile curves and of latency over time */
};
