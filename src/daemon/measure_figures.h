/*
 * A flow's running figures: of a recent window, and since the start. Its memory is bounded. It is
 * for one thread at a time.
 */
#pragma once

#include "analysis/flow/flow_groups.h"
#include "base/json.h"

enum {
    WINDOW_SLICES = 10 /* the window moves on by one of these at a time */
};

struct running_figures {
    const struct flow_definition *definition;
    int64_t slice_ns;
    int64_t slice; /* the present one's number; it goes by the events' time */
    struct flow_figures recent[WINDOW_SLICES], older;
};

/* These are false when memory is short. The first borrows the definition. Free it in any case. */
bool running_figures_start(struct running_figures *figures,
                           const struct flow_definition *definition, int64_t window);
bool running_figures_advance(struct running_figures *figures, int64_t time);
bool running_figures_add(struct running_figures *figures, const struct chain *complete);

/* Adds "total" and "hops" to an open object. */
void running_figures_add_members(struct json *json, const struct running_figures *figures);
void running_figures_free(struct running_figures *figures);
