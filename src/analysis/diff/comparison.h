/*
 * One flow in two runs, hop by hop. Offer each run's items to its `flow`, then finish.
 *
 * It is for one thread at a time. It keeps copies of events: free it before their sources are
 * closed.
 */
#pragma once

#include "analysis/diff/change.h"
#include "analysis/flow/flow.h"

enum {
    RUN_OLD,
    RUN_NEW,
    RUNS
};

extern const char *const run_names[RUNS];

struct compared_run {
    struct flow *flow;
    struct blocks blocks;
    int64_t *times;                     /* room for one flow's */
    const struct flow_results *results; /* once finished */
};

/* A hop, or the total. */
struct compared_series {
    struct distribution runs[RUNS];
    struct change changes[REPORTED_FIGURES];
};

struct comparison {
    const struct flow_definition *definition;
    struct compared_run runs[RUNS];
    size_t hop_count;
    struct compared_series *series; /* the hops, then the total; filled once finished */
};

struct comparisons {
    struct comparison **items;
    size_t count, capacity;
};

/* A zeroed list is empty. */
int comparisons_add(struct comparisons *list, const char *definition, struct flow_limits limits,
                    struct error *error);
void comparisons_free(struct comparisons *list);

/* Works out all the changes, which share FALSE_ALARM_CHANCE. Call it once. */
int comparisons_finish(struct comparisons *list, struct error *error);

/* Higher if any figure is; else lower if any is; else no change, if any could be compared. */
enum verdict series_verdict(const struct compared_series *series);

/* Tells whether either run has no complete flow. */
bool comparison_is_empty(const struct comparison *comparison);
