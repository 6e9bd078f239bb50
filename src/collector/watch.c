#include "collector/watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

static void listen_to(struct watch *watch, struct place *place, int folder)
{
    char path[40];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", folder);
    place->folder = folder;
    place->must_list = true;
    /* A program whose pool is filling touches its file. */
    place->notice = inotify_add_watch(watch->notifier, path, IN_MOVED_TO | IN_ATTRIB);
    watch->is_deaf |= place->notice < 0;
}

static struct place *add_place(struct watch *watch, uid_t owner)
{
    struct place *place = malloc(sizeof(*place));
    if (!place || !array_push(&watch->places, place)) {
        free(place);
        return NULL;
    }
    *place = (struct place){-1, owner, -1};
    return place;
}

bool watch_open(struct watch *watch, int folder)
{
    *watch = (struct watch){inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    struct place *place = add_place(watch, geteuid());
    if (place) {
        place->is_own = true;
        listen_to(watch, place, folder);
    }
    return place != NULL;
}

void watch_close(struct watch *watch)
{
    if (watch->notifier >= 0)
        close(watch->notifier);
    for (size_t i = 0; i < watch->places.count; i++) {
        if (!watch->places.items[i]->is_own && watch->places.items[i]->folder >= 0)
            close(watch->places.items[i]->folder);
        free(watch->places.items[i]);
    }
    free(watch->places.items);
    free(watch->found.items);
}

/* A folder counts only if it is that user's alone, and nothing is mounted on it. */
static int open_users_folder(int parent, const char *name, uid_t owner)
{
    struct stat above, status;
    if (fstat(parent, &above) < 0 || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        status.st_dev != above.st_dev)
        return -1;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0 &&
        (fstat(folder, &status) < 0 || status.st_uid != owner || status.st_mode & 022)) {
        close(folder);
        return -1;
    }
    return folder;
}

static bool is_present(const struct place *place, int parent, const char *name)
{
    struct stat ours, named;
    return place->folder >= 0 && fstat(place->folder, &ours) == 0 &&
           fstatat(parent, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && ours.st_ino == named.st_ino;
}

static bool watch_user(struct watch *watch, int parent, const char *name, uid_t owner)
{
    struct place *place = NULL;
    for (size_t i = 0; i < watch->places.count; i++)
        if (watch->places.items[i]->owner == owner)
            place = watch->places.items[i];
    if (place && (place->is_own || is_present(place, parent, name)))
        return true;

    int folder = open_users_folder(parent, name, owner);
    if (folder < 0)
        return true;
    if (!place && !(place = add_place(watch, owner))) {
        close(folder);
        return false;
    }
    if (place->folder >= 0) {
        inotify_rm_watch(watch->notifier, place->notice);
        close(place->folder);
    }
    listen_to(watch, place, folder);
    return true;
}

bool watch_other_users(struct watch *watch)
{
    DIR *parent = opendir(USUAL_PARENT);
    if (!parent)
        return true;
    bool has_memory = true;
    for (const struct dirent *entry; has_memory && (entry = readdir(parent));) {
        char usual[FOLDER_PATH_MAX];
        uid_t owner = (uid_t)strtoul(entry->d_name + strcspn(entry->d_name, "123456789"), NULL, 10);
        folder_usual_path(usual, owner);
        if (strcmp(usual + sizeof(USUAL_PARENT), entry->d_name) == 0)
            has_memory = watch_user(watch, dirfd(parent), entry->d_name, owner);
    }
    closedir(parent);
    return has_memory;
}

void watch_forget(struct watch *watch)
{
    watch->found.count = 0;
    for (size_t i = 0; i < watch->places.count; i++)
        watch->places.items[i]->must_list = true;
}

static bool add(struct watch *watch, const struct place *place, const char *name)
{
    struct file_name file = {place};
    if (!is_buffer_name(name))
        return true;
    memcpy(file.text, name, strlen(name));
    return array_push(&watch->found, file);
}

static bool list(struct watch *watch, struct place *place)
{
    DIR *folder = open_listing(place->folder, ".");
    if (!folder)
        return true; /* to be tried again */

    size_t kept = 0;
    for (size_t i = 0; i < watch->found.count; i++)
        if (watch->found.items[i].place != place || watch->found.items[i].was_held)
            watch->found.items[kept++] = watch->found.items[i];
    watch->found.count = kept;

    bool has_memory = true;
    for (const struct dirent *entry; has_memory && (entry = readdir(folder));)
        has_memory = add(watch, place, entry->d_name);
    closedir(folder);
    place->must_list = place->notice < 0;
    return has_memory;
}

static bool hear(struct watch *watch, const struct inotify_event *event)
{
    for (size_t i = 0; i < watch->places.count; i++) {
        struct place *place = watch->places.items[i];
        place->must_list |= (event->mask & IN_Q_OVERFLOW) != 0;
        if (place->notice == event->wd && event->mask & IN_MOVED_TO &&
            !add(watch, place, event->name))
            return false;
    }
    return true;
}

bool watch_update(struct watch *watch)
{
    enum {
        READS_MAX = 64 /* so that a flood of news does not keep the collector from its work */
    };
    _Alignas(struct inotify_event) char events[8192];
    ssize_t size;
    for (int reads = 0; reads < READS_MAX && watch->notifier >= 0 &&
                        (size = read(watch->notifier, events, sizeof(events))) > 0;
         reads++) {
        const struct inotify_event *event;
        for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
            event = (const struct inotify_event *)(events + at);
            if (!hear(watch, event))
                return false;
        }
    }
    for (size_t i = 0; i < watch->places.count; i++)
        if (watch->places.items[i]->must_list && !list(watch, watch->places.items[i]))
            return false;
    return true;
}
