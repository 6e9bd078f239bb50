/* Small steps with files and folders. After a false result, errno has the cause. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* A failure is left for the next use of the path to find. */
void make_parent_folders(const char *path);

/* Makes the folder and its parents. Fails with EEXIST if the folder itself is not new. */
bool make_folder(const char *path);

/* False too of what cannot be listed. A file system's lost+found does not count. */
bool folder_is_empty(const char *path);

/* Opens a folder for readdir(), unless its name is a link. */
DIR *open_listing(int parent, const char *name);

bool write_parts_at(int fd, const struct iovec *parts, int count, off_t offset);

static inline bool write_bytes_at(int fd, const void *bytes, size_t size, off_t offset)
{
    return write_parts_at(fd, &(struct iovec){(void *)bytes, size}, 1, offset);
}
