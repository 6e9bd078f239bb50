/* Whole events as text, line for line as babeltrace2 prints them; and losses in words. */
#pragma once

#include "ctf/cursor.h"
#include "render/event_text.h"
#include "render/time_text.h"

/* Zero it, and fill in the first four members. */
struct event_lines {
    struct time_style time;
    bool cycles, no_delta, color;

    bool has_previous;
    uint64_t previous;                      /* the last time, in ns or cycles */
    ARRAY(struct event_template) templates; /* by class; empty until one is needed */
};

void event_lines_add(struct event_lines *lines, struct text *out, const struct event *event);
void event_lines_free(struct event_lines *lines);

/* Appends "17 events lost between 10:15:09.000000080 and 10:15:09.000000081". */
void loss_text(struct text *out, struct time_style *style, const struct notice *loss);
