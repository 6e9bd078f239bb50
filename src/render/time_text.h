/* Points in time as text, in the forms that babeltrace2 has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

enum {
    TIME_TEXT_MAX = 80 /* room for any of these */
};

/* Fill in the first three; with none it gives the local time of day. */
struct time_style {
    bool seconds; /* from the clock's origin */
    bool date, gmt;

    /* The text of the last second that was written, since the next time is likely to be in it. */
    int64_t second;
    unsigned length;
    char prefix[40];
};

/* These return the end of what they wrote, and add no NUL. */
char *time_text(char *out, struct time_style *style, int64_t ns);
char *time_text_seconds(char *out, int64_t ns); /* 1.500000000 */

void time_text_add(struct text *out, struct time_style *style, int64_t ns);
