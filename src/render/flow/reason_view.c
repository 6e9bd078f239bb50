#include "render/flow/reason_view.h"

#include "base/units.h"
#include "render/event_json.h"
#include "render/figures_view.h"
#include "render/flow/waterfall_text.h"
#include "render/flow/why.h"
#include "render/time_text.h"

enum {
    INDENT = 2,
    MOST_LINES = 4
};

static int64_t first_time(const struct snapshot_reason *reason)
{
    return snapshot_reason_time(reason, 0);
}

static int64_t last_time(const struct snapshot_reason *reason)
{
    return snapshot_reason_time(reason, reason->steps.count - 1);
}

static const char *note_of(const struct snapshot_reason *reason)
{
    for (size_t i = 0; i < reason->steps.count; i++)
        if (!reason->steps.items[i].event)
            return reason->is_short
                       ? "The snapshot lacks some of these events, since it could not reach back "
                         "far enough. Give the recording more memory."
                       : "Some of these events are not among those read: the options leave them "
                         "out, here or in the recording.";
    return reason->is_short ? "The snapshot does not reach back as far as was asked. Give the "
                              "recording more memory."
                            : NULL;
}

static void add_heading(const struct page *page, const struct snapshot_reason *reason)
{
    const char *awaited = snapshot_reason_awaited(reason);
    page_end_line(page);
    page_ink(page, INK_STRONG);
    if (!reason->flow)
        text_format(page->out, "  The event%s", reason->steps.count > 1 ? "s" : "");
    else
        text_format(
            page->out, "  The offending flow: %s",
            awaited ? "unfinished"
                    : figures_format((double)time_between(first_time(reason), last_time(reason)))
                          .string);
    page_ink(page, INK_PLAIN);
    text_add(page->out, ", from ");
    time_text_add(page->out, &(struct time_style){0}, first_time(reason));
    page_end_line(page);
}

static size_t widen(const struct page *page, size_t columns, const char *label)
{
    size_t needed = label ? page_measure(page, label, strlen(label)) : 0;
    return needed > columns ? needed : columns;
}

static void add_steps(const struct page *page, struct snapshot_reason *reason)
{
    const char *awaited = snapshot_reason_awaited(reason);
    int64_t last = last_time(reason), end = awaited && reason->end > last ? reason->end : last;
    struct waterfall waterfall = {page, &reason->threads, widen(page, 0, awaited),
                                  first_time(reason), time_between(first_time(reason), end)};
    for (size_t i = 0; i < reason->steps.count; i++)
        waterfall.label_columns =
            widen(page, waterfall.label_columns, reason->steps.items[i].label);

    for (size_t i = 0; i < reason->steps.count; i++) {
        const struct reason_step *step = &reason->steps.items[i];
        waterfall_add(&waterfall,
                      &(struct waterfall_step){
                          step->label, i > 0, snapshot_reason_time(reason, i ? i - 1 : 0),
                          snapshot_reason_time(reason, i), step->event,
                          reason->flow && reason->flow->stages.items[i].fits_several,
                          "not in the snapshot"});
    }
    if (awaited)
        waterfall_add(&waterfall, &(struct waterfall_step){awaited, true, last, end,
                                                           .remark = "had not come by then"});
}

void reason_text(const struct page *page, struct snapshot_reason *reason,
                 const struct flow_results *why)
{
    if (!reason->trigger)
        return;
    page_ink(page, INK_STRONG);
    text_add(page->out, "Snapshot taken by ");
    page_add(page, reason->trigger, strlen(reason->trigger), PAGE_COLUMNS / 4);
    page_ink(page, INK_PLAIN);
    text_add(page->out, ": ");
    page_add(page, reason->condition, strlen(reason->condition), PAGE_COLUMNS / 2);
    page_end_line(page);
    page_add_blanks(page, INDENT);
    page_add_wrapped(page, reason->words, " ", INDENT, MOST_LINES);
    page_end_line(page);
    if (reason->steps.count) {
        add_heading(page, reason);
        add_steps(page, reason);
    }
    if (why)
        why_text(page, why, &why->offender);
    if (note_of(reason))
        page_add_note(page, note_of(reason));
}

static void add_missing_step(struct json *json, const struct reason_step *step, int64_t time)
{
    json_begin_object(json, NULL);
    json_string(json, "label", step->label);
    json_signed(json, "time", time);
    json_string(json, "name", step->name);
    json_bool(json, "missing", true);
    json_begin_object(json, "fields");
    json_end_object(json);
    json_begin_object(json, "labels");
    json_end_object(json);
    json_begin_object(json, "context");
    json_signed(json, "vtid", step->vtid);
    json_end_object(json);
    json_end_object(json);
}

static void add_events(struct json *json, const struct snapshot_reason *reason)
{
    const struct reason_step *steps = reason->steps.items;
    json_begin_array(json, "events");
    for (size_t i = 0; i < reason->steps.count; i++) {
        if (steps[i].event)
            event_json_step(json, steps[i].label, snapshot_reason_time(reason, i), steps[i].event);
        else
            add_missing_step(json, &steps[i], snapshot_reason_time(reason, i));
    }
    json_end_array(json);

    json_begin_array(json, "hops");
    for (size_t i = 1; i < reason->steps.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "from", steps[i - 1].label);
        json_string(json, "to", steps[i].label);
        json_signed(
            json, "duration",
            time_between(snapshot_reason_time(reason, i - 1), snapshot_reason_time(reason, i)));
        json_end_object(json);
    }
    json_end_array(json);

    if (snapshot_reason_awaited(reason))
        json_string(json, "awaited", snapshot_reason_awaited(reason));
    else if (reason->flow && reason->steps.count)
        json_signed(json, "duration", time_between(first_time(reason), last_time(reason)));
    json_begin_array(json, "notes");
    if (note_of(reason))
        json_string(json, NULL, note_of(reason));
    json_end_array(json);
}

void reason_json(struct json *json, const struct snapshot_reason *reason, bool has_events,
                 const struct flow_results *why)
{
    if (!reason->trigger)
        return;
    json_begin_object(json, "trigger");
    json_string(json, "name", reason->trigger);
    json_string(json, "condition", reason->condition);
    json_string(json, "reason", reason->words);
    if (reason->rule)
        json_string(json, "rule", reason->rule);
    if (reason->flow)
        json_string(json, "flow", reason->flow->name);
    json_signed(json, "begin", reason->begin);
    json_signed(json, "end", reason->end);
    if (has_events)
        add_events(json, reason);
    if (why)
        why_json(json, why, &why->offender);
    json_end_object(json);
}
