/* What the page's charts draw. Each adds one member to the open object. Times are in ns. */
#pragma once

#include "analysis/figures.h"
#include "analysis/timeline.h"
#include "base/json.h"

/*
 * "curve": [[N, DURATION], ...], where at most one in N took longer than DURATION: 2 is the median
 * and 100 is p99. Every curve has the same Ns, 20 a decade, from 1 (the least) until the greatest.
 */
void chart_json_curve(struct json *json, const struct figures *figures);

/*
 * "timeline": {"begin", "width", "slices": [[COUNT, P50, P99, MAX], ...]}, with null for a slice
 * in which nothing happened, and for the whole of an empty timeline.
 */
void chart_json_timeline(struct json *json, const struct timeline *timeline);
