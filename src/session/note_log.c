#include "session/note_log.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void note_log_keep(struct note_log *log, const char *message)
{
    char *copy = strdup(message);
    if (!copy)
        return;
    pthread_mutex_lock(&log->lock);
    size_t gone = NOTES_KEPT - 1;
    while (gone > 0 && (!log->kept[gone] || strcmp(log->kept[gone], message) != 0))
        gone--;
    free(log->kept[gone]);
    memmove(&log->kept[gone], &log->kept[gone + 1], (NOTES_KEPT - 1 - gone) * sizeof(char *));
    log->kept[NOTES_KEPT - 1] = copy;
    pthread_mutex_unlock(&log->lock);
}

static void take(void *context, const char *message)
{
    struct note_log *log = context;
    pthread_mutex_lock(&log->lock);
    bool is_repeat = log->kept[NOTES_KEPT - 1] && strcmp(log->kept[NOTES_KEPT - 1], message) == 0;
    pthread_mutex_unlock(&log->lock);
    if (is_repeat)
        return;
    note_log_keep(log, message);
    log->next->take(log->next->context, message);
}

void note_log_open(struct note_log *log, const struct notes *next)
{
    *log = (struct note_log){{take, log}, next, PTHREAD_MUTEX_INITIALIZER};
}

void note_log_close(struct note_log *log)
{
    for (size_t i = 0; i < NOTES_KEPT; i++)
        free(log->kept[i]);
    pthread_mutex_destroy(&log->lock);
}

void note_log_tell(struct note_log *log, const struct notes *reader)
{
    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; i < NOTES_KEPT; i++)
        if (log->kept[i])
            reader->take(reader->context, log->kept[i]);
    pthread_mutex_unlock(&log->lock);
}
