#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "collector/sink.h"

enum {
    RESERVE_SIZE = 64 << 10
};

#define DRAFT_NAME ".metadata"

struct folder_sink {
    struct sink sink;
    char *path;
    bool made_folder;
    int folder;
    int reserve; /* a nameless file that holds space for the end */
    struct {
        int fd;
        off_t size;
    } streams[SINK_STREAMS];
};

/* By a rename, so that a reader or a crash finds either the old metadata or the new. */
static int put_metadata(struct sink *base, const char *text, size_t size, struct error *error)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    int fd = openat(sink->folder, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                    0666);
    bool written = fd >= 0 && write_bytes_at(fd, text, size, 0);
    if (fd >= 0 && close(fd) < 0)
        written = false;
    if (written && renameat(sink->folder, DRAFT_NAME, sink->folder, "metadata") == 0)
        return 0;
    (void)error_from_errno(error, "cannot write %s/metadata", sink->path);
    unlinkat(sink->folder, DRAFT_NAME, 0);
    return -1;
}

static int put_packet(struct sink *base, unsigned stream, const char *name,
                      const struct iovec *parts, int count, struct error *error)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    int *fd = &sink->streams[stream].fd;
    off_t *size = &sink->streams[stream].size;
    if (*fd < 0)
        *fd = openat(sink->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*fd >= 0 && write_parts_at(*fd, parts, count, *size)) {
        for (int i = 0; i < count; i++)
            *size += (off_t)parts[i].iov_len;
        return 0;
    }
    (void)error_from_errno(error, "cannot write %s/%s", sink->path, name);
    if (*fd >= 0 && ftruncate(*fd, *size) < 0)
        error_add_after(error, ", and it now ends in mid-packet");
    return -1;
}

static void prepare_end(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    if (sink->reserve >= 0)
        close(sink->reserve);
    sink->reserve = -1;
}

static void close_sink(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    prepare_end(base);
    for (size_t i = 0; i < SINK_STREAMS; i++)
        if (sink->streams[i].fd >= 0)
            close(sink->streams[i].fd);
    if (sink->folder >= 0)
        close(sink->folder);
    free(sink->path);
    free(sink);
}

static int open_folder(struct folder_sink *sink, struct error *error)
{
    sink->made_folder = make_folder(sink->path);
    if (!sink->made_folder && errno != EEXIST)
        return error_from_errno(error, "cannot make the folder %s", sink->path);
    sink->folder = open(sink->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (sink->folder < 0)
        return error_from_errno(error, "cannot record into %s", sink->path);

    /* Creating the metadata settles which of two recordings gets the folder. */
    int fd = -1;
    if (!folder_is_empty(sink->path))
        errno = EEXIST;
    else
        fd = openat(sink->folder, "metadata", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return error_fail(error,
                          "%s is not empty, and a recording never overwrites anything\n"
                          "name another folder with -o, or remove that one.",
                          sink->path);
    if (fd < 0)
        return error_from_errno(error, "cannot record into %s", sink->path);

    /* The name goes to the real metadata, and this file stays behind as the reserve. */
    sink->reserve = fd;
    (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, RESERVE_SIZE);
    return 0;
}

int folder_sink_open(struct sink **out, const char *path, struct error *error)
{
    struct folder_sink *sink = calloc(1, sizeof(*sink));
    if (!sink)
        return error_no_memory(error);
    sink->sink = (struct sink){put_metadata, put_packet, prepare_end, close_sink};
    sink->folder = sink->reserve = -1;
    for (size_t i = 0; i < SINK_STREAMS; i++)
        sink->streams[i].fd = -1;

    sink->path = strdup(path);
    if ((sink->path ? open_folder(sink, error) : error_no_memory(error)) < 0) {
        close_sink(&sink->sink);
        return -1;
    }
    *out = &sink->sink;
    return 0;
}

void folder_sink_discard(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    unlinkat(sink->folder, "metadata", 0);
    if (sink->made_folder)
        rmdir(sink->path);
}
