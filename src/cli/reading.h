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

#include "cli/arguments.h"
#include "ctf/cursor.h"

/* A table for struct command's `options`. */
extern const struct option_spec reading_options[];

struct reading {
    struct cursor *cursor;

    /* The rest is for reading.c. */
    const struct arguments *arguments;
    struct event_filter *filter;
    uint64_t damage_count, remark_count;
    unsigned until_progress;
    int64_t next_progress;
    bool shows_progress, progress_is_shown;
};

/* Call reading_close() afterwards, even if this fails. */
int reading_open(struct reading *reading, const struct arguments *arguments, struct error *error);

/*
 * As cursor_next(), without the events that the options leave out. It says damage and remarks on
 * standard error; every notice is still passed on. Replayed events are passed on too.
 */
int reading_next(struct reading *reading, struct item *item, struct error *error);

/*
 * Says the error, unless it is NULL, and closes the cursor. Returns the exit status: the error's,
 * else 3 if there was damage, else 0.
 */
int reading_close(struct reading *reading, const struct error *error);
