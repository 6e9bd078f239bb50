#include "cli/reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/moment.h"
#include "base/units.h"
#include "cli/output.h"

enum {
    EVENTS_BETWEEN_LOOKS = 1 << 16, /* at the clock, for progress */
    MESSAGES_SAID = 20,             /* of damage, and of remarks; the rest are counted */
    FOLLOW_INTERVAL_MS = 100,
};

const struct option_spec reading_options[] = {
    {"begin", 0, "TIME",
     "skip what is earlier: +2s (after the first event), 10:15:09.5, a date and time, or seconds "
     "from the clock's origin"},
    {"end", 0, "TIME", "skip what is later"},
    {"event", 'e', "GLOB", "only events of this name; may be repeated, or a list with commas"},
    {"filter", 0, "EXPR", "only events for which this holds, as in 'qty > 100 && sym == \"A*\"'"},
    {0},
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static int open_traces(struct cursor **cursor, const struct arguments *arguments,
                       struct error *error)
{
    const char *const *paths = (const char *const *)arguments->operands;
    return option_given(arguments, "follow")
               ? cursor_open_growing(cursor, paths, arguments->operand_count, error)
               : cursor_open(cursor, paths, arguments->operand_count, error);
}

static int wait_for_more(struct cursor *cursor, struct error *error)
{
    nanosleep(&(struct timespec){.tv_nsec = FOLLOW_INTERVAL_MS * NS_PER_MS}, NULL);
    return cursor_refresh(cursor, error);
}

static bool is_timed_event(const struct item *item)
{
    return item->event && item->event->class->has_time && !item->event->class->replayed;
}

static int find_first_time(const struct arguments *arguments, int64_t *first, struct error *error)
{
    struct cursor *cursor;
    struct item item;
    if (open_traces(&cursor, arguments, error) < 0)
        return -1;
    int result;
    do {
        while ((result = cursor_next(cursor, &item, error)) > 0 && !is_timed_event(&item))
            continue;
    } while (result == 0 && option_given(arguments, "follow") &&
             (result = wait_for_more(cursor, error)) == 0);
    *first = result > 0 ? item.event->time : 0;
    cursor_close(cursor);
    return result;
}

static bool has_clock(const struct cursor *cursor)
{
    for (size_t i = 0; i < cursor_class_count(cursor); i++)
        if (cursor_class(cursor, i)->has_time)
            return true;
    return cursor_class_count(cursor) == 0;
}

static int take_time(const struct reading *reading, const char *name, int64_t *time,
                     struct error *error)
{
    const struct arguments *arguments = reading->arguments;
    const char *string = option_value(arguments, name);
    int64_t first = 0;
    if (!string)
        return 0;
    if (!has_clock(reading->cursor))
        return error_usage(error, "--%s cannot be used: the trace has no clock", name);
    if (moment_needs_first(string) && find_first_time(arguments, &first, error) < 0)
        return -1;
    if (parse_moment(string, first, option_given(arguments, "clock-gmt"), time, error) < 0)
        return error_prefix(error, "--%s: ", name);
    return 0;
}

int filter_from_options(struct event_filter **filter, const struct class_list *classes,
                        const struct arguments *arguments, struct error *doubt, struct error *error)
{
    const char *value;
    if (!option_given(arguments, "event") && !option_given(arguments, "filter"))
        return 0;
    event_filter_free(*filter);
    *filter = NULL;
    if (event_filter_create(filter, classes, error) < 0)
        return -1;
    event_filter_expect_more(*filter, doubt);
    for (size_t at = 0; (value = option_next(arguments, "event", &at));)
        if (event_filter_select(*filter, value, error) < 0)
            return error_prefix(error, "--event: ");
    for (size_t at = 0; (value = option_next(arguments, "filter", &at));)
        if (event_filter_require(*filter, value, error) < 0)
            return error_prefix(error, "--filter: ");
    return 0;
}

static int make_filter(struct reading *reading, struct error *error)
{
    struct class_list classes = {0};
    struct error doubt = {0};
    bool is_first = !reading->filter, follows = option_given(reading->arguments, "follow");
    int result = class_list_add_cursor(&classes, reading->cursor, error);
    if (result == 0)
        result = filter_from_options(&reading->filter, &classes, reading->arguments,
                                     follows ? &doubt : NULL, error);
    free(classes.items);
    if (result == 0 && is_first && doubt.kind)
        say("note: so far, %s", doubt.message);
    return result;
}

int reading_open(struct reading *reading, const struct arguments *arguments, struct error *error)
{
    *reading = (struct reading){
        .arguments = arguments,
        .shows_progress = isatty(STDERR_FILENO),
        .until_progress = EVENTS_BETWEEN_LOOKS,
        .next_progress = now() + NS_PER_S,
    };
    int64_t begin = INT64_MIN, end = INT64_MAX;
    if (!arguments->operand_count)
        return error_usage(error, "name the trace to read: a folder that a tracer wrote");
    if (open_traces(&reading->cursor, arguments, error) < 0 ||
        take_time(reading, "begin", &begin, error) < 0 ||
        take_time(reading, "end", &end, error) < 0)
        return -1;
    if (begin > end)
        return error_usage(error, "--begin is later than --end");
    cursor_set_range(reading->cursor, begin, end);
    if (cursor_snapshot_count(reading->cursor) > 1)
        say("note: %zu snapshots are read as one trace. An event that several hold counts once, "
            "but "
            "the time\nbetween them is missing, which cuts flows and looks like silence. Name one "
            "to see it alone.",
            cursor_snapshot_count(reading->cursor));
    return make_filter(reading, error);
}

static void hide_progress(struct reading *reading)
{
    if (reading->progress_is_shown)
        fputs("\r\033[K", stderr);
    reading->progress_is_shown = false;
}

static void show_progress(struct reading *reading)
{
    reading->until_progress = EVENTS_BETWEEN_LOOKS;
    if (!reading->shows_progress || now() < reading->next_progress)
        return;
    struct cursor_totals totals = cursor_totals(reading->cursor);
    fprintf(stderr, "\reosin: read %.0f%% of %s\033[K",
            100.0 * (double)totals.bytes_read / (double)totals.bytes,
            format_size(totals.bytes).string);
    reading->progress_is_shown = true;
    reading->next_progress = now() + 200 * NS_PER_MS;
}

int reading_interrupt(struct reading *reading, struct error *error)
{
    hide_progress(reading);
    return reading->pending_output ? output_flush(reading->pending_output, error) : 0;
}

static int report(struct reading *reading, const struct notice *notice, struct error *error)
{
    bool is_damage = notice->kind == NOTICE_DAMAGE;
    if (!notice->message ||
        ++*(is_damage ? &reading->damage_count : &reading->remark_count) > MESSAGES_SAID)
        return 1;
    if (reading_interrupt(reading, error) < 0)
        return -1;
    say("%s: %s", is_damage ? "damage" : "note", notice->message);
    return 1;
}

int reading_examine(struct reading *reading, int result, struct item *item, struct error *error)
{
    for (; result > 0; result = cursor_next(reading->cursor, item, error)) {
        if (!item->event)
            return report(reading, item->notice, error);
        if (!reading->until_progress || !--reading->until_progress)
            show_progress(reading);
        if (!reading->filter || event_filter_passes(reading->filter, item->event))
            return 1;
        if (reading->stop && *reading->stop)
            return 0;
    }
    hide_progress(reading);
    return result;
}

size_t reading_take_following(struct reading *reading)
{
    size_t count = reading->filter ? 0 : cursor_take_following(reading->cursor);
    reading->until_progress -= count < reading->until_progress ? (unsigned)count : 0;
    return count;
}

int reading_wait(struct reading *reading, struct error *error)
{
    size_t classes = cursor_class_count(reading->cursor);
    if (cursor_is_past_range(reading->cursor))
        return 0;
    if (wait_for_more(reading->cursor, error) < 0 ||
        (cursor_class_count(reading->cursor) > classes && make_filter(reading, error) < 0))
        return -1;
    return 1;
}

int reading_close(struct reading *reading, const struct error *error)
{
    hide_progress(reading);
    if (reading->remark_count > MESSAGES_SAID)
        say("%s more notes were left out",
            format_count(reading->remark_count - MESSAGES_SAID).string);
    if (reading->damage_count > MESSAGES_SAID)
        say("there was damage in %s places in all", format_count(reading->damage_count).string);
    event_filter_free(reading->filter);
    cursor_close(reading->cursor);
    if (error)
        return say_error(error);
    return reading->damage_count ? ERROR_DAMAGED : 0;
}

bool lacks_a_clock(const struct cursor *cursor)
{
    for (size_t i = 0; i < cursor_class_count(cursor); i++)
        if (!cursor_class(cursor, i)->has_time)
            return true;
    return false;
}
