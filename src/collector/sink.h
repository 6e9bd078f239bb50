/* Where a session's metadata and packets go. */
#pragma once

#include <sys/uio.h>

#include "base/error.h"

/*
 * A call that fails leaves what was put before it whole, and may be tried again. A stream has a
 * number below SINK_STREAMS, and a name that goes with that number.
 */
enum {
    SINK_STREAMS = 64
};

struct sink {
    /* Replaces the metadata. */
    int (*put_metadata)(struct sink *sink, const char *text, size_t size, struct error *error);
    /* Adds one packet, given in parts. */
    int (*put_packet)(struct sink *sink, unsigned stream, const char *name,
                      const struct iovec *parts, int count, struct error *error);
    /* Makes room, if it can, for the last small packets that say what was lost. */
    void (*prepare_end)(struct sink *sink);
    void (*close)(struct sink *sink);
};

/* A CTF trace in a folder, which is made if need be and must be empty. */
int folder_sink_open(struct sink **out, const char *path, struct error *error);

/* Undoes folder_sink_open(), for a recording that never began. */
void folder_sink_discard(struct sink *base);
