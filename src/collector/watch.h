/* Finds the buffer files in runtime folders as they appear, and hears programs asking for help. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"
#include "buffer/folder.h"

/* A runtime folder. It lasts as long as the watch. */
struct place {
    int folder; /* -1 while a user's has gone */
    uid_t owner;
    int notice; /* inotify's number for it, or -1 */
    bool is_own, must_list;
};

struct file_name {
    const struct place *place;
    char text[FILE_NAME_MAX];
    bool was_held; /* by another collector, when it was first found */
};

struct watch {
    int notifier; /* readable when there is news; -1 if inotify is not to be had */
    bool is_deaf; /* to some folder, which has to be listed each time */
    ARRAY(struct place *) places;
    ARRAY(struct file_name) found; /* its owner removes those it has dealt with; may repeat */
};

/* The folder is borrowed. Like those below, it is false if memory is short. */
bool watch_open(struct watch *watch, int folder);
void watch_close(struct watch *watch);

/* Watches the usual folder of each other user too, as far as they exist by now. */
bool watch_other_users(struct watch *watch);

/* Has the next update find every file, new or not. */
void watch_forget(struct watch *watch);

/* Adds new files to `found`. */
bool watch_update(struct watch *watch);
