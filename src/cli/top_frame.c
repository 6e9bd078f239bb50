#include "cli/top_frame.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/array.h"
#include "base/units.h"

enum {
    NAME_LEAST = 18,
    NAME_MOST = 40,
    RANKS = 10,
    HOPS_LEVEL = 3, /* hops are shown for as long as each session shows this many events */
};

struct column {
    const char *title, *group, *key; /* `group` is the member that has the key, or NULL */
    enum {
        AS_COUNT,
        AS_SIZE,
        AS_DURATION
    } form;
    size_t width;
    int rank; /* the highest go first on a narrow screen */
};

static const struct column event_columns[] = {
    {"events/s", NULL, "events_per_s", AS_COUNT, 11, 0},
    {"lost/s", NULL, "lost_per_s", AS_COUNT, 11, 3},
    {"bytes/s", NULL, "bytes_per_s", AS_SIZE, 11, 4},
    {"events", NULL, "events", AS_COUNT, 14, 2},
    {"lost", NULL, "lost", AS_COUNT, 12, 1},
    {0},
};

static const struct column flow_columns[] = {
    {"flows", "recent", "count", AS_COUNT, 11, 4},
    {"p50", "recent", "p50", AS_DURATION, 9, 1},
    {"p99", "recent", "p99", AS_DURATION, 9, 0},
    {"p99.9", "recent", "p99.9", AS_DURATION, 9, 8},
    {"max", "recent", "max", AS_DURATION, 9, 2},
    {"flows", "all", "count", AS_COUNT, 14, 7},
    {"p50", "all", "p50", AS_DURATION, 9, 6},
    {"p99", "all", "p99", AS_DURATION, 9, 3},
    {"p99.9", "all", "p99.9", AS_DURATION, 9, 9},
    {"max", "all", "max", AS_DURATION, 9, 5},
    {0},
};

struct painter {
    const struct page *page;
    size_t width;
    size_t most_events; /* for each session */

    /* The table in hand. */
    const struct column *columns;
    int last_rank;
    size_t name_width;
};

static const char *string_of(struct json_object *tree, const char *key)
{
    const char *string = ctl_get_string(tree, key);
    return string ? string : "";
}

/* Wraps at blanks, and keeps the text's own lines. */
static void add_words(const struct painter *painter, enum ink ink, const char *start,
                      const char *words)
{
    const struct page *page = painter->page;
    size_t indent = strlen(start), room = painter->width > indent + 4 ? painter->width - indent : 4;
    for (const char *before = start; *words; before = "") {
        size_t length = strcspn(words, "\n");
        for (size_t end = length; end > 0 && page_measure(page, words, length) > room; end--)
            if (words[end - 1] == ' ')
                length = end - 1;
        page_ink(page, ink);
        text_format(page->out, "%-*s", (int)indent, before);
        page_add(page, words, length, room);
        page_end_line(page);
        words += length + (words[length] != '\0');
    }
}

static void warn(const struct painter *painter, const char *words)
{
    add_words(painter, INK_WARNING, "  ! ", words);
}

static size_t cells_width(const struct painter *painter, const char *group)
{
    size_t width = 0;
    for (const struct column *column = painter->columns; column->title; column++)
        if (column->rank <= painter->last_rank && (!group || strcmp(group, column->group) == 0))
            width += column->width;
    return width;
}

static void choose_columns(struct painter *painter, const struct column *columns)
{
    painter->columns = columns;
    painter->last_rank = RANKS;
    while (painter->last_rank >= 0 &&
           (painter->last_rank ? NAME_LEAST : 4) + cells_width(painter, NULL) > painter->width)
        painter->last_rank--;
    size_t cells = cells_width(painter, NULL);
    size_t left = painter->width > cells + 4 ? painter->width - cells : 4;
    painter->name_width = left < NAME_MOST ? left : NAME_MOST;
}

static void add_titles(const struct painter *painter, const char *name)
{
    page_ink(painter->page, INK_FAINT);
    page_add_cell(painter->page, name, painter->name_width);
    for (const struct column *column = painter->columns; column->title; column++)
        if (column->rank <= painter->last_rank)
            text_format(painter->page->out, "%*s", (int)column->width, column->title);
    page_end_line(painter->page);
}

static struct formatted format_cell(const struct column *column, double figure)
{
    if (column->form == AS_DURATION)
        return format_duration(figure);
    /* What happens at all is not shown as 0. */
    uint64_t whole = (uint64_t)(figure < 1 ? ceil(figure) : round(figure));
    struct formatted cell = column->form == AS_SIZE ? format_size(whole) : format_count(whole);
    if (strlen(cell.string) >= column->width)
        snprintf(cell.string, sizeof(cell.string), "%.3g", figure);
    return cell;
}

