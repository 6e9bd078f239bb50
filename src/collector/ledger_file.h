/*
 * Makes a ledger's file, and finds room in it. A page is reserved before it is touched, so a full
 * file system costs only what `recover` can later tell.
 */
#pragma once

#include "base/text.h"
#include "collector/ledger_layout.h"
#include "collector/mapping.h"
#include "collector/runtime.h"

struct ledger_area {
    size_t next, capacity; /* the second is of the part that is reserved */
    bool is_final;
};

/* A zeroed one has no file. It must not move while it has one. */
struct ledger {
    struct ledger_file *file;
    struct mapping mapping;
    int fd, folder;
    char name[FILE_NAME_MAX];
    struct ledger_area samples, entries, losses;

    /* For ledger.c. */
    uint64_t sampled; /* the clock map's count, as far as it has been copied */
    uint64_t touched;
    bool has_told_failure;
};

/* Keeps the compiler from moving stores across it, which is all that a kill could reveal. */
static inline void ledger_in_order(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

bool is_ledger_name(const char *name);

/* False, with errno set, if it cannot. The caller fills the header's last members. */
bool ledger_file_create(struct ledger *ledger, const struct runtime *runtime);
void ledger_file_remove(struct ledger *ledger);

void ledger_file_add_sample(struct ledger *ledger, struct clock_sample sample);

/* Returns the place of the oldest loss, or an empty one. */
struct ledger_loss *ledger_file_next_loss(struct ledger *ledger);

/* Returns NULL, and marks the ledger as incomplete, if there is no room. */
struct ledger_entry *ledger_file_add_entry(struct ledger *ledger, struct ledger_entry entry);

/* Replaces the channels' description in one step. If it cannot, no channel is described. */
void ledger_file_describe(struct ledger *ledger, const struct text *channels);
