/* A flow's results for people: the funnel, the hops, a histogram, groups and the slowest flows. */
#pragma once

#include "analysis/flow/flow.h"
#include "render/flow/flow_view.h"
#include "render/page.h"

void flow_text(const struct page *page, const struct flow_results *results, struct flow_view view);
