/*
 * The hidden file's first line is "ID TIME SIZE NAME". Each further one is a file or, with a slash
 * at its end, a folder, which comes after its contents.
 */
#include "trigger/snapshot_space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "buffer/stamps.h"

#define INVENTORY ".eosin-trigger"

enum {
    INVENTORY_SIZE = 4096,
    DEPTH_MAX = 8
};

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static uint64_t space_taken(const struct stat *status)
{
    uint64_t allocated = (uint64_t)status->st_blocks * 512;
    return allocated > (uint64_t)status->st_size ? allocated : (uint64_t)status->st_size;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEPTH_MAX */
static uint64_t list_files(DIR *folder, const char *prefix, int depth, struct text *lines)
{
    struct stat status;
    uint64_t size = fstat(dirfd(folder), &status) == 0 ? space_taken(&status) : 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        char path[PATH_MAX];
        bool is_folder = S_ISDIR(status.st_mode);
        snprintf(path, sizeof(path), "%s%s%s", prefix, entry->d_name, is_folder ? "/" : "");
        DIR *inner =
            is_folder && depth < DEPTH_MAX ? open_listing(dirfd(folder), entry->d_name) : NULL;
        size += inner ? list_files(inner, path, depth + 1, lines) : space_taken(&status);
        if (inner)
            closedir(inner);
        text_format(lines, "%s\n", path);
    }
    return size;
}

static int write_inventory(const struct snapshot_space *space, struct kept_snapshot *snapshot,
                           struct error *error)
{
    DIR *folder = open_listing(AT_FDCWD, snapshot->path);
    if (!folder)
        return error_from_errno(error, "cannot measure snapshot %s", snapshot->path);
    struct text lines = {0}, whole = {0};
    snapshot->size = list_files(folder, "", 0, &lines) + INVENTORY_SIZE;
    text_format(&whole, "%016" PRIx64 " %" PRIu64 " %" PRIu64 " %s\n%s", space->id, snapshot->time,
                snapshot->size, last_name(snapshot->path), text_string(&lines));

