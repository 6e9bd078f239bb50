#include "base/buffered_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

int buffered_file_open(struct buffered_file *file, const char *path, struct error *error)
{
    file->fd = open(path, O_WRONLY | O_CLOEXEC);
    if (file->fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    file->path = path;
    return 0;
}

static const char *where(const char *path)
{
    return *path && path[strlen(path) - 1] == '/' ? "in" : "beside";
}

int buffered_file_open_scratch(struct buffered_file *file, const char *path, struct error *error)
{
    const char *slash = strrchr(path, '/');
    struct text name = {0};
    text_format(&name, "%.*s.eosin-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    text_add_char(&name, '\0');

    if (name.failed) {
        (void)error_no_memory(error);
    } else if ((file->fd = mkostemp(name.data, O_CLOEXEC)) < 0) {
        (void)error_from_errno(error, "cannot make a temporary file %s %s", where(path), path);
    } else {
        unlink(name.data);
        file->path = path;
    }
    text_free(&name);
    return file->path ? 0 : -1;
}

void buffered_file_close(struct buffered_file *file)
{
    if (file->path)
        close(file->fd);
    text_free(&file->out);
    *file = (struct buffered_file){0};
}

static void write_at(struct buffered_file *file, uint64_t offset, const char *bytes, size_t size)
{
    if (size && !file->failure && !write_bytes_at(file->fd, bytes, size, (off_t)offset))
        file->failure = errno;
}

int buffered_file_flush(struct buffered_file *file, struct error *error)
{
    if (file->out.failed)
        return error_no_memory(error);
    write_at(file, file->flushed, file->out.data, file->out.length);
    file->flushed += file->out.length;
    file->out.length = 0;
    errno = file->failure;
    return file->failure ? error_from_errno(error, "cannot write %s", file->path) : 0;
}

void buffered_file_replace(struct buffered_file *file, uint64_t offset, const void *bytes,
                           size_t size)
{
    if (file->out.failed)
        return;
    if (offset < file->flushed)
        write_at(file, offset, bytes, size);
    else
        memcpy(file->out.data + (offset - file->flushed), bytes, size);
}

int buffered_file_read(const struct buffered_file *file, uint64_t offset, void *bytes, size_t size,
                       struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return error_fail(error, "a temporary file %s %s was cut short", where(file->path),
                              file->path);
        else if (errno != EINTR)
            return error_from_errno(error, "cannot read a temporary file %s %s", where(file->path),
                                    file->path);
    }
    return 0;
}
