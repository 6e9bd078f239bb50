/*
 * Writes a cursor's items in another tool's format. An exporter takes them in order, keeps memory
 * that does not grow with their number, and is freed before its cursor is closed.
 */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "base/text.h"
#include "base/units.h"
#include "ctf/cursor.h"

struct export_request {
    /* A new, empty file or folder, as the format wants. The caller removes it after a failure. */
    const char *path;
    const struct cursor *cursor;
    const char *const *flows; /* definitions whose names have been checked against the trace */
    size_t flow_count;
    struct flow_limits flow_limits;
    bool verbatim; /* CSV: strings are left as they are, whatever a spreadsheet makes of them */
};

/* It is the first member of each format's own structure. */
struct exporter {
    struct text remarks; /* a line for each thing that the format could not hold as it was */
};

static inline void remark_count(struct text *remarks, const char *what, uint64_t count)
{
    if (count)
        text_format(remarks, "%s: %s\n", what, format_count(count).string);
}

struct export_format {
    const char *name;
    bool writes_folder, draws_flows;
    const char *next_step; /* what to do with the result; a format for the output's path */

    /* It borrows the request. */
    int (*create)(struct exporter **out, const struct export_request *request, struct error *error);
    int (*offer)(struct exporter *exporter, const struct item *item, struct error *error);
    int (*finish)(struct exporter *exporter, struct error *error);
    /* The caller has freed the remarks. */
    void (*destroy)(struct exporter *exporter);
};

extern const struct export_format perfetto_format, csv_format, ctf_format, ctf2_format;
