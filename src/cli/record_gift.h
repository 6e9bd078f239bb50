/* The one folder that root gives to a user whose daemon is to write a recording. */
#pragma once

#include <sys/types.h>

/*
 * Makes the folder and its parents, gives only the folder away, and returns a descriptor of it.
 * That user may be changing the path meanwhile. Returns -1 with errno, EEXIST if it is not new.
 */
int gift_folder_make(const char *path, uid_t uid, gid_t gid);