    int result = 0;
    int fd = openat(dirfd(folder), INVENTORY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (lines.failed || whole.failed)
        result = error_no_memory(error);
    else if (fd < 0 || !write_bytes_at(fd, whole.data, whole.length, 0))
        result = error_from_errno(error, "cannot write %s/" INVENTORY, snapshot->path);
    if (fd >= 0)
        close(fd);
    closedir(folder);
    text_free(&lines);
    text_free(&whole);
    return result;
}

static bool is_own(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid();
}

/* Returns the inventory, read up to its second line, if the snapshot is this trigger's. */
static FILE *open_inventory(const struct snapshot_space *space, int folder,
                            struct kept_snapshot *snapshot)
{
    int fd = openat(folder, INVENTORY, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *file = fd >= 0 && is_own(folder) && is_own(fd) ? fdopen(fd, "r") : NULL;
    if (!file) {
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    char line[PATH_MAX], *at = line;
    if (fgets(line, sizeof(line), file) && strtoull(line, &at, 16) == space->id) {
        snapshot->time = strtoull(at, &at, 10);
        snapshot->size = strtoull(at, &at, 10);
        at[strcspn(at, "\n")] = '\0';
        if (*at == ' ' && strcmp(at + 1, last_name(snapshot->path)) == 0)
            return file;
    }
    fclose(file);
    return NULL;
}

static int open_snapshot(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool recognises(const struct snapshot_space *space, struct kept_snapshot *snapshot)
{
    int folder = open_snapshot(snapshot->path);
    if (folder < 0)
        return false;
    FILE *inventory = open_inventory(space, folder, snapshot);
    bool is_recognised = inventory != NULL;
    if (inventory)
        fclose(inventory);
    close(folder);
    return is_recognised;
}

/* Returns 1, or 0 if it is no longer there or no longer the trigger's, or -1. */
static int remove_snapshot(const struct snapshot_space *space, struct kept_snapshot snapshot,
                           struct error *error)
{
    int folder = open_snapshot(snapshot.path);
    if (folder < 0)
        return 0;
    FILE *inventory = open_inventory(space, folder, &snapshot);
    int result = inventory != NULL;
    for (char line[PATH_MAX]; inventory && fgets(line, sizeof(line), inventory);) {
        size_t length = strcspn(line, "\n");
        line[length] = '\0';
        if (length && unlinkat(folder, line, line[length - 1] == '/' ? AT_REMOVEDIR : 0) < 0 &&
            errno != ENOENT && errno != ENOTEMPTY)
            result = error_from_errno(error, "cannot remove the old snapshot %s", snapshot.path);
    }
    if (result > 0) {
        unlinkat(folder, INVENTORY, 0);
        rmdir(snapshot.path);
    }
    if (inventory)
        fclose(inventory);
    close(folder);
    return result;
}

/* It takes the path over. */
static bool keep(struct snapshot_space *space, struct kept_snapshot snapshot)
{
    if (!array_push(&space->kept, snapshot)) {
        free(snapshot.path);
        return false;
    }
    space->size += snapshot.size;
    return true;
}

static int oldest_first(const void *left, const void *right)
{
    const struct kept_snapshot *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static bool adopt_neighbours(struct snapshot_space *space, const char *path)
{
    char *parent = strndup(path, (size_t)(last_name(path) - path));
    for (size_t i = 0; parent && i < space->searched.count; i++) {
        if (strcmp(space->searched.items[i], parent) == 0) {
            free(parent);
            return true;
        }
    }
    if (!parent || !array_push(&space->searched, parent)) {
        free(parent);
        return false;
    }

    DIR *folder = opendir(*parent ? parent : ".");
    bool has_memory = true;
    for (const struct dirent *entry; has_memory && folder && (entry = readdir(folder));) {
        struct kept_snapshot found = {0};
        if (asprintf(&found.path, "%s%s", parent, entry->d_name) < 0)
            has_memory = false;
        else if (recognises(space, &found))
            has_memory = keep(space, found);
        else
            free(found.path);
    }
    if (folder)
        closedir(folder);
    if (space->kept.count)
        qsort(space->kept.items, space->kept.count, sizeof(struct kept_snapshot), oldest_first);
    return has_memory;
}

/* Those that the user has removed or renamed take no space of the trigger's. */
static void sweep(struct snapshot_space *space)
{
    enum {
        FEW = 256
    };
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (space->kept.count > FEW && now - space->last_sweep < NS_PER_S)
        return;
    space->last_sweep = now;
    size_t count = 0;
    for (size_t i = 0; i < space->kept.count; i++) {
        struct kept_snapshot snapshot = space->kept.items[i];
        if (lstat(snapshot.path, &(struct stat){0}) == 0) {
            space->kept.items[count++] = snapshot;
        } else {
            space->size -= snapshot.size;
            free(snapshot.path);
        }
    }
    space->kept.count = count;
}

int snapshot_space_add(struct snapshot_space *space, const char *path, uint64_t *removed,
                       struct error *error)
{
    struct kept_snapshot added = {strdup(path), clock_ns(CLOCK_REALTIME)};
    int result = added.path && adopt_neighbours(space, path) ? write_inventory(space, &added, error)
                                                             : error_no_memory(error);
    if (space->size + added.size > space->limit)
        sweep(space);

    size_t gone = 0;
    for (; gone < space->kept.count && space->size + added.size > space->limit; gone++) {
        struct kept_snapshot oldest = space->kept.items[gone];
        int outcome = remove_snapshot(space, oldest, error);
        *removed += outcome > 0;
        result = outcome < 0 ? -1 : result;
        space->size -= oldest.size;
        free(oldest.path);
    }
    space->kept.count -= gone;
    if (gone)
        memmove(space->kept.items, space->kept.items + gone, space->kept.count * sizeof(added));
    if (added.path && !keep(space, added))
        return error_no_memory(error);
    return result;
}

void snapshot_space_free(struct snapshot_space *space)
{
    for (size_t i = 0; i < space->kept.count; i++)
        free(space->kept.items[i].path);
    for (size_t i = 0; i < space->searched.count; i++)
        free(space->searched.items[i]);
    free(space->kept.items);
    free(space->searched.items);
}
