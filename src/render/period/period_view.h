/* What a report of periods shows, and the pieces that its text and its JSON share. */
#pragma once

#include "analysis/period/period_bins.h"
#include "render/flow/flow_notes.h"
#include "render/time_text.h"

struct period_view {
    bool overview; /* the main table, with a histogram for each root, and waterfalls */
    bool stats, freq, series, charts;
    uint64_t top;
    struct binning binning;
    bool gmt;
    struct coverage coverage;
};

/* What a reader must know before trusting the figures, each in a sentence or two. */
void period_notes(const struct period_results *results, const struct period_view *view,
                  note_taker *take, void *context);

/* Adds `pkt.venue = "BATS", upd.sym = "AAPL"`. */
void period_group_label(struct text *out, const struct period_groups *groups,
                        const struct period_group *group);

/* Adds the captures in the same manner. */
void period_record_captures(struct text *out, const struct period_record *record);