static void add_row(const struct painter *painter, enum ink ink, struct text *name,
                    struct json_object *figures)
{
    const struct page *page = painter->page;
    page_ink(page, ink);
    page_add_cell(page, text_string(name), painter->name_width);
    page->out->failed |= name->failed;
    text_free(name);
    for (const struct column *column = painter->columns; column->title; column++) {
        struct json_object *group = column->group ? ctl_get(figures, column->group) : figures;
        double figure = ctl_get_real(group, column->key);
        if (column->rank > painter->last_rank)
            continue;
        page_ink(page, figure > 0 && strncmp(column->key, "lost", 4) == 0 ? INK_WARNING : ink);
        text_format(page->out, "%*s", (int)column->width,
                    ctl_get(group, column->key) ? format_cell(column, figure).string
                    : column->group             ? "-"
                                                : "");
    }
    page_end_line(page);
}

struct named {
    const char *name;
    struct json_object *figures;
};

static int busiest_first(const void *left, const void *right)
{
    static const char *const keys[] = {"lost_per_s", "events_per_s", "lost", "events"};
    const struct named *one = left, *other = right;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        double more = ctl_get_real(one->figures, keys[i]) - ctl_get_real(other->figures, keys[i]);
        if (more != 0)
            return more > 0 ? -1 : 1;
    }
    return strcmp(one->name, other->name);
}

static void add_events(const struct painter *painter, struct json_object *by_name)
{
    ARRAY(struct named) events = {0};
    struct text name = {0};
    if (!json_object_is_type(by_name, json_type_object))
        return;
    json_object_object_foreach(by_name, key, figures) painter->page->out->failed |=
        !array_push(&events, (struct named){key, figures});
    if (events.count)
        qsort(events.items, events.count, sizeof(*events.items), busiest_first);

    size_t shown = events.count > painter->most_events + 1 ? painter->most_events : events.count;
    for (size_t i = 0; i < shown; i++) {
        text_format(&name, "  %s", events.items[i].name);
        add_row(painter, INK_PLAIN, &name, events.items[i].figures);
    }
    if (shown < events.count) {
        text_format(&name, "  and %zu more", events.count - shown);
        add_row(painter, INK_FAINT, &name, NULL);
    }
    free(events.items);
}

static void add_session(const struct painter *painter, struct json_object *session)
{
    struct json_object *status = ctl_get(session, "status");
    struct text words = {0};
    text_format(&words, "%s [%s]", string_of(session, "name"),
                ctl_get_bool(session, "active") ? string_of(session, "mode") : "inactive");
    add_row(painter, INK_STRONG, &words, status);
    if (ctl_get_string(status, "write_error"))
        text_format(&words, "its output is failing: %s", string_of(status, "write_error"));
    else if (ctl_get_unsigned(status, "unwritten"))
        text_format(&words, "a slow or failing output has cost %s events",
                    format_count(ctl_get_unsigned(status, "unwritten")).string);
    warn(painter, text_string(&words));
    text_free(&words);
    add_events(painter, ctl_get(status, "by_name"));
}

static void add_sessions(struct painter *painter, struct json_object *sessions)
{
    page_end_line(painter->page);
    if (!ctl_count(sessions)) {
        add_words(painter, INK_PLAIN, "",
                  "There are no sessions. To record every program's events:\n"
                  "eosin create && eosin enable-event -u -a && eosin start");
        return;
    }
    choose_columns(painter, event_columns);
    add_titles(painter, "session, event");
    for (size_t i = 0; i < ctl_count(sessions); i++)
        add_session(painter, ctl_item(sessions, i));
}

static void add_flow_warnings(const struct painter *painter, struct json_object *flow)
{
    struct text words = {0};
    if (ctl_get_unsigned(flow, "lost") || ctl_get_unsigned(flow, "gaps"))
        text_format(&words, "%s%s of its events were lost, so flows are missing or wrong\n",
                    ctl_get_unsigned(flow, "gaps") ? "more than " : "",
                    format_count(ctl_get_unsigned(flow, "lost")).string);
    warn(painter, text_string(&words));
    text_free(&words);
    warn(painter, string_of(flow, "problem"));
}

