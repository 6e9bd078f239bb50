#include "daemon/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

#define LOCK_NAME "daemon.lock"
#define USUAL_GROUP "tracing"

#ifndef SO_PEERGROUPS
#define SO_PEERGROUPS 59
#endif

enum {
    LOCK_TRIES = 3000,
    LOCK_PAUSE_NS = 10 * NS_PER_MS,
};

static struct sockaddr_un address_of(const struct runtime *runtime)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof(address.sun_path);
    if ((size_t)snprintf(address.sun_path, room, "%s/" CONTROL_NAME, runtime->path) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" CONTROL_NAME, runtime->folder);
    return address;
}

static bool someone_listens(const struct runtime *runtime)
{
    struct sockaddr_un address = address_of(runtime);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool listens = fd >= 0 && (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ||
                               errno == EAGAIN);
    if (fd >= 0)
        close(fd);
    return listens;
}

static int take_lock(struct listener *listener, const struct runtime *runtime, struct error *error)
{
    listener->lock =
        openat(runtime->folder, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (listener->lock < 0) {
        (void)error_from_errno(error, "cannot write in the runtime folder %s", runtime->path);
        return error_append(error, "\n%s", runtime_remedy(error->system_code));
    }
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(listener->lock, LOCK_EX | LOCK_NB) == 0)
            return 0;
        if (someone_listens(runtime))
            return 1;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
    }
    return error_fail(error,
                      "another daemon has %s, and does not answer\n"
                      "it may be ending, and waiting for an output that hangs.",
                      runtime->path);
}

static int find_group(struct listener *listener, const struct runtime *runtime, const char *name,
                      struct error *error)
{
    if (name && geteuid() != 0)
        return error_usage(error, "only root's daemon can serve a group");
    const struct group *group = name                  ? getgrnam(name)
                                : runtime->serves_all ? getgrnam(USUAL_GROUP)
                                                      : NULL;
    if (name && !group)
        return error_usage(error, "there is no group \"%s\"", name);
    listener->has_group = group != NULL;
    listener->group = group ? group->gr_gid : 0;
    return 0;
}

/* Others must get through the folder to the socket, or to the notice, but cannot list it. */
static bool set_rights(const struct listener *listener, const struct runtime *runtime)
{
    int folder = runtime->folder;
    return (!listener->has_group ||
            fchownat(folder, CONTROL_NAME, 0, listener->group, AT_SYMLINK_NOFOLLOW) == 0) &&
           fchmodat(folder, CONTROL_NAME, listener->has_group ? 0660 : 0600, 0) == 0 &&
           (!(listener->has_group || runtime->serves_all) || fchmod(folder, 0711) == 0);
}

int listener_open(struct listener *listener, const struct runtime *runtime, const char *group,
                  struct error *error)
{
    *listener = (struct listener){runtime->folder, -1, -1};
    if (find_group(listener, runtime, group, error) < 0)
        return -1;
    int locked = take_lock(listener, runtime, error);
    if (locked != 0)
        return locked;

    struct sockaddr_un address = address_of(runtime);
    struct stat status;
    unlinkat(runtime->folder, CONTROL_NAME, 0);
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->socket < 0 ||
        bind(listener->socket, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        !set_rights(listener, runtime) || listen(listener->socket, SOMAXCONN) < 0 ||
        fstatat(runtime->folder, CONTROL_NAME, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return error_from_errno(error, "cannot listen at %s/" CONTROL_NAME, runtime->path);
    listener->inode = status.st_ino;
    return 0;
}

bool listener_is_reachable(const struct listener *listener)
{
    struct stat status;
    return fstatat(listener->folder, CONTROL_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_ino == listener->inode;
}

void listener_stop(struct listener *listener)
{
    if (listener->socket < 0)
        return;
    if (listener_is_reachable(listener))
        unlinkat(listener->folder, CONTROL_NAME, 0);
    close(listener->socket);
    listener->socket = -1;
}

void listener_close(struct listener *listener)
{
    listener_stop(listener);
    if (listener->lock >= 0)
        close(listener->lock);
    listener->lock = -1;
}

/* Returns whether the peer is in the listener's group. */
static bool read_groups(const struct listener *listener, int fd, struct owner *owner)
{
    socklen_t size = 0;
    getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    gid_t *groups = size ? malloc(size) : NULL;
    if (!groups || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        size = 0;
    bool is_member = owner->gid == listener->group;
    for (size_t i = 0; i < size / sizeof(*groups); i++) {
        is_member |= groups[i] == listener->group;
        if (owner->group_count < OWNER_GROUPS_MAX)
            owner->groups[owner->group_count++] = groups[i];
    }
    free(groups);
    return is_member && listener->has_group;
}

static bool admits(const struct listener *listener, int fd, struct owner *owner)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    /* To a user's daemon, root is that user. */
    if (peer.uid == geteuid() || peer.uid == 0) {
        *owner = (struct owner){geteuid(), getegid()};
        return true;
    }
    *owner = (struct owner){peer.uid, peer.gid};
    return read_groups(listener, fd, owner);
}

int listener_accept(const struct listener *listener, struct owner *owner)
{
    static const char refusal[] =
        "{\"error\": {\"kind\": 1, \"message\": \"this daemon is another user's\"}}\n";
    int fd = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 || admits(listener, fd, owner))
        return fd;
    send(fd, refusal, sizeof(refusal) - 1, MSG_NOSIGNAL);
    close(fd);
    errno = EACCES;
    return -1;
}
