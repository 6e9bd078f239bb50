/* The latest notes about something, for a user who asks later. Any thread may use one. */
#pragma once

#include <pthread.h>

#include "base/notes.h"

enum {
    NOTES_KEPT = 8
};

struct note_log {
    struct notes notes; /* adds to it */
    const struct notes *next;
    pthread_mutex_t lock;
    char *kept[NOTES_KEPT]; /* oldest first; NULL where there is none */
};

/* Each note also goes on to `next`. The struct must stay where it is. */
void note_log_open(struct note_log *log, const struct notes *next);
void note_log_close(struct note_log *log);

/* Keeps a note without passing it on. One that is there already becomes the newest. */
void note_log_keep(struct note_log *log, const char *message);

/* Gives the kept notes, oldest first. */
void note_log_tell(struct note_log *log, const struct notes *reader);
