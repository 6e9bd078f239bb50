/* Puts the lines of a log in the order in which their instances began, holding as few as it can. */
#pragma once

#include "analysis/period/period_spill.h"

struct waiting_line {
    uint64_t number, arrival;
    struct period_record *line;
};

/* Start with the first three. */
struct period_log {
    period_line_taker *take;
    void *context;
    uint64_t most_waiting; /* beyond it, they and all later lines wait in files until the end */

    uint64_t arrivals;
    ARRAY(struct waiting_line) waiting; /* a heap, with the first to be written on top */
    struct period_spill spill;
};

/* These take the line over, even on failure, and take NULL for a shortage of memory. */
int period_log_write(struct period_log *log, struct period_record *line, struct error *error);
int period_log_hold(struct period_log *log, struct period_record *line, struct error *error);

/* Writes the waiting lines whose numbers are below this one, and bounds the rest. */
int period_log_release(struct period_log *log, uint64_t number, struct error *error);

/* Writes all that are left. */
int period_log_end(struct period_log *log, struct error *error);
void period_log_free(struct period_log *log);
