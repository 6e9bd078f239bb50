/* Finds the buffer files in a runtime folder as they appear, and hears programs asking for help. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "buffer/folder.h"

struct file_name {
    char text[FILE_NAME_MAX];
};

struct watch {
    int folder;   /* borrowed */
    int notifier; /* readable when there is news; -1 if inotify is not to be had */
    bool must_list;
    ARRAY(struct file_name) found; /* its owner removes those it has dealt with; may repeat */
};

void watch_open(struct watch *watch, int folder);
void watch_close(struct watch *watch);

/* Adds new files to `found`. False if memory is short. */
bool watch_update(struct watch *watch);
