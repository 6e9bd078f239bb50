/* Opens and ends a report's sections. A failure is kept in the report. */
#pragma once

#include "analysis/report/report_method.h"

/* Returns NULL when memory is short. */
struct report_section *section_open(struct report *report, int64_t begin);
void section_settle(struct report *report, struct report_section *section, int64_t end);
void section_free(struct report_section *section);

int sections_start_periods(struct report *report, struct error *error);

/* An event counts in the interval that begins at its time, and in the period that it ends. */
void sections_before_event(struct report *report, int64_t time);
void sections_after_event(struct report *report, const struct event *event);

/* Hands over the last interval, and counts the instances that never ended. */
void sections_finish(struct report *report);
