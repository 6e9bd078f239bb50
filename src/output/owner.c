#include "output/owner.h"

#include <sys/syscall.h>
#include <unistd.h>

/* The first calls of some 32-bit processors take ids of 16 bits. */
#ifdef SYS_setresuid32
#define SET_GROUPS SYS_setgroups32
#define SET_GIDS SYS_setresgid32
#define SET_UIDS SYS_setresuid32
#else
#define SET_GROUPS SYS_setgroups
#define SET_GIDS SYS_setresgid
#define SET_UIDS SYS_setresuid
#endif

/*
 * libc's functions would change every thread. The real and saved user stay, or else that user could
 * send the thread, and so the whole process, a signal.
 */
bool owner_become(const struct owner *owner)
{
    return owner->uid == geteuid() ||
           (syscall(SET_GROUPS, owner->group_count, owner->groups) == 0 &&
            syscall(SET_GIDS, (gid_t)-1, owner->gid, (gid_t)-1) == 0 &&
            syscall(SET_UIDS, (uid_t)-1, owner->uid, (uid_t)-1) == 0);
}