static bool both_ends_fit(const struct painter *painter, struct json_object *hops)
{
    bool fit = true;
    for (size_t i = 0; i < ctl_count(hops); i++)
        fit &= strlen(string_of(ctl_item(hops, i), "from")) +
                   strlen(string_of(ctl_item(hops, i), "to")) + strlen("   -> ") <=
               painter->name_width;
    return fit;
}

static void add_flow(const struct painter *painter, struct json_object *flow)
{
    struct json_object *hops = ctl_get(flow, "hops");
    bool names_both = both_ends_fit(painter, hops);
    struct text name = {0};
    text_add(&name, string_of(flow, "name"));
    if (ctl_get_string(flow, "scope"))
        text_format(&name, " (%s)", string_of(flow, "scope"));
    add_row(painter, INK_STRONG, &name, ctl_get(flow, "total"));
    for (size_t i = 0; painter->most_events >= HOPS_LEVEL && i < ctl_count(hops); i++) {
        struct json_object *hop = ctl_item(hops, i);
        text_format(&name, "  %s%s%s %s", names_both ? string_of(hop, "from") : "",
                    names_both ? " " : "", page_arrow(painter->page), string_of(hop, "to"));
        add_row(painter, INK_PLAIN, &name, hop);
    }
    add_flow_warnings(painter, flow);
}

static void add_group_title(const struct painter *painter, const char *group, const char *title)
{
    size_t width = cells_width(painter, group);
    if (width > 2) {
        page_add_blanks(painter->page, 2);
        size_t used = page_add(painter->page, title, strlen(title), width - 2) + 2;
        for (size_t at = used; at < width; at++)
            text_add(painter->page->out, at == used               ? " "
                                         : painter->page->unicode ? "\u2500"
                                                                  : "-");
    }
}

static void add_flows(struct painter *painter, struct json_object *frame)
{
    struct json_object *flows = ctl_get(frame, "flows");
    char recent[48];
    page_end_line(painter->page);
    if (!ctl_count(flows)) {
        add_words(painter, INK_PLAIN, "",
                  "No session or trigger has a flow. To see one's percentiles:\n"
                  "eosin top --flow 'call = app:begin -> app:end(id)'");
        return;
    }
    choose_columns(painter, flow_columns);
    snprintf(recent, sizeof(recent), "last %g s", ctl_get_real(frame, "window_ns") / NS_PER_S);
    page_ink(painter->page, INK_FAINT);
    page_add_blanks(painter->page, painter->name_width);
    add_group_title(painter, "recent", recent);
    add_group_title(painter, "all", cells_width(painter, "all") > 16 ? "since the start" : "all");
    page_end_line(painter->page);
    add_titles(painter, "flow, hop");
    for (size_t i = 0; i < ctl_count(flows); i++)
        add_flow(painter, ctl_item(flows, i));
}

static void add_all(struct painter *painter, struct json_object *frame, const char *hint)
{
    struct json_object *notes = ctl_get(frame, "notes");
    time_t now = (time_t)(ctl_get_signed(frame, "time") / NS_PER_S);
    char clock[16] = "", title[80];
    struct tm local;
    if (localtime_r(&now, &local))
        strftime(clock, sizeof(clock), "%T", &local);
    snprintf(title, sizeof(title), "eosin top  %s%s", clock, hint);
    page_add(painter->page, title, strlen(title), painter->width);
    page_end_line(painter->page);
    for (size_t i = 0; i < ctl_count(notes); i++)
        warn(painter, ctl_string(ctl_item(notes, i)));
    if (ctl_get(frame, "sessions"))
        add_sessions(painter, ctl_get(frame, "sessions"));
    if (ctl_get(frame, "flows"))
        add_flows(painter, frame);
}

/* The offset after so many lines from `start`, or the length if there are no more than that. */
static size_t end_of_lines(const struct text *text, size_t start, size_t count)
{
    for (; start < text->length && count > 0; start++)
        count -= text->data[start] == '\n';
    return start;
}

void top_frame_add(const struct page *page, struct json_object *frame, struct screen_size size,
                   const char *hint)
{
    struct text *out = page->out;
    size_t start = out->length;
    struct painter painter = {page, size.columns, size.rows - 1};
    for (;; painter.most_events--) {
        out->length = start;
        add_all(&painter, frame, hint);
        if (end_of_lines(out, start, size.rows) == out->length)
            return;
        if (!painter.most_events)
            break;
    }
    const char *remedy = "(more does not fit)";
    out->length = end_of_lines(out, start, size.rows - 1);
    page_add(page, remedy, strlen(remedy), size.columns);
    page_end_line(page);
}
