#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "output/parcel.h"
#include "output/sink.h"

enum {
    RESERVE_SIZE = 64 << 10
};

#define DRAFT_NAME ".metadata"
#define RESERVE_NAME ".reserve"

struct stream_files {
    char name[16]; /* "" until the stream is used */
    int fd;
    off_t size;
    uint64_t oldest, newest; /* the files' numbers */
};

struct folder_sink {
    struct sink sink;
    char *path;
    struct file_limits limits;
    bool made_folder, is_ours, has_metadata;
    int folder;
    bool is_ending; /* the reserve has been given up, and no events have come since */
    int reserve;    /* a nameless file that holds space for the end */
    struct stream_files streams[STREAM_COUNT];
};

static void hold_reserve(struct folder_sink *sink)
{
    if (sink->reserve >= 0)
        return;
    sink->reserve =
        openat(sink->folder, RESERVE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (sink->reserve < 0)
        return;
    unlinkat(sink->folder, RESERVE_NAME, 0);
    (void)fallocate(sink->reserve, FALLOC_FL_KEEP_SIZE, 0, RESERVE_SIZE);
}

static int open_folder(struct folder_sink *sink, struct error *error)
{
    if (sink->is_ours)
        return 0;
    if (make_folder(sink->path))
        sink->made_folder = true;
    else if (errno != EEXIST)
        return error_from_errno(error, "cannot make the folder %s", sink->path);
    if (sink->folder >= 0)
        close(sink->folder);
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

    close(fd);
    sink->is_ours = true;
    if (!sink->is_ending)
        hold_reserve(sink);
    return 0;
}

/* By a rename, so that a reader or a crash finds either the old metadata or the new. */
static int put_metadata(struct sink *base, const char *text, size_t size, struct error *error)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    if (open_folder(sink, error) < 0)
        return -1;
    int fd = openat(sink->folder, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                    0666);
    bool written = fd >= 0 && write_bytes_at(fd, text, size, 0);
    if (fd >= 0 && close(fd) < 0)
        written = false;
    if (written && renameat(sink->folder, DRAFT_NAME, sink->folder, "metadata") == 0) {
        sink->has_metadata = true;
        return 0;
    }
    (void)error_from_errno(error, "cannot write %s/metadata", sink->path);
    unlinkat(sink->folder, DRAFT_NAME, 0);
    /* One empty metadata file keeps babeltrace2 from reading any trace beside it. */
    if (!sink->has_metadata)
        unlinkat(sink->folder, "metadata", 0);
    return -1;
}

static struct formatted file_name(const struct folder_sink *sink, const struct stream_files *files,
                                  uint64_t number)
{
    struct formatted name;
    snprintf(name.string, sizeof(name.string), sink->limits.size ? "%s_%" PRIu64 : "%s",
             files->name, number);
    return name;
}

/* The oldest goes first, so that the limit holds at every moment and its room is of use. */
static void begin_next_file(const struct folder_sink *sink, struct stream_files *files)
{
    close(files->fd);
    files->fd = -1;
    files->size = 0;
    files->newest++;
    if (sink->limits.count && files->newest - files->oldest >= sink->limits.count)
        unlinkat(sink->folder, file_name(sink, files, files->oldest++).string, 0);
}

static int put_packet(struct sink *base, unsigned stream, const char *name,
                      const struct iovec *parts, int count, struct error *error)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    struct stream_files *files = &sink->streams[stream];
    if (open_folder(sink, error) < 0)
        return -1;

    off_t size = 0;
    for (int i = 0; i < count; i++)
        size += (off_t)parts[i].iov_len;
    if (sink->limits.size && files->size && (uint64_t)(files->size + size) > sink->limits.size)
        begin_next_file(sink, files);
    if (files->fd < 0) {
        snprintf(files->name, sizeof(files->name), "%s", name);
        files->fd = openat(sink->folder, file_name(sink, files, files->newest).string,
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (files->fd >= 0 && write_parts_at(files->fd, parts, count, files->size)) {
        files->size += size;
        if (sink->is_ending && stream != STREAM_LOSSES) {
            sink->is_ending = false;
            hold_reserve(sink);
        }
        return 0;
    }
    int code = errno;
    error_fill(error, ERROR_FAILED, code, "cannot write %s/%s", sink->path,
               file_name(sink, files, files->newest).string);
    if (files->fd >= 0 && ftruncate(files->fd, files->size) < 0)
        error_add_after(error, ", and it now ends in mid-packet");
    return -1;
}

static void prepare_end(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    if (sink->reserve >= 0)
        close(sink->reserve);
    sink->reserve = -1;
    sink->is_ending = true;
}

void folder_sink_restart(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (sink->streams[i].fd >= 0)
            close(sink->streams[i].fd);
        sink->streams[i] = (struct stream_files){.fd = -1};
    }
    if (sink->folder >= 0)
        close(sink->folder);
    sink->folder = -1;
    sink->made_folder = sink->is_ours = sink->has_metadata = false;
}

bool folder_sink_is_in_place(const struct sink *base)
{
    const struct folder_sink *sink = (const struct folder_sink *)base;
    struct stat ours, named;
    return !sink->is_ours || (fstat(sink->folder, &ours) == 0 && stat(sink->path, &named) == 0 &&
                              ours.st_dev == named.st_dev && ours.st_ino == named.st_ino);
}

/* Writing to files that have been removed goes on working, and would lose all in silence. */
static int check(struct sink *base, struct error *error)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    struct stat status;
    if (!sink->is_ours || fstat(sink->folder, &status) < 0 || status.st_nlink > 0)
        return 0;
    folder_sink_restart(base);
    return error_fail(error, "%s was removed while it was being written", sink->path);
}

static void close_sink(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    prepare_end(base);
    folder_sink_restart(base);
    free(sink->path);
    free(sink);
}

struct sink *folder_sink_create(const char *path, struct file_limits limits)
{
    struct folder_sink *sink = calloc(1, sizeof(*sink));
    if (!sink || !(sink->path = strdup(path))) {
        free(sink);
        return NULL;
    }
    sink->sink = (struct sink){put_metadata, put_packet, prepare_end, close_sink, check};
    sink->limits = limits;
    sink->folder = sink->reserve = -1;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        sink->streams[i].fd = -1;
    return &sink->sink;
}

int folder_sink_open(struct sink **out, const char *path, struct error *error)
{
    struct sink *sink = folder_sink_create(path, (struct file_limits){0});
    if (!sink)
        return error_no_memory(error);
    if (open_folder((struct folder_sink *)sink, error) < 0) {
        close_sink(sink);
        return -1;
    }
    *out = sink;
    return 0;
}

void folder_sink_discard(struct sink *base)
{
    struct folder_sink *sink = (struct folder_sink *)base;
    if (!sink->is_ours)
        return;
    for (const struct stream_files *files = sink->streams; files < sink->streams + STREAM_COUNT;
         files++)
        for (uint64_t number = files->oldest; files->name[0] && number <= files->newest; number++)
            unlinkat(sink->folder, file_name(sink, files, number).string, 0);
    unlinkat(sink->folder, "metadata", 0);
    if (sink->made_folder)
        rmdir(sink->path);
}
