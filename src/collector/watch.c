#include "collector/watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

void watch_open(struct watch *watch, int folder)
{
    *watch = (struct watch){folder, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .must_list = true};
    char path[40];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", folder);
    /* A program whose pool is filling touches its file. */
    if (watch->notifier >= 0 &&
        inotify_add_watch(watch->notifier, path, IN_MOVED_TO | IN_ATTRIB) < 0) {
        close(watch->notifier);
        watch->notifier = -1;
    }
}

void watch_close(struct watch *watch)
{
    if (watch->notifier >= 0)
        close(watch->notifier);
    free(watch->found.items);
}

static bool add(struct watch *watch, const char *name)
{
    struct file_name file = {""};
    if (!is_buffer_name(name))
        return true;
    memcpy(file.text, name, strlen(name));
    return array_push(&watch->found, file);
}

static bool list(struct watch *watch)
{
    int fd = openat(watch->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return true; /* to be tried again */
    }
    bool has_memory = true;
    watch->found.count = 0;
    for (const struct dirent *entry; has_memory && (entry = readdir(folder));)
        has_memory = add(watch, entry->d_name);
    closedir(folder);
    watch->must_list = watch->notifier < 0;
    return has_memory;
}

bool watch_update(struct watch *watch)
{
    _Alignas(struct inotify_event) char events[8192];
    ssize_t size;
    while (watch->notifier >= 0 && (size = read(watch->notifier, events, sizeof(events))) > 0) {
        const struct inotify_event *event;
        for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
            event = (const struct inotify_event *)(events + at);
            watch->must_list |= (event->mask & IN_Q_OVERFLOW) != 0;
            if (event->mask & IN_MOVED_TO && !add(watch, event->name))
                return false;
        }
    }
    return !watch->must_list || list(watch);
}
