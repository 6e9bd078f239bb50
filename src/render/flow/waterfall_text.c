#include "render/flow/waterfall_text.h"

#include <inttypes.h>

#include "base/units.h"
#include "render/event_text.h"
#include "render/figures_view.h"

enum {
    INDENT = 2,
    BAR_COLUMNS = 12,
    NARROWEST_LABEL = 5,
    WIDEST_LABEL = 24,
    MOST_FIELD_LINES = 6,
};

static void add_thread(const struct waterfall *waterfall, const struct event *event)
{
    struct text *out = waterfall->page->out;
    struct value id = {VALUE_ABSENT};
    page_ink(waterfall->page, INK_FAINT);
    if (event && !thread_read_id(waterfall->threads, event, &id))
        out->failed = true;
    else if (id.kind == VALUE_SIGNED || id.kind == VALUE_UNSIGNED)
        text_format(out, " %7" PRId32 "  ", (int32_t)id.signed_integer);
    else
        text_format(out, " %7s  ", "-");
    page_ink(waterfall->page, event ? INK_PLAIN : INK_WARNING);
}

static void add_hop(const struct waterfall *waterfall, const struct waterfall_step *step,
                    struct text *scratch)
{
    int64_t from = step->has_hop ? step->from : step->time, hop = time_between(from, step->time);
    if (step->has_hop)
        text_format(scratch, "%s%s", hop < 0 ? "" : "+", figures_format((double)hop).string);
    text_format(waterfall->page->out, " %9s ", text_string(scratch));
    double whole = waterfall->duration > 0 ? (double)waterfall->duration : 1;
    page_add_bar(waterfall->page, (double)time_between(waterfall->begin, from) / whole,
                 (double)time_between(waterfall->begin, step->time) / whole, BAR_COLUMNS);
}

void waterfall_add(const struct waterfall *waterfall, const struct waterfall_step *step)
{
    const struct page *page = waterfall->page;
    struct text scratch = {0};
    size_t columns = waterfall->label_columns < NARROWEST_LABEL ? NARROWEST_LABEL
                     : waterfall->label_columns > WIDEST_LABEL  ? WIDEST_LABEL
                                                                : waterfall->label_columns;
    page_add_blanks(page, INDENT);
    page_add_cell(page, step->label, columns);
    add_hop(waterfall, step, &scratch);
    add_thread(waterfall, step->event);

    scratch.length = 0;
    if (step->event && step->names_event)
        text_format(&scratch, "%s: ", step->event->class->name);
    if (step->event)
        event_text_fields(&scratch, step->event);
    else
        text_add(&scratch, step->remark);
    page_add_wrapped(page, text_string(&scratch), ", ", INDENT + columns + 11 + BAR_COLUMNS + 10,
                     MOST_FIELD_LINES);
    page_end_line(page);
    page->out->failed |= scratch.failed;
    text_free(&scratch);
}
