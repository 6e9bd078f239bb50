/* A kernel report for a terminal. Each of these adds whole lines. */
#pragma once

#include "render/page.h"
#include "render/report/report_view.h"
#include "render/time_text.h"

void report_text_sample(const struct page *page, struct time_style *style,
                        const struct report_sample *sample);
void report_text_section(const struct page *page, const struct report_view *view,
                         const struct report_section *section, const char *title);
void report_text_notes(const struct page *page, const struct report_view *view,
                       const struct report *report);
