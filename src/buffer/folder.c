#include "buffer/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "buffer/layout.h"

char *put_decimal(char *at, uint32_t number)
{
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        at++;
    char *end = at + 1;
    *end = '\0';
    do
        *at-- = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

void folder_usual_path(char path[FOLDER_PATH_MAX], uint32_t uid)
{
    put_decimal(stpcpy(path, USUAL_PARENT "/eosin-"), uid);
}

bool folder_path(char path[FOLDER_PATH_MAX])
{
    const char *chosen = secure_getenv(RUNTIME_VARIABLE);
    if (!chosen || !*chosen) {
        folder_usual_path(path, geteuid());
        return true;
    }

    /* The program may change its directory later. */
    size_t start = 0;
    if (*chosen != '/') {
        if (!getcwd(path, FOLDER_PATH_MAX - 1))
            return false;
        start = strlen(path);
        path[start++] = '/';
    }
    /* With a slash at the end, open() would follow a link. */
    size_t length = strlen(chosen);
    while (length > 1 && chosen[length - 1] == '/')
        length--;
    if (start + length >= FOLDER_PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + start, chosen, length);
    path[start + length] = '\0';
    return true;
}

int folder_open(const char *path)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int folder = open(path, flags);
    if (folder < 0 && errno == ENOENT && (mkdir(path, 0700) == 0 || errno == EEXIST))
        folder = open(path, flags);
    if (folder < 0)
        return -1;

    struct stat status;
    if (fstat(folder, &status) < 0 || status.st_uid != geteuid() || (status.st_mode & 022)) {
        close(folder);
        errno = EPERM;
        return -1;
    }
    return folder;
}

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0 && strlen(name) < FILE_NAME_MAX;
}

bool is_buffer_name(const char *name)
{
    return has_suffix(name, BUFFER_SUFFIX);
}

bool is_draft_name(const char *name)
{
    return has_suffix(name, BUFFER_SUFFIX DRAFT_SUFFIX);
}

bool buffer_is_orphan(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

bool collector_lock_take(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

bool collector_lock_is_held(int fd)
{
    /* Only a write lock counts, since anyone may take a read lock on root's notice. */
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void folder_remove_if_abandoned(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    /* A young draft may not be locked yet, and trying its lock could keep its maker from that. */
    uint32_t selected = 0;
    time_t least_age = SETUP_SECONDS;
    if (!is_draft_name(name)) {
        off_t offset = offsetof(struct buffer_header, selection.size);
        least_age =
            pread(fd, &selected, sizeof(selected), offset) > 0 && selected ? KEEP_SECONDS : 0;
    }
    struct stat status;
    if ((!least_age || (fstat(fd, &status) == 0 && time(NULL) - status.st_mtime > least_age)) &&
        buffer_is_orphan(fd))
        unlinkat(folder, name, 0);
    close(fd);
}

/* Each process leaves at most one file and looks at several, so leftovers cannot pile up. */
void folder_sweep(int folder, uint32_t random)
{
    enum {
        LOOKS = 4,
        SHORTEST_ENTRY = 24
    };
    _Alignas(struct dirent64) char entries[2048];
    const char *names[sizeof(entries) / SHORTEST_ENTRY];
    uint32_t count = 0;

    long size = syscall(SYS_getdents64, folder, entries, sizeof(entries));
    for (long at = 0; at < size;) {
        const char *name = entries + at + offsetof(struct dirent64, d_name);
        unsigned short length;
        memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof(length));
        if (is_buffer_name(name) || is_draft_name(name))
            names[count++] = name;
        at += length;
    }
    for (uint32_t i = 0; i < count && i < LOOKS; i++)
        folder_remove_if_abandoned(folder, names[(random % count + i) % count]);
}
