/*
 * The analysis of some periods: a matcher, and the tables, groups, slowest instances and log of
 * what it completes. Offer it a source's items in order, and ask for the results at any time.
 * It is for one thread at a time, and borrows the set of periods and the options' strings.
 */
#pragma once

#include "analysis/period/period_check.h"
#include "analysis/period/period_log.h"
#include "analysis/period/period_matcher.h"
#include "analysis/timeline.h"

enum log_order {
    LOG_BY_BEGIN,
    LOG_BY_END,
    LOG_BY_HIERARCHY, /* each root as it ends, followed by its descendants */
};

struct period_options {
    uint64_t max_open;
    int64_t shortest, longest; /* an instance outside these is left out, with its descendants */
    /* Each is a list with commas, or NULL. An unknown name in it is a warning. */
    const char *select, *aggregate_by, *group_by;

    uint64_t top;      /* how many of the slowest instances to keep */
    bool lists_values; /* for exact bins */
    bool timelines;

    period_line_taker *take_line; /* NULL for no log */
    void *line_context;
    enum log_order order;
};

struct period_result {
    bool is_selected, is_aggregating;
    struct period_counts counts;
    uint64_t filtered, uncertain; /* among the complete */
    struct timeline timeline;
};

struct period_results {
    const struct period_set *set;
    struct period_options options;
    struct period_result *periods; /* these two have one for each period */
    struct period_row *rows;
    struct period_groups groups;
    struct period_top top;
    struct period_warnings warnings;

    uint64_t event_count;
    int64_t first_time, last_time;
    uint64_t losses;      /* spans in which some stream lost events */
    uint64_t shed;        /* instances that are missing from their trees, for want of room */
    uint64_t rough_lines; /* of the aggregated log, for the same reason */
    bool has_all_values;
};

struct periods;

int periods_create(struct periods **out, const struct period_set *set,
                   const struct period_options *options, struct error *error);
void periods_free(struct periods *periods);

/* Adds a warning for each event or field that none of these classes has. */
int periods_check_names(struct periods *periods, const struct class_list *classes,
                        struct error *error);

int periods_offer(struct periods *periods, const struct item *item, struct error *error);

/* Call it after the last item: it writes the lines that waited for instances that never ended. */
int periods_end_log(struct periods *periods, struct error *error);

/* They are valid until the analysis is next used. */
const struct period_results *periods_results(struct periods *periods);

/* Tells whether the log has a line for each selected period inside each aggregating instance. */
static inline bool periods_log_aggregates(const struct period_options *options)
{
    return options->take_line && options->order != LOG_BY_HIERARCHY && options->select &&
           options->aggregate_by;
}

/* Tells whether the tables show the period `descendant`, counting from 0, inside `ancestor`. */
static inline bool periods_show_pair(const struct period_results *results,
                                     const struct period_row *rows, size_t ancestor,
                                     size_t descendant)
{
    return rows[ancestor].pairs && results->periods[ancestor].is_aggregating &&
           results->periods[ancestor + 1 + descendant].is_selected;
}
