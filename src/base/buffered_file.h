/* A file that is written through a buffer, and in which earlier bytes can still be changed. */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct buffered_file {
    struct text out; /* add to it; it follows what has been flushed */
    uint64_t flushed;
    const char *path; /* borrowed, for messages; NULL unless the file is open */
    int fd;
    int failure; /* the first errno, which the next flush reports */
};

int buffered_file_open(struct buffered_file *file, const char *path, struct error *error);

/* Opens a file with no name beside `path`, or inside it if it ends with a slash. */
int buffered_file_open_scratch(struct buffered_file *file, const char *path, struct error *error);

/* It does not flush. A zeroed file may be closed. */
void buffered_file_close(struct buffered_file *file);

static inline uint64_t buffered_file_size(const struct buffered_file *file)
{
    return file->flushed + file->out.length;
}

int buffered_file_flush(struct buffered_file *file, struct error *error);

static inline int buffered_file_flush_if_full(struct buffered_file *file, struct error *error)
{
    return file->out.length < 1 << 18 && !file->out.failed ? 0 : buffered_file_flush(file, error);
}

/* The old bytes must have been added between the same two flushes. */
void buffered_file_replace(struct buffered_file *file, uint64_t offset, const void *bytes,
                           size_t size);

/* Reads bytes that have been flushed. */
int buffered_file_read(const struct buffered_file *file, uint64_t offset, void *bytes, size_t size,
                       struct error *error);
