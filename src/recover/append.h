/*
 * Adds a tail's new events and a loss to a trace. They go in streams of their own, so that nothing
 * need be known of where the trace's other streams, perhaps in chunks that have gone, had got to.
 */
#pragma once

#include "recover/overlap.h"

struct appendix {
    const char *folder;
    struct text metadata;        /* what the folder has; classes are added to it */
    const struct schema *schema; /* of that text; NULL if there is no trace yet */
    uint64_t highest_stream;

    const struct tail *tail; /* may be NULL */
    const struct overlap *overlap;
    bool wants_facts;
    struct loss loss;

    /* What was added. */
    uint64_t events, facts;
    uint64_t first_time;
};

int append_to_trace(struct appendix *appendix, struct error *error);

int metadata_file_read(const char *folder, struct text *text, struct error *error);

/* By a rename, so that a crash finds either the old or the new. */
int metadata_file_write(const char *folder, const struct text *text, struct error *error);
