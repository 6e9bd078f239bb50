/* Finds the traces under some paths, compiles their metadata, and lists their stream files. */
#pragma once

#include <sys/stat.h>

#include "ctf/trace.h"

struct stream_file {
    const char *path;
    const struct trace_folder *folder;
    uint64_t size;
    bool is_in_stream; /* for the catalogue's user */

    /* What its first good packet says; all zero if it has none. */
    bool has_instance, has_sequence;
    uint64_t stream_class, instance, sequence;
    int64_t begin;
};

struct trace_folder {
    const char *path;
    struct trace *trace; /* shared by the chunks of a rotated trace */
    ARRAY(struct stream_file *) files;

    dev_t device;
    ino_t inode;
    struct stat metadata; /* as it was when it was last read */
};

/* A trace whose metadata is malformed. */
struct unreadable_trace {
    const char *path, *message;
};

/* A zeroed one is empty. Nothing is ever removed from it, and what it points to never moves. */
struct catalogue {
    struct arena arena;
    ARRAY(struct trace_folder *) folders;
    ARRAY(struct trace *) traces;
    ARRAY(const struct event_class *) classes;
    ARRAY(struct unreadable_trace) unreadable;
};

/*
 * Adds what is under the paths. Malformed metadata is an error only if no trace can be read.
 *
 * A later scan notes new folders and files, the sizes that files have by then, and new metadata; it
 * passes over metadata that cannot be read, as being half written.
 */
int catalogue_scan(struct catalogue *catalogue, const char *const *paths, size_t path_count,
                   struct error *error);
void catalogue_free(struct catalogue *catalogue);

/* Fills in what the file's first packet says. Returns 1 if it has one, 0 if not, or -1. */
int stream_file_probe(struct stream_file *file, struct error *error);
