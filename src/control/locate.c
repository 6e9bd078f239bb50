#include "control/locate.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/folder.h"
#include "control/names.h"

/* Returns a socket, or -1 with errno set. */
static int dial(const char *folder, uint64_t timeout_ms)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof(address.sun_path);
    int handle = -1;
    if ((size_t)snprintf(address.sun_path, room, "%s/" CONTROL_NAME, folder) >= room) {
        if ((handle = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
            return -1;
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" CONTROL_NAME, handle);
    }

    /* Connecting waits while the daemon's backlog is full. */
    struct timeval limit = {(time_t)(timeout_ms / 1000), (suseconds_t)(timeout_ms % 1000 * 1000)};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0 &&
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address))) == 0;
    int cause = errno;
    if (!connected && fd >= 0)
        close(fd);
    if (handle >= 0)
        close(handle);
    errno = cause;
    return connected ? fd : -1;
}

/* Anyone may make a folder in /dev/shm, so only the kernel can say who listens there. */
static uid_t peer_of(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : (uid_t)-1;
}

int ctl_dial_owner(int folder, uint64_t timeout_ms)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof(path), "/proc/self/fd/%d", folder);
    int fd = fstat(folder, &status) < 0 ? -1 : dial(path, timeout_ms);
    if (fd >= 0 && peer_of(fd) != status.st_uid) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool is_member(const char *name)
{
    uint32_t group;
    return ctl_find_id(EOSIN_CTL_VGID, name, &group) && (group == getegid() || group_member(group));
}

/* A chosen runtime folder is the only place to look, whoever owns it. */
static int dial_root(const struct eosin_ctl_options *options)
{
    const char *chosen = secure_getenv(RUNTIME_VARIABLE);
    if ((chosen && *chosen) || geteuid() == 0 || !is_member(options->group))
        return -1;
    int fd = dial(ROOTS_FOLDER, options->timeout_ms);
    if (fd >= 0 && peer_of(fd) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The daemon outlives this program, and takes none of its descriptors or signal settings. */
static int spawn(pid_t *child, const char *program, int messages)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_init(&actions);
    bool ready = !posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO) &&
                 !posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDWR, 0) &&
                 !posix_spawn_file_actions_adddup2(&actions, 0, STDOUT_FILENO);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    ready = ready && !posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
    char *words[] = {(char *)program, "daemon", "--background", NULL};
    int result =
        ready ? posix_spawnp(child, program, &actions, &attributes, words, environ) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return result;
}

static int quote_messages(int messages, const char *program, struct error *error)
{
    static const char prefix[] = "eosin: ";
    char said[1024];
    ssize_t size = pread(messages, said, sizeof(said) - 1, 0);
    while (size > 0 && said[size - 1] == '\n')
        size--;
    if (size <= 0)
        return error_fail(error, "cannot start the daemon: \"%s daemon --background\" failed",
                          program);
    said[size] = '\0';
    bool has_prefix = strncmp(said, prefix, strlen(prefix)) == 0;
    return error_fail(error, "cannot start the daemon: %s",
                      said + (has_prefix ? strlen(prefix) : 0));
}

static int start_daemon(const char *program, struct error *error)
{
    if (!program)
        program = access(EOSIN_PROGRAM, X_OK) == 0 ? EOSIN_PROGRAM : "eosin";
    /* A file, since reading a pipe would wait for every descendant that holds it. */
    int messages = memfd_create("eosin-daemon", MFD_CLOEXEC);
    if (messages < 0)
        return error_from_errno(error, "cannot start the daemon");

    pid_t child;
    int status = 0, result = 0;
    if ((errno = spawn(&child, program, messages)))
        result = error_from_errno(error, "cannot start the daemon with %s", program);
    /* If the program reaps its own children the status is lost, and connecting tells. */
    else if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status != 0)
        result = quote_messages(messages, program, error);
    close(messages);
    return result;
}

static bool nobody_listens(void)
{
    return errno == ENOENT || errno == ECONNREFUSED;
}

static int may_start(const struct eosin_ctl_options *options, const char *folder,
                     struct error *error)
{
    struct stat status;
    if (geteuid() != 0 && lstat(folder, &status) == 0 && status.st_uid == 0)
        return error_fail(error,
                          "no daemon runs in %s, which is root's\n"
                          "start it as root, or set " RUNTIME_VARIABLE " to a folder of your own.",
                          folder);
    if (options->never_start)
        return error_fail(error, "no daemon runs in %s\n\"eosin daemon --background\" starts one.",
                          folder);
    return 0;
}

static int explain_refusal(const char *folder, const char *group, struct error *error)
{
    bool is_denied = errno == EACCES;
    error_fill(error, ERROR_FAILED, errno, "cannot reach the daemon in %s", folder);
    if (is_denied)
        error_add_after(error,
                        "\nroot's daemon serves the group \"%s\", and any other only its own user.",
                        group);
    return -1;
}

int ctl_locate_daemon(const struct eosin_ctl_options *options, bool *found_none,
                      struct error *error)
{
    int fd = dial_root(options);
    if (fd >= 0)
        return fd;

    char folder[FOLDER_PATH_MAX];
    if (!folder_path(folder))
        return error_from_errno(error, "cannot use the folder that " RUNTIME_VARIABLE " names");
    fd = dial(folder, options->timeout_ms);
    if (fd < 0 && nobody_listens()) {
        if (may_start(options, folder, error) < 0 || start_daemon(options->program, error) < 0) {
            *found_none = true;
            return -1;
        }
        fd = dial(folder, options->timeout_ms);
    }
    if (fd < 0) {
        *found_none = nobody_listens();
        return explain_refusal(folder, options->group, error);
    }

    uid_t peer = peer_of(fd);
    if (peer == 0 || peer == geteuid())
        return fd;
    close(fd);
    return error_fail(error,
                      "%s/" CONTROL_NAME " is served by user %u, who is neither you nor root\n"
                      "set " RUNTIME_VARIABLE " to a folder of your own.",
                      folder, peer);
}
