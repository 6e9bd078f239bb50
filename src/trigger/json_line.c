#include "trigger/json_line.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum {
    PATIENCE_MS = 1000
};

/* Standard output is shared, so it cannot be made non-blocking. But a ready pipe takes PIPE_BUF. */
static bool write_patiently(struct line_output *output, int fd, const char *bytes, size_t size)
{
    struct stat status;
    size_t most = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? size : PIPE_BUF;
    while (size) {
        int patience = output->is_stalled || output->is_hurried ? 0 : PATIENCE_MS;
        output->is_stalled = poll(&(struct pollfd){fd, POLLOUT}, 1, patience) == 0;
        if (output->is_stalled)
            return false;
        ssize_t written = write(fd, bytes, size < most ? size : most);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
            output->is_in_mid_line = bytes[-1] != '\n';
        }
    }
    return true;
}

static int open_for_lines(const char *path)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = open(path, flags, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    make_parent_folders(path);
    return open(path, flags, 0666);
}

int line_output_write(struct line_output *output, const char *path, const struct text *line,
                      struct error *error)
{
    const char *name = path ? path : "standard output";
    int fd = path ? open_for_lines(path) : STDOUT_FILENO, result = 0;
    if (fd < 0)
        return error_from_errno(error, "cannot write a line to %s", name);
    if ((output->is_in_mid_line && !write_patiently(output, fd, "\n", 1)) ||
        !write_patiently(output, fd, line->data, line->length))
        result = output->is_stalled
                     ? error_fail(error, "cannot write a line to %s: it is not being read", name)
                     : error_from_errno(error, "cannot write a line to %s", name);
    if (path)
        close(fd);
    return result;
}
