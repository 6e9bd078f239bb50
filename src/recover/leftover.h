/* Finds collectors' ledgers, and reads them without trusting them. Nothing here changes a file. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "buffer/folder.h"
#include "recover/plan.h"

/* No machine has been up for this long, and readers cannot add the time of day to much more. */
#define UPTIME_MAX (UINT64_C(1) << 61)

struct leftover {
    char folder[PATH_MAX], name[FILE_NAME_MAX];
    struct stat status;
    bool is_live;       /* its collector still runs; only the header and the plans are read then */
    const char *damage; /* or NULL; a damaged one has no plans */
    uint64_t until;     /* when the folder's next collector began; UINT64_MAX if there is none */

    struct arena arena;
    struct ledger_header header;
    plan_list plans;
    ARRAY(struct clock_sample) samples; /* in order */
    ARRAY(struct ledger_entry) entries; /* by key */
    ARRAY(struct ledger_loss) losses;
};

/* Oldest first. A zeroed list is empty. */
typedef ARRAY(struct leftover *) leftover_list;

/* Adds those of a runtime folder and of the private ones in it. There may be no such folder. */
int leftovers_find(leftover_list *list, const char *folder, struct error *error);

/* The same for every folder that this user's collectors use; for root, every user's too. */
int leftovers_find_usual(leftover_list *list, struct error *error);
void leftovers_free(leftover_list *list);

/* Returns the plan of the trace with that UUID, or NULL. */
struct plan *leftovers_find_plan(const leftover_list *list, const uint8_t *uuid);

/* Returns a plan that is not done, unless another has the same events; or NULL. */
const struct plan *leftover_find_waiting(const struct leftover *leftover);

/* Returns NULL if there is none. `number` only counts for ENTRY_LOSSES. */
const struct ledger_entry *leftover_entry(const struct leftover *leftover, uint64_t key,
                                          enum ledger_subject subject, uint32_t number);

/* Whether its times can be compared with the present. */
bool is_this_boot(const uint8_t *boot);
