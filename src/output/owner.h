/* The user for whom something is done. Root's daemon touches a user's files only as that user. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    OWNER_GROUPS_MAX = 128 /* further ones are left out, which can only deny more */
};

struct owner {
    uid_t uid;
    gid_t gid;
    size_t group_count;
    gid_t groups[OWNER_GROUPS_MAX];
};

/*
 * Gives the calling thread, alone, that user's rights to files in place of its own. It does nothing
 * if the process is that user already. The thread can take root's rights back: run no program so.
 */
bool owner_become(const struct owner *owner);
