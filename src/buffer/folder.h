/*
 * The runtime folder, through which programs and collectors find each other, and the locks that say
 * who is alive. Pids would not do: they mean nothing across containers.
 *
 * A program holds an flock() on its file, which lasts as long as its mapping. A collector holds a
 * record lock on each file that it reads, and on its notice. Nothing here allocates.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RUNTIME_VARIABLE "EOSIN_RUNTIME_DIR"
#define USUAL_PARENT "/dev/shm"
#define ROOTS_FOLDER USUAL_PARENT "/eosin-0"
#define CONTROL_NAME "control" /* the daemon's socket */
#define NOTICE_NAME "collector"
#define BUFFER_SUFFIX ".eosin"
#define DRAFT_SUFFIX "~" /* follows that, until the file is set up */

enum {
    FOLDER_PATH_MAX = 960,
    FILE_NAME_MAX = 64
};

/* What is not locked yet, but younger than this, may be in the making. */
enum {
    SETUP_SECONDS = 60
};

enum {
    KEEP_SECONDS = 7 * 24 * 3600
};

/* Where a user's folder is, unless RUNTIME_VARIABLE says otherwise. */
void folder_usual_path(char path[FOLDER_PATH_MAX], uint32_t uid);

/* Writes the folder's absolute path. False, with errno set, if there can be none. */
bool folder_path(char path[FOLDER_PATH_MAX]);

/*
 * Opens the folder, making it if need be. Returns -1 and sets errno if it cannot, to EPERM if the
 * folder is another user's or others can write to it.
 */
int folder_open(const char *path);

bool is_buffer_name(const char *name);
bool is_draft_name(const char *name);

/* True if no process maps the file. The caller then holds its lock until it closes `fd`. */
bool buffer_is_orphan(int fd);

bool collector_lock_take(int fd);
bool collector_lock_is_held(int fd);

/*
 * Removes a dead process's file or draft. One that was being recorded is left for KEEP_SECONDS, for
 * its collector or for `recover`.
 */
void folder_remove_if_abandoned(int folder, const char *name);

/* The same for a few of the folder's files. */
void folder_sweep(int folder, uint32_t random);

/* Writes a number's digits and a NUL, and returns the NUL's place. snprintf() may allocate. */
char *put_decimal(char *at, uint32_t number);
