/* The buffers that a collector has found and does not hold, and why. A zeroed list is empty. */
#pragma once

#include "buffer/layout.h"
#include "collector/watch.h"

struct refusal {
    struct file_name file; /* `was_held` if it is to be taken once the other collector lets go */
    uint32_t pid;
    char name[NAME_SIZE];
    char *reason; /* NULL if the process is of no interest */
};

struct refusals {
    ARRAY(struct refusal) all;
};

/* `name` and `reason` may be NULL. Like the next, it is false if memory is short. */
bool refusals_add(struct refusals *refusals, const struct file_name *file, uint32_t pid,
                  const char *name, const char *reason);

/* Forgets the files that have gone, and gives those that have come free back to the watch. */
bool refusals_review(struct refusals *refusals, struct watch *watch);

bool refusals_have(const struct refusals *refusals, const struct file_name *file);
void refusals_clear(struct refusals *refusals);

/* Whether it is another user's folder, in which that user's own daemon is recording. */
bool place_has_own_collector(const struct place *place);
