#include "collector/refusals.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/source.h"

bool refusals_add(struct refusals *refusals, const struct file_name *file, uint32_t pid,
                  const char *name, const char *reason)
{
    struct refusal refusal = {*file, pid, .reason = reason ? strdup(reason) : NULL};
    snprintf(refusal.name, sizeof(refusal.name), "%s", name ? name : "");
    if ((refusal.reason || !reason) && array_push(&refusals->all, refusal))
        return true;
    free(refusal.reason);
    return false;
}

static bool is_held(int folder, const char *name)
{
    int fd = source_open_file(folder, name);
    bool held = fd >= 0 && collector_lock_is_held(fd);
    if (fd >= 0)
        close(fd);
    return held;
}

bool place_has_own_collector(const struct place *place)
{
    return !place->is_own && is_held(place->folder, NOTICE_NAME);
}

bool refusals_review(struct refusals *refusals, struct watch *watch)
{
    if (!array_reserve(&watch->found, watch->found.count + refusals->all.count))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < refusals->all.count; i++) {
        const struct refusal *refusal = &refusals->all.items[i];
        const struct file_name *file = &refusal->file;
        bool exists =
            fstatat(file->place->folder, file->text, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
        if (exists && (!file->was_held || place_has_own_collector(file->place) ||
                       is_held(file->place->folder, file->text))) {
            refusals->all.items[kept++] = *refusal;
            continue;
        }
        if (exists)
            watch->found.items[watch->found.count++] = *file;
        free(refusal->reason);
    }
    refusals->all.count = kept;
    return true;
}

bool refusals_have(const struct refusals *refusals, const struct file_name *file)
{
    for (size_t i = 0; i < refusals->all.count; i++) {
        const struct file_name *other = &refusals->all.items[i].file;
        if (other->place == file->place && strcmp(other->text, file->text) == 0)
            return true;
    }
    return false;
}

void refusals_clear(struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->all.count; i++)
        free(refusals->all.items[i].reason);
    free(refusals->all.items);
    *refusals = (struct refusals){0};
}
