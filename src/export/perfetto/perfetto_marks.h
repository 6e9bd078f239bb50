/*
 * The flow ids that packets are to get. They are added in any order, and then taken in the order of
 * the packets. Any number of them are sorted in a fixed amount of memory, through a scratch file.
 */
#pragma once

#include "base/array.h"
#include "export/perfetto/perfetto_file.h"

struct flow_mark {
    uint64_t packet; /* its offset */
    uint64_t id : 63;
    uint64_t terminates : 1;
};

/* Start with a zeroed one, and open its file. */
struct perfetto_marks {
    struct perfetto_file file;         /* sorted runs, all of one length but the last */
    ARRAY(struct flow_mark) in_memory; /* the next run; later, a window on each run */
    ARRAY(struct mark_run) runs;       /* a heap, with the run whose mark is next at its top */
};

int perfetto_marks_add(struct perfetto_marks *marks, struct flow_mark mark, struct error *error);

/* Ends the adding. */
int perfetto_marks_sort(struct perfetto_marks *marks, struct error *error);

/* Returns the next one, or NULL after the last. It is valid until it has been passed. */
const struct flow_mark *perfetto_marks_peek(const struct perfetto_marks *marks);
int perfetto_marks_pass(struct perfetto_marks *marks, struct error *error);

void perfetto_marks_free(struct perfetto_marks *marks);
