/* The parts of a slow flow's hops, and the words for each. */
#pragma once

#include "analysis/flow/flow.h"
#include "base/text.h"

/* Its owner frees `items`. */
struct why_parts {
    struct why_part *items;
    size_t count, capacity;
};

extern const char *const why_state_names[WHY_STATES];

/* Lists those that took any time, the longest first. False when memory is short. */
bool why_parts_list(struct why_parts *parts, const struct slow_flow *slow);

/* Returns the turn's flow's place among the slowest, from 1, or 0 if it is not among them. */
size_t turn_rank(const struct flow_results *results, const struct turn *turn);

void why_add_hop(struct text *out, const struct flow_results *results, size_t stage,
                 const char *arrow);

struct why_style {
    const char *arrow;
    bool gmt; /* for readers elsewhere; a terminal gets local time, as --begin takes it */
};

/* Names the flow ahead or the culprit; or says what the trace lacks. It may add nothing. */
void why_add_detail(struct text *out, const struct flow_results *results,
                    const struct slow_flow *slow, const struct why_part *part,
                    struct why_style style);
