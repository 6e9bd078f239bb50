#include "render/event_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "render/color.h"

static inline char *put(char *at, const char *string)
{
    return mempcpy(at, string, strlen(string));
}

static char *put_delta(const struct event_lines *lines, char *at, uint64_t delta)
{
    at = put(at, "(+");
    if (!lines->has_previous)
        at = put(at, lines->cycles ? "????????????" : "?.?????????");
    else if (lines->cycles)
        at += snprintf(at, TIME_TEXT_MAX, "%012" PRIu64, delta);
    else
        at = time_text_seconds(at, (int64_t)delta);
    return put(at, ") ");
}

static void add_time(struct event_lines *lines, struct text *out, const struct event *event)
{
    char *start = text_room(out, 3 * TIME_TEXT_MAX), *at = start;
    if (!start)
        return;
    *at++ = '[';
    if (lines->color)
        at = put(at, COLOR_TIME);
    if (lines->cycles)
        at += snprintf(at, TIME_TEXT_MAX, "%020" PRIu64, event->cycles);
    else
        at = time_text(at, &lines->time, event->time);
    if (lines->color)
        at = put(at, COLOR_RESET);
    at = put(at, "] ");

    uint64_t now = lines->cycles ? event->cycles : (uint64_t)event->time;
    if (!lines->no_delta)
        at = put_delta(lines, at, now - lines->previous);
    lines->previous = now;
    lines->has_previous = true;
    out->length += (size_t)(at - start);
}

/* Appends `host:process:(pid) `, or as much of it as the env has. */
static void add_origin(struct text *out, const struct schema *schema)
{
    const char *names[] = {schema_env_string(schema, "hostname"),
                           schema_env_string(schema, "procname")};
    const struct value *pid = schema_env(schema, "vpid");
    const char *before = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i]) {
            text_add(out, before);
            event_text_name(out, names[i]);
            before = ":";
        }
    }
    if (pid && pid->kind != VALUE_STRING)
        text_format(out, "%s(%" PRId64 ") ", before, pid->signed_integer);
    else if (*before)
        text_add_char(out, ' ');
}

static void build_template(struct event_template *template, const struct event_class *class,
                           bool color)
{
    struct text *constant = &template->constant;
    add_origin(constant, class->schema);
    if (color)
        text_add(constant, *class->name ? COLOR_EVENT : COLOR_UNKNOWN);
    event_text_name(constant, *class->name ? class->name : "<unknown>");
    text_add(constant, color ? COLOR_RESET ": " : ": ");
    event_template_build(template, class, color);
}

void event_lines_add(struct event_lines *lines, struct text *out, const struct event *event)
{
    const struct event_class *class = event->class;
    if (!array_reserve(&lines->templates, class->index + 1)) {
        out->failed = true;
        return;
    }
    struct event_template *template = &lines->templates.items[class->index];
    if (!template->constant.length)
        build_template(template, class, lines->color);
    if (class->has_time)
        add_time(lines, out, event);
    event_template_fill(template, event, out);
}

void event_lines_free(struct event_lines *lines)
{
    for (size_t i = 0; i < lines->templates.capacity; i++)
        event_template_free(&lines->templates.items[i]);
    free(lines->templates.items);
}

static void add_bound(struct text *out, struct time_style *style, int64_t time)
{
    if (time == INT64_MIN || time == INT64_MAX)
        text_add(out, time == INT64_MIN ? "the start" : "the end");
    else
        time_text_add(out, style, time);
}

void loss_text(struct text *out, struct time_style *style, const struct notice *loss)
{
    if (loss->count)
        text_format(out, "%s%s %s%s lost", loss->is_upper_bound ? "at most " : "",
                    format_count(loss->count).string,
                    loss->kind == NOTICE_LOST_PACKETS ? "packet" : "event",
                    loss->count == 1 ? "" : "s");
    else
        text_add(out, loss->kind == NOTICE_DAMAGE ? "events may be missing, through damage,"
                                                  : "events may have been lost");
    if (!loss->has_time) {
        text_add(out, " at an unknown time");
        return;
    }
    text_add(out, " between ");
    add_bound(out, style, loss->begin);
    text_add(out, " and ");
    add_bound(out, style, loss->end);
}
