/* The tables of a kernel report. A layout describes the columns, so one view serves them all. */
#pragma once

#include "analysis/figures.h"
#include "analysis/key_table.h"
#include "analysis/report/report_sample.h"
#include "base/arena.h"

enum {
    TABLE_RECENT_ROWS = 31,
    ROW_VALUES = 8,
    ROW_TID = 0, /* in a task's row */
    ROW_PID = 1,
    ROW_AFTER_IDS = 2,
};

enum column_type {
    COLUMN_ID, /* may be REPORT_UNKNOWN */
    COLUMN_COUNT,
    COLUMN_BYTES,
    COLUMN_TIME,
    COLUMN_SHARE,      /* a time, to be shown as a percentage of the span */
    COLUMN_LABEL,      /* the row's label */
    COLUMN_PRIORITIES, /* the row's tallies */
    COLUMN_ERRORS,     /* the same, of negative results */
};

struct report_column {
    const char *key; /* NULL ends a list */
    enum column_type type;
    size_t value; /* an index of the row's values */
};

struct row_tally {
    int64_t value;
    uint64_t count;
};

struct report_row {
    const char *name, *label;
    int64_t values[ROW_VALUES];
    struct figures figures;
    ARRAY(struct row_tally) tallies;
    bool is_uncertain; /* some of its switches are missing from the trace */
    int64_t born;      /* these two are of a task's row */
    char task_name[TASK_NAME_SIZE];
    struct key_entry entry;
};

struct table_layout {
    const char *key; /* NULL ends a list */
    const char *title;
    const char *durations; /* what the figures are of, or NULL if there are none */
    bool has_histograms;   /* by default */
    bool is_never_cut;     /* by the default limit */
    double (*weigh)(const struct report_row *row); /* the heaviest comes first */
    struct report_column columns[ROW_VALUES + 2];
};

struct ranked_row {
    double weight;
    size_t age;
    struct report_row *row;
};

/* Start with the first two. */
struct report_table {
    const struct table_layout *layout;
    uint64_t max_rows;
    ARRAY(struct ranked_row) rows;
    struct report_row *others; /* where all goes for which there was no row left */

    struct report_row *recent[TABLE_RECENT_ROWS]; /* these spare most lookups their key */
    struct key_table index;
    struct key key;
    struct arena arena;
};

/*
 * These find or make a row, and return NULL when memory is short. The first tells rows apart by the
 * name and both numbers. The second does by the task and `label`, which is NULL or lasts; its rows
 * follow a task's changes of name.
 */
struct report_row *table_named_row(struct report_table *table, const char *name, int64_t first,
                                   int64_t second);
struct report_row *table_task_row(struct report_table *table, const struct task_identity *task,
                                  const char *label);

/* Marks the task's row, if it has one. */
void table_doubt_task(struct report_table *table, const struct task_identity *task);

/* Puts at least the `wanted` heaviest rows first, in order. */
void table_settle(struct report_table *table, uint64_t wanted);
void table_free(struct report_table *table);

/* Sums stop at the end of their range, since a damaged trace may hold any number. */
static inline void row_add(struct report_row *row, size_t value, int64_t amount)
{
    if (amount > 0 && __builtin_add_overflow(row->values[value], amount, &row->values[value]))
        row->values[value] = INT64_MAX;
}

/* These take a NULL row, and are false then or when memory is short. */
bool row_add_duration(struct report_row *row, const struct report_sample *sample);
bool row_tally(struct report_row *row, int64_t value);

double row_total_time(const struct report_row *row);
double row_longest_time(const struct report_row *row);
double row_lowest_id(const struct report_row *row);
