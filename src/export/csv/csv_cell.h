/* One value as a CSV cell. Strings are quoted, so an empty one differs from an absent value. */
#pragma once

#include "ctf/record.h"
#include "export/csv/csv_file.h"

/* Start with `{.verbatim = ...}`; free `scratch`. */
struct csv_pen {
    bool verbatim;
    uint64_t guarded; /* strings that got an apostrophe, lest a spreadsheet run them */
    uint64_t escaped; /* bytes that were written as \xNN */
    struct text scratch;
};

void csv_cell_string(struct csv_pen *pen, struct csv_file *file, const char *bytes, size_t length);
void csv_cell_value(struct csv_pen *pen, struct csv_file *file, const struct value *value);

/* What is not a number or a string goes as JSON. */
void csv_cell_node(struct csv_pen *pen, struct csv_file *file, const struct view *view,
                   const struct node *node);

static inline void csv_cell_signed(struct csv_file *file, int64_t number)
{
    csv_cell_value(NULL, file, &(struct value){VALUE_SIGNED, .signed_integer = number});
}
