/*
 * A report on a kernel trace: CPU use, wake-ups, interrupts, system calls, I/O or memory. Offer it
 * a cursor's items in order, then finish it. It is for one thread at a time, and borrows the cursor
 * and all that its options point to.
 */
#pragma once

#include "analysis/period/period_record.h"
#include "analysis/report/report_table.h"
#include "ctf/cursor.h"

enum {
    REPORT_MOST_TABLES = 6,
    REPORT_DEFAULT_MAX_ROWS = 1 << 16,
    REPORT_DEFAULT_MAX_OPEN = 1 << 10,
};

/* The ways of choosing samples that mean something in a report. These are bits. */
enum report_choice {
    BY_TASK = 1 << 0,
    BY_DURATION = 1 << 1,
    BY_IRQ = 1 << 2,
    BY_CALL = 1 << 3,
    BY_IO = 1 << 4,
};

struct report_topic {
    const char *name;
    const char *samples; /* what they are, in the plural */
    unsigned choices;
    bool tops_each_kind;
    const struct table_layout *tables; /* the first is the main one */
    const struct report_method *method;
};

extern const struct report_topic cpu_topic, sched_topic, irq_topic, syscalls_topic, io_topic,
    mem_topic;

struct number_list {
    ARRAY(int64_t) numbers;
};

struct pattern_list {
    ARRAY(const char *) patterns;
};

/* An empty list admits all. */
struct report_filter {
    struct number_list cpus, tids, pids, hard_irqs, soft_irqs;
    struct pattern_list task_names, calls;
    uint32_t kinds; /* a bit for each, or 0 for all */
    int64_t shortest, longest, smallest, largest;
};

bool report_filter_admits(const struct report_filter *filter, const struct report_sample *sample);
void report_filter_free(struct report_filter *filter);

/* The results for a span of time: the whole trace, an instance of a period, or an interval. */
struct report_section {
    int64_t begin, end;
    const struct period_record *instance; /* or NULL */
    uint64_t sample_count;
    bool overlaps_loss;
    struct report_table tables[REPORT_MOST_TABLES]; /* those that are not wanted have no layout */
    struct report_top tops[SAMPLE_MIGRATE];
    bool is_open; /* for report.c */
};

/* What a taker is given lasts until it returns. */
struct report_options {
    const struct report_topic *topic;
    struct report_filter filter;
    unsigned tables; /* a bit for each that is wanted */
    uint64_t top, max_rows;
    uint64_t shown_rows; /* how many of a table's must be in order; 1 or more */

    const struct period_set *periods; /* or NULL */
    uint64_t max_open;
    int64_t interval; /* or 0 */

    int (*take_sample)(void *context, const struct report_sample *, struct error *); /* or NULL */
    int (*take_section)(void *context, const struct report_section *, struct error *);
    void *context;
};

/* What the results leave out. */
struct report_doubts {
    uint64_t losses;      /* spans in which a kernel stream lost events */
    uint64_t across_loss; /* pairs of events with such a span between them */
    uint64_t unpaired;    /* ends with no beginning, and beginnings that were overtaken */
    uint64_t gaps;        /* switches that do not follow from their CPU's last */
    uint64_t across_gap;  /* wake-ups of the tasks that those involve */
    uint64_t forgotten;   /* tasks and block requests, for want of room */
    uint64_t unfinished_periods, forgotten_periods;
    bool has_others;     /* some table ran out of rows */
    const char *missing; /* a sentence about events without which a part is empty, or NULL */
};

struct report;

/* Fails, naming the events, if the trace lacks what the topic needs. */
int report_create(struct report **out, const struct report_options *options,
                  const struct cursor *cursor, struct error *error);
void report_free(struct report *report);

int report_offer(struct report *report, const struct item *item, struct error *error);
int report_finish(struct report *report, struct error *error);

/* These are for a finished report, and last as long as it does. */
const struct report_section *report_whole(const struct report *report);
const struct report_doubts *report_doubts(const struct report *report);
