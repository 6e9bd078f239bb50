/*
 * The whole terminal, for a display that is drawn again and again. However the process is ended or
 * suspended by a signal that can be caught, the terminal is first put back as it was.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct screen_size {
    size_t columns, rows;
};

/* Whether standard output is a terminal that can do it. */
bool screen_is_possible(void);

/* Until it is closed, Ctrl-C ends the process with status 0. */
void screen_open(void);
void screen_close(void);

struct screen_size screen_size(void);

/* Replaces what is shown by these lines, which must fit. */
int screen_draw(const struct text *lines, struct error *error);

enum screen_news {
    SCREEN_TIME_IS_UP,
    SCREEN_NEEDS_DRAWING,
    SCREEN_QUIT,
};

/* `deadline` is of CLOCK_MONOTONIC. */
enum screen_news screen_wait(uint64_t deadline);
