#include "export/csv/csv_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool put_mark_in_front(int fd, off_t size)
{
    const off_t mark_size = sizeof(BYTE_ORDER_MARK) - 1;
    char block[1 << 16];
    while (size > 0) {
        off_t count = size < (off_t)sizeof(block) ? size : (off_t)sizeof(block);
        size -= count;
        errno = EIO; /* if the file has shrunk */
        if (pread(fd, block, (size_t)count, size) != count ||
            !write_bytes_at(fd, block, (size_t)count, size + mark_size))
            return false;
    }
    return write_bytes_at(fd, BYTE_ORDER_MARK, (size_t)mark_size, 0);
}

static int append(struct csv_file *file, bool with_mark, struct error *error)
{
    const char *path = text_string(&file->path);
    struct text *pending = &file->pending;
    if (file->path.failed || pending->failed)
        return error_no_memory(error);

    int fd =
        open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (file->size ? 0 : O_CREAT | O_EXCL), 0666);
    bool written = fd >= 0 && write_bytes_at(fd, pending->data, pending->length, file->size);
    file->size += (off_t)pending->length;
    pending->length = 0;
    written = written && (!with_mark || put_mark_in_front(fd, file->size));
    if (fd >= 0 && close(fd) < 0)
        written = false;
    return written ? 0 : error_from_errno(error, "cannot write %s", path);
}

int csv_file_flush(struct csv_file *file, struct error *error)
{
    return append(file, false, error);
}

int csv_file_finish(struct csv_file *file, struct error *error)
{
    return append(file, file->is_beyond_ascii, error);
}

void csv_file_free(struct csv_file *file)
{
    text_free(&file->path);
    text_free(&file->pending);
}
