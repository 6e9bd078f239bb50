/* What the text and the JSON of a kernel report share: the choice of parts, fields, bins, notes. */
#pragma once

#include "analysis/report/report.h"
#include "render/note_taker.h"

struct report_view {
    const struct report_topic *topic;
    bool stats, top, freq;
    bool tables_are_chosen; /* each then has histograms */
    uint64_t limit;         /* of rows */
    bool limit_is_chosen;
    size_t bin_count; /* of equal width; 0 for a logarithmic scale */
    bool bins_are_uniform;
    bool gmt;
};

size_t report_rows_shown(const struct report_view *view, const struct report_table *table);
bool report_shows_histograms(const struct report_view *view, const struct report_table *table);

/* NaN if it is not known. */
double report_share(const struct report_section *section, const struct report_row *row,
                    const struct report_column *column);

/* Gives "ENOENT" for -2, or else the number. */
struct formatted report_result_name(int64_t result);

/* One thing that is known of a sample, besides its times. It is a string if that is not NULL. */
struct sample_field {
    const char *key;
    int64_t number;
    const char *string;
    bool is_duration, is_result;
};

enum {
    MOST_SAMPLE_FIELDS = 20
};

/* Returns their number. The first is the name. */
size_t report_sample_fields(const struct report_sample *sample, struct sample_field *fields);

/* Bins of equal width from `low` to `high`, which is in the last. */
struct report_bins {
    int64_t low, high;
    size_t count;
    uint64_t *counts; /* the caller frees it; NULL when memory is short */
};

struct report_bins report_bins_of(const struct report_view *view, const struct report_table *table,
                                  const struct report_row *row);
double report_bin_edge(const struct report_bins *bins, size_t bin);

/* What a reader must know before trusting the figures, each in a sentence or two. */
void report_notes(const struct report_view *view, const struct report *report, note_taker *take,
                  void *context);
