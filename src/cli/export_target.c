#include "cli/export_target.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

enum {
    WALK_DESCRIPTORS = 8
};

static bool make_file(const char *path)
{
    make_parent_folders(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd >= 0 && close(fd) == 0;
}

int export_target_claim(struct export_target *target, const char *path, bool is_folder,
                        struct error *error)
{
    *target = (struct export_target){.path = path};
    if (strcmp(path, "-") == 0)
        return error_usage(error, "the result cannot go to standard output; name a %s with -o",
                           is_folder ? "folder" : "file");
    if (!(is_folder ? make_folder(path) : make_file(path))) {
        if (errno != EEXIST)
            return error_from_errno(error, "cannot make %s", path);
        target->was_there = is_folder && folder_is_empty(path);
        if (!target->was_there)
            return error_fail(error,
                              "%s is there already, and eosin never overwrites anything\n"
                              "name another with -o, or remove that one.",
                              path);
    }
    target->is_claimed = true;
    return 0;
}

bool export_target_is_under(const struct export_target *target, const char *folder)
{
    char inner[PATH_MAX], outer[PATH_MAX];
    if (!realpath(target->path, inner) || !realpath(folder, outer))
        return false;
    size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 && inner[length] == '/';
}

static uint64_t bytes_found; /* nftw() passes no context */

static int add_size(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)path, (void)place;
    bytes_found += kind == FTW_F ? (uint64_t)status->st_size : 0;
    return 0;
}

uint64_t export_target_size(const struct export_target *target)
{
    bytes_found = 0;
    nftw(target->path, add_size, WALK_DESCRIPTORS, 0);
    return bytes_found;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    if (place->level > 0 && !strstr(path + place->base, "lost+found"))
        remove(path);
    return 0;
}

void export_target_discard(const struct export_target *target)
{
    if (!target->is_claimed)
        return;
    /* The walk follows no link, but the folder itself may be reached through one. */
    char real[PATH_MAX];
    if (realpath(target->path, real))
        nftw(real, remove_inner, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    if (!target->was_there)
        remove(target->path);
}
