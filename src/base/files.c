#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void make_parent_folders(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof(copy), "%s", path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
}

bool make_folder(const char *path)
{
    make_parent_folders(path);
    return mkdir(path, 0777) == 0;
}

bool folder_is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) &&
           (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
            !strcmp(entry->d_name, "lost+found")))
        ;
    closedir(folder);
    return !entry;
}

DIR *open_listing(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing && fd >= 0)
        close(fd);
    return listing;
}

bool write_parts_at(int fd, const struct iovec *parts, int count, off_t offset)
{
    /* After a short write, the rest of that part goes alone; it then fails with the cause. */
    for (size_t done = 0; count > 0;) {
        struct iovec rest = {(char *)parts->iov_base + done, parts->iov_len - done};
        ssize_t written = pwritev(fd, done ? &rest : parts, done ? 1 : count, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        offset += written;
        for (done += (size_t)written; count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
    }
    return true;
}
