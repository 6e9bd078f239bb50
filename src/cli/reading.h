/*
 * What all commands that read traces share: the TRACE operands, --begin, --end, --event and
 * --filter, progress on a terminal, and the reporting of damage.
 *
 *     struct reading reading;
 *     int result = reading_open(&reading, arguments, &error);
 *     while (result >= 0 && (result = reading_next(&reading, &item, &error)) > 0)
 *         result = analyse(&item, &error);
 *     ... print the report, if result >= 0 ...
 *     return reading_close(&reading, result < 0 ? &error : NULL);
 */
#pragma once

#include <signal.h>

#include "base/text.h"
#include "cli/arguments.h"
#include "query/event_filter.h"

/* A table for struct command's `options`. */
extern const struct option_spec reading_options[];

struct reading {
    struct cursor *cursor;
    /* A command that prints as it reads sets these two after reading_open(). */
    bool shows_progress;
    struct text *pending_output; /* is written out before any message, to keep their order */
    /* Or NULL. Once it is set, a search for an event that the options choose gives up with 0. */
    const volatile sig_atomic_t *stop;

    /* The rest is for reading.c. */
    const struct arguments *arguments;
    struct event_filter *filter;
    uint64_t damage_count, remark_count;
    unsigned until_progress;
    int64_t next_progress;
    bool progress_is_shown;
};

/* Call reading_close() afterwards, even if this fails. */
int reading_open(struct reading *reading, const struct arguments *arguments, struct error *error);

/* The part of reading_next() that most events do not need. */
int reading_examine(struct reading *reading, int result, struct item *item, struct error *error);

/* For a command with --follow: waits for the traces to grow. Returns 0 once they are past --end. */
int reading_wait(struct reading *reading, struct error *error);

/*
 * As cursor_next(), without the events that the options leave out. It says damage and remarks on
 * standard error; every notice is still passed on. Replayed events are passed on too.
 */
static inline int reading_next(struct reading *reading, struct item *item, struct error *error)
{
    int result = cursor_next(reading->cursor, item, error);
    if (result > 0 && item->event && !reading->filter && --reading->until_progress)
        return 1;
    return reading_examine(reading, result, item, error);
}

/* As cursor_take_following(); 0 where the options choose among events. */
size_t reading_take_following(struct reading *reading);

/* Makes way for a message on standard error. */
int reading_interrupt(struct reading *reading, struct error *error);

/*
 * Says the error, unless it is NULL, and closes the cursor. Returns the exit status: the error's,
 * else 3 if there was damage, else 0.
 */
int reading_close(struct reading *reading, const struct error *error);

/*
 * Replaces the filter by that of --event and --filter, if either was given. `doubt` is NULL, or as
 * for event_filter_expect_more().
 */
int filter_from_options(struct event_filter **filter, const struct class_list *classes,
                        const struct arguments *arguments, struct error *doubt,
                        struct error *error);

/* Whether some events have no time, so that durations to and from them mean nothing. */
bool lacks_a_clock(const struct cursor *cursor);
