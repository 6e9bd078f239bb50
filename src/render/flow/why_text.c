#include <math.h>
#include <stdlib.h>

#include "render/figures_view.h"
#include "render/flow/why.h"
#include "render/flow/why_parts.h"

enum {
    HOP_COLUMN = 2 + 4 + 10 + 10,
    MOST_DETAIL_LINES = 8,
    SHARE_BAR = 10,
    LEAST_PERCENT = 1 /* of its flow, for a part to get a line */
};

static void add_wrapped_line(const struct page *page, struct text *words, size_t column)
{
    page_add_wrapped(page, text_string(words), " ", column, MOST_DETAIL_LINES);
    page_end_line(page);
    page->out->failed |= words->failed;
    words->length = 0;
}

void why_text(const struct page *page, const struct flow_results *results,
              const struct slow_flow *slow)
{
    struct why_parts parts = {0};
    struct text words = {0};
    page->out->failed |= !why_parts_list(&parts, slow);
    for (size_t i = 0; i < parts.count; i++) {
        const struct why_part *part = &parts.items[i];
        if (i && fabs((double)part->duration) * 100 < (double)slow->duration * LEAST_PERCENT)
            continue;
        page_ink(page, INK_STRONG);
        text_add(page->out, i ? "      " : "  why:");
        page_ink(page, INK_PLAIN);
        text_format(page->out, "%9s %-10s", figures_format((double)part->duration).string,
                    why_state_names[part->state]);
        why_add_hop(&words, results, part->stage, page_arrow(page));
        add_wrapped_line(page, &words, HOP_COLUMN);
        if (part->state == WHY_UNKNOWN && !results->has_kernel_events)
            continue; /* that there are no kernel events is said once, with the causes */
        why_add_detail(&words, results, slow, part, (struct why_style){page_arrow(page)});
        if (!words.length)
            continue;
        page_add_blanks(page, HOP_COLUMN);
        add_wrapped_line(page, &words, HOP_COLUMN);
    }
    text_free(&words);
    free(parts.items);
}

static void add_title(const struct page *page, const struct flow_results *results)
{
    uint64_t flows = results->causes.flows;
    page_end_line(page);
    page_ink(page, INK_STRONG);
    text_format(page->out, "  Why the slowest 1%% (%s flow%s) took so long",
                format_count(flows).string, flows == 1 ? "" : "s");
    page_end_line(page);
}

static void add_what_would_tell(const struct page *page, const struct flow_results *results,
                                const struct cause *cause, struct text *words)
{
    if (cause->state != WHY_UNKNOWN || !results->slowest.count || results->has_kernel_events)
        return;
    struct why_part part = {cause->main_stage, WHY_UNKNOWN};
    page_ink(page, INK_FAINT);
    text_add(page->out, "  ");
    text_add(words, "For what is unknown: ");
    why_add_detail(words, results, results->slowest.items, &part,
                   (struct why_style){page_arrow(page)});
    add_wrapped_line(page, words, 2);
}

void causes_text(const struct page *page, const struct flow_results *results)
{
    const struct causes *causes = &results->causes;
    struct text words = {0};
    if (causes->count)
        add_title(page, results);
    for (size_t i = 0; i < causes->count; i++)
        add_what_would_tell(page, results, &causes->by_size[i], &words);
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = &causes->by_size[i];
        text_format(page->out, "  %-10s %5.1f%% ", why_state_names[cause->state],
                    100 * cause->share);
        page_add_bar(page, 0, cause->share, SHARE_BAR);
        text_add(page->out, "  ");
        text_format(&words, "%.0f%% of it in ",
                    fmin(100, 100 * cause->main_duration / cause->duration));
        why_add_hop(&words, results, cause->main_stage, page_arrow(page));
        page_add(page, words.data, words.length, PAGE_COLUMNS - 2 - 18 - SHARE_BAR - 2);
        page_end_line(page);
        page->out->failed |= words.failed;
        words.length = 0;
    }
    text_free(&words);
}
