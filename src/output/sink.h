/* Where a trace's metadata and packets go. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "base/error.h"

/*
 * A call that fails leaves what was put before it whole, and may be tried again. A stream has a
 * number below STREAM_COUNT, and a name that goes with that number.
 */
struct sink {
    /* Replaces the metadata. */
    int (*put_metadata)(struct sink *sink, const char *text, size_t size, struct error *error);
    /* Adds one packet, given in parts. */
    int (*put_packet)(struct sink *sink, unsigned stream, const char *name,
                      const struct iovec *parts, int count, struct error *error);
    /* Makes room, if it can, for the last small packets that say what was lost. */
    void (*prepare_end)(struct sink *sink);
    void (*close)(struct sink *sink);
    /* May be NULL. Fails, once, if what was put has been removed; the sink then starts afresh. */
    int (*check)(struct sink *sink, struct error *error);
};

/* With a size, a stream goes to numbered files; with a count too, only its newest are kept. */
struct file_limits {
    uint64_t size, count;
};

/*
 * A CTF trace in a folder, which is made if need be and must be empty. That is first tried when the
 * sink is used, and again at each use until it works. Returns NULL if memory is short.
 */
struct sink *folder_sink_create(const char *path, struct file_limits limits);

/* The same, but it makes the folder at once. */
int folder_sink_open(struct sink **out, const char *path, struct error *error);

/* Removes all that the sink has written, and the folder if it made that. */
void folder_sink_discard(struct sink *base);

/* Closes its files. At its next use it starts afresh, with the room that it holds for the end. */
void folder_sink_restart(struct sink *base);

/* False if it has a folder, and its path no longer leads there. */
bool folder_sink_is_in_place(const struct sink *base);
