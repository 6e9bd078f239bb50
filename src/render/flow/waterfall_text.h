/* One flow event by event: each line has the hop that led to its event, a bar, and the fields. */
#pragma once

#include "analysis/thread.h"
#include "render/page.h"

struct waterfall {
    const struct page *page;
    struct thread_reader *threads;
    size_t label_columns; /* of the longest label */
    int64_t begin, duration;
};

struct waterfall_step {
    const char *label;
    bool has_hop;
    int64_t from, time;
    const struct event *event; /* if NULL, the remark stands in its place */
    bool names_event;
    const char *remark;
};

void waterfall_add(const struct waterfall *waterfall, const struct waterfall_step *step);
