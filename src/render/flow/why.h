/* Why flows were slow, as JSON and as text. The flow must have been followed with `why`. */
#pragma once

#include "analysis/flow/flow.h"
#include "base/json.h"
#include "render/page.h"

/* Each adds a member to an open object: "why" to a slow flow's, and "causes" to the flow's. */
void why_json(struct json *json, const struct flow_results *results, const struct slow_flow *slow);
void causes_json(struct json *json, const struct flow_results *results);

/* Each adds whole lines. */
void why_text(const struct page *page, const struct flow_results *results,
              const struct slow_flow *slow);
void causes_text(const struct page *page, const struct flow_results *results);
