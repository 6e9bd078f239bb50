/* What dead collectors have left in runtime folders: whether it is worth keeping, and its removal.
 */
#pragma once

#include "base/notes.h"
#include "base/text.h"
#include "recover/leftover.h"

struct worth {
    bool has_news;     /* it may hold events or losses that no trace has */
    uint64_t unstored; /* bytes of events */
    uint64_t occupied; /* what removing it would free at once */
    size_t running;    /* programs */
};

int leftover_weigh(const struct leftover *leftover, struct worth *worth, struct error *error);

/* Removes the ledger and the buffers of ended programs, and has running ones stop writing. */
int leftover_remove(const struct leftover *leftover, struct error *error);

/* Notes in its ledger that a plan's trace has been completed where it is. */
void plan_strike_out(const struct plan *plan);

/* Adds the shell word by which `recover` is told of it. */
void leftover_add_word(const struct leftover *leftover, struct text *text);

/*
 * Removes this user's leftovers that have no news, and the oldest others while their file system is
 * short of room. It notes the latter, and those that stay.
 */
void leftovers_tidy(const struct notes *notes);
