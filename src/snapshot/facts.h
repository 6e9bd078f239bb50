/*
 * Replayed facts reach a ring when their process ends or a snapshot is taken. These put them where
 * a reader needs them: once each, before the first event. `reader` has had the trace's metadata.
 */
#pragma once

#include "snapshot/excerpt.h"

/* Replaces the list's parcels with ones that have only the last copy of each fact. */
int facts_drop_repeats(parcel_list *list, struct parcel_reader *reader, struct error *error);

/* Gives the outlet one of those parcels, no larger, with every fact at `time`. */
int facts_give(const struct parcel *facts, uint64_t time, struct parcel_reader *reader,
               struct outlet *outlet, struct error *error);
