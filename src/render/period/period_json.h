/* The analysis of periods as JSON. docs/periods.md has its shape. */
#pragma once

#include "base/json.h"
#include "render/period/period_view.h"

/* Adds members to an open object. */
void period_json(struct json *json, const struct period_results *results,
                 const struct period_view *view);

/* Adds one line of the log to an open array. */
void period_json_line(struct json *json, const struct period_groups *groups,
                      const struct period_record *line);
