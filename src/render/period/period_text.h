/* The analysis of periods as a report for a terminal. */
#pragma once

#include "render/page.h"
#include "render/period/period_view.h"

void period_text(const struct page *page, const struct period_results *results,
                 const struct period_view *view);
