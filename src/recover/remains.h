/*
 * The buffers that a dead collector held or was about to, mapped so that nothing in them changes.
 * Their programs may still be writing. It is for the thread that has the other mappings.
 */
#pragma once

#include "collector/runs.h"
#include "collector/watch.h"
#include "recover/leftover.h"

/* A buffer that cannot give what it had. */
struct casualty {
    uint32_t pid;
    const char *cause;
    bool is_damaged;
};

struct remains {
    const struct leftover *leftover;
    struct place home;
    struct watch others;            /* other users' folders */
    ARRAY(struct source *) sources; /* scanned, with their descriptions; they have no `fd` */
    ARRAY(struct casualty) casualties;
    struct kinds kinds;

    size_t running;
    uint64_t unstored; /* bytes of records */
    uint64_t occupied; /* of the file system, by the buffers of processes that have ended */
};

/* Close it even if this fails. */
int remains_open(struct remains *remains, const struct leftover *leftover, struct error *error);
void remains_close(struct remains *remains);

/* After reading: adds to the casualties the sources that are damaged, or were taken meanwhile. */
bool remains_review(struct remains *remains);

static inline uint64_t source_key(const struct source *source)
{
    return ledger_key(source->file_name, strlen(source->file_name));
}
