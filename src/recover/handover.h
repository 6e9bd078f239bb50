/*
 * For a daemon that follows a killed one, before it holds any program: completes the traces of the
 * sessions that it resumes where they are. It is for the collector's thread.
 */
#pragma once

#include "base/notes.h"
#include "output/owner.h"
#include "recover/leftover.h"

/* Start with `{.notes = ...}`. */
struct handover {
    const struct notes *notes;
    leftover_list leftovers;
    bool is_stuck; /* an output hangs, and a thread that waits for it still uses the leftovers */
};

void handover_begin(struct handover *handover, const char *runtime);

/* Completes the traces that were being stored in that folder, with its owner's rights. */
void handover_complete(struct handover *handover, const char *folder, const struct owner *owner);

/* Removes what no trace needs any more. */
void handover_end(struct handover *handover);
