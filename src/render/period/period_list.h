/* Instances of periods as text: the lines of a log, the list of the slowest, and waterfalls. */
#pragma once

#include "render/page.h"
#include "render/period/period_view.h"

/* Start with the first three, and free it afterwards. */
struct period_list {
    const struct page *page;
    const struct period_results *results;
    struct time_style times;

    uint64_t line_count;
    size_t name_columns;
    struct text scratch;
};

/* The first line is preceded by the columns' titles. */
void period_list_add(struct period_list *list, const struct period_record *line);

/* `rank` counts from 1. */
void period_list_add_waterfall(struct period_list *list, const struct period_record *slow,
                               size_t rank);

void period_list_free(struct period_list *list);
