/* The daemon's socket, the lock that makes it the only daemon of its folder, and who may connect.
 */
#pragma once

#include "collector/runtime.h"
#include "output/owner.h"

struct listener {
    int folder; /* borrowed */
    int lock, socket;
    ino_t inode; /* of the socket's name */
    bool has_group;
    gid_t group;
};

/*
 * Returns 1 if another daemon is listening; one that is starting or ending is waited for. Root's
 * daemon also serves the members of `group`: by default "tracing" in root's usual folder, and none
 * in another.
 */
int listener_open(struct listener *listener, const struct runtime *runtime, const char *group,
                  struct error *error);

/* Removes the socket, but keeps the lock. */
void listener_stop(struct listener *listener);
void listener_close(struct listener *listener);

/* False once someone has removed the socket, so that nobody could stop the daemon any more. */
bool listener_is_reachable(const struct listener *listener);

/* Returns a new connection, or -1 with errno set. One from a stranger is told so, and closed. */
int listener_accept(const struct listener *listener, struct owner *owner);
