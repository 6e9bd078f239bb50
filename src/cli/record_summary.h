/* What `eosin record` says at its end. */
#pragma once

#include "cli/record_flight.h"
#include "output/framer.h"

struct named_loss {
    const char *name; /* borrowed */
    uint64_t count;
};

/* Plain figures, from a collector of its own or from the daemon. Free `losses.items`. */
struct record_result {
    const struct record_options *options;
    uint64_t duration;                  /* ns */
    const struct record_flight *flight; /* or NULL; with it, `written` is what reached memory */
    struct framer_counts written;

    uint64_t processes, untraced;
    uint64_t dropped, gaps; /* by programs; and losses of unknown size */
    uint64_t late, moved, filtered_out, undescribed;
    ARRAY(struct named_loss) losses; /* each name once */
    bool has_filtered, met_too_large, met_no_space;

    size_t defined, selected, wanted; /* kinds of event; see struct kind_choice */
};

struct json;

/* Adds to the losses under that name. Without memory they count only in the total. */
void record_result_add_loss(struct record_result *result, const char *name, uint64_t count);

/* Counts the kinds that the channel has met, and their losses. */
void record_result_add_kinds(struct record_result *result, const struct channel *channel);

/* On standard error, since standard output is the recorded program's. */
void record_summary_say(const struct record_result *result);

/* Adds members to an open object. */
void record_summary_json(const struct record_result *result, struct json *json);
