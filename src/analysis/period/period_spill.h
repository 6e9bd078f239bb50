/*
 * Lines of a log that wait in temporary files, and are then given back in the order of their
 * numbers, or of their adding where those are equal. The files have no name, and are in $TMPDIR or
 * else /var/tmp, since /tmp may be in memory.
 */
#pragma once

#include "analysis/period/period_record.h"
#include "base/pair_sort.h"

/* A zeroed one is empty, and has no files. */
struct period_spill {
    struct text folder;
    struct buffered_file lines;
    struct pair_sort places; /* each line's number and offset */

    struct text window; /* on the lines, for reading them back */
    uint64_t window_offset;
};

static inline bool period_spill_is_used(const struct period_spill *spill)
{
    return spill->lines.path != NULL;
}

/* It copies the line, but not the periods and the group that the line points to. */
int period_spill_add(struct period_spill *spill, const struct period_record *line,
                     struct error *error);

/* Gives every line to `take`. Nothing may be added afterwards. */
int period_spill_replay(struct period_spill *spill, period_line_taker *take, void *context,
                        struct error *error);
void period_spill_free(struct period_spill *spill);
