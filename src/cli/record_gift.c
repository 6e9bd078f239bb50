#include "cli/record_gift.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

/* Whoever may write to the parent can put another of its folders in the new one's place. */
static bool is_as_made(int folder)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof(path), "/proc/self/fd/%d", folder);
    bool is_as_made = fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                      status.st_nlink <= 2 && folder_is_empty(path);
    errno = EEXIST;
    return is_as_made;
}

static void close_keeping_errno(int fd)
{
    int code = errno;
    close(fd);
    errno = code;
}

static int make_within(int parent, const char *name, uid_t uid, gid_t gid)
{
    if (mkdirat(parent, name, 0777) < 0)
        return -1;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || (is_as_made(folder) && fchown(folder, uid, gid) == 0))
        return folder;
    close_keeping_errno(folder);
    return -1;
}

int gift_folder_make(const char *path, uid_t uid, gid_t gid)
{
    char above[PATH_MAX], name[PATH_MAX];
    if (snprintf(above, sizeof(above), "%s", path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    snprintf(name, sizeof(name), "%s", above);
    make_parent_folders(path);
    int parent = open(dirname(above), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return -1;
    int folder = make_within(parent, basename(name), uid, gid);
    close_keeping_errno(parent);
    return folder;
}
