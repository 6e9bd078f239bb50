/* Two runs of some flows side by side, and the thresholds on them. All must be finished and judged.
 */
#pragma once

#include "analysis/diff/threshold.h"
#include "base/json.h"
#include "render/page.h"

void comparisons_text(const struct page *page, const struct comparisons *comparisons,
                      const struct thresholds *thresholds);

/* Writes one object. */
void comparisons_json(struct json *json, const struct comparisons *comparisons,
                      const struct thresholds *thresholds);
