/* The process's file in the runtime folder, and its few dealings with a collector outside it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Maps a new file, in place of a parent's if there is one, so that sites keep their gates. Failing
 * that, it maps memory in which every gate stays off, and leaves word of the cause.
 */
void file_create(void);

/* A new file has this much of the gates and of the loss counts reserved. */
enum {
    FILE_FIRST_PAGE = 4096
};

/* Replaces a file that turns out too small by memory in which every gate stays off. */
void file_give_up(int code);

/* Gives the file its real name, under which a collector finds it whole. */
void file_announce(void);

/* Reserves and maps a range's pages. Touching one that a full file system refuses is SIGBUS. */
bool file_reserve(void *start, size_t size);

/* The same for an area that grows, of which `*reserved` bytes are reserved already. */
bool file_grow(void *area, size_t *reserved, size_t size);

void file_wake_collector(void);

enum liveness {
    COLLECTOR_DEAD,
    COLLECTOR_ALIVE,
    COLLECTOR_UNKNOWN
};

/* Unknown if the folder is out of reach, as after chroot() or setuid(). */
enum liveness file_collector_liveness(void);

void file_remove_if_unwanted(void);
