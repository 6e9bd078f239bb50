/* Recovers all that is in a folder, or that it leads to, into another. docs/recovering.md has more.
 */
#pragma once

#include "recover/repair.h"

struct recovered_trace {
    const char *path;
    struct repair_counts counts;
};

/* Fill the first three members, and leave the rest zero. */
struct recovery {
    const char *folder;  /* a trace's, a session's, or a runtime folder */
    const char *runtime; /* where to look for a trace's buffers; NULL for the usual places */
    const struct notes *notes;

    struct arena arena;
    leftover_list leftovers;
    bool is_runtime;
    ARRAY(struct recovered_trace) traces;
    bool met_damage;

    /* For recovery.c. */
    ARRAY(struct recovery_root *) roots;
};

/* Finds what there is. It fails if there is nothing, or only what a collector is still writing. */
int recovery_survey(struct recovery *recovery, struct error *error);

/* Returns a folder that is to be read and has that path within it, or NULL. */
const char *recovery_find_reader_of(const struct recovery *recovery, const char *path);

/* The output is an empty folder. */
int recovery_write(struct recovery *recovery, const char *output, struct error *error);

/*
 * Removes the leftovers of which the survey has found every trace, and returns their number. One
 * whose ledger is damaged goes only if it `discards`.
 */
int recovery_remove(struct recovery *recovery, bool discards, struct error *error);

void recovery_free(struct recovery *recovery);
