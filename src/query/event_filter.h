/*
 * Chooses among a source's events by name (--event) and by content (--filter). All names are
 * looked up at the start, so a misspelt one is an error and not an empty result.
 */
#pragma once

#include "query/binding.h"

struct event_filter;

/*
 * `classes` are all of a source's, in the order of their indexes. It passes every event until it is
 * narrowed. Free it before the source is closed.
 */
int event_filter_create(struct event_filter **out, const struct class_list *classes,
                        struct error *error);
void event_filter_free(struct event_filter *filter);

/*
 * For a trace that grows: a name that is not found is then no error, and is described in `doubt`,
 * which must last while the filter is being narrowed.
 */
void event_filter_expect_more(struct event_filter *filter, struct error *doubt);

/* Passes only events that fit one of these comma-separated patterns, or one of another call's. */
int event_filter_select(struct event_filter *filter, const char *patterns, struct error *error);

/* Passes only events for which this holds, and every other call's. Call it after the last select.
 */
int event_filter_require(struct event_filter *filter, const char *expression, struct error *error);

bool event_filter_passes(const struct event_filter *filter, const struct event *event);
