/* A kernel report as JSON, with times in ns. */
#pragma once

#include "render/report/report_view.h"

/* These add an object to an open array. */
void report_json_sample(struct json *json, const struct report_sample *sample);
void report_json_section(struct json *json, const struct report_view *view,
                         const struct report_section *section);

/* Adds the results for the whole trace to an open object. */
void report_json(struct json *json, const struct report_view *view, const struct report *report);
