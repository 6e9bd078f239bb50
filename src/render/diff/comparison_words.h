/* The words that a comparison's text and its JSON share. */
#pragma once

#include "analysis/diff/threshold.h"
#include "base/text.h"
#include "base/units.h"
#include "render/flow/flow_notes.h"

const char *verdict_word(enum verdict verdict, enum figure figure);

/* A difference with its sign: as a percentage of the old figure if asked, and if that is above 0.
 */
struct formatted difference_format(const struct change *change, enum figure figure,
                                   double difference, bool relative);

/* "+3.1% to +8.0%", "+3.1% or more", or nothing if there are too few flows. */
void interval_describe(struct text *out, const struct change *change, enum figure figure,
                       bool relative);

/* "a -> b", or "total". */
void series_describe(struct text *out, const struct comparison *comparison, size_t series,
                     const char *arrow);

/* A sentence each: what the figure did, and what that means for the threshold. */
void threshold_describe(struct text *out, const struct threshold *threshold, const char *arrow);
const char *threshold_conclusion(const struct threshold *threshold);

/* Each run's notes, and word of a run that has no complete flow. */
void comparison_notes(const struct comparison *comparison, note_taker *take, void *context);
