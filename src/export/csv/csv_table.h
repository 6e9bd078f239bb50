/* The columns for all the classes of event that have one name, and where each class has them. */
#pragma once

#include "export/csv/csv_cell.h"

struct csv_column {
    const char *path; /* a.b, for a member of a structure */
    size_t index;
    bool is_context, is_label;
};

/* With neither a node nor a fact, the class lacks the column. */
struct csv_source {
    const struct node *node;
    bool is_fact;
    uint8_t fact;
};

struct csv_row_plan {
    struct csv_table *table;
    ARRAY(struct csv_source) sources; /* by column; those past its capacity are lacking */
};

/* A zeroed one is empty. */
struct csv_table {
    struct csv_file file;
    struct arena arena;
    ARRAY(struct csv_column *) columns;
    void *by_path; /* a tree of tsearch() */
};

/* For the right order of columns, add the payloads of all classes, and then their contexts. */
bool csv_table_add_payload(struct csv_row_plan *plan, const struct event_class *class);
bool csv_table_add_contexts(struct csv_row_plan *plan, const struct event_class *class);

void csv_table_write_headings(struct csv_table *table, struct csv_pen *pen);

/* `origin` is the time from which elapsed_ns counts. */
void csv_table_write_row(const struct csv_row_plan *plan, struct csv_pen *pen,
                         const struct event *event, int64_t origin);

void csv_table_free(struct csv_table *table);
