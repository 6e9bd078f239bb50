/* Who is at the other end of a TCP connection. The live protocol itself does not say. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct live_peer {
    enum {
        PEER_UNKNOWN, /* it may be any user of this machine */
        PEER_LOCAL,
        PEER_REMOTE,
    } kind;
    uid_t uid; /* if it is local */
};

struct live_peer live_peer_of(int fd);

/* A remote peer gets only to an address that the owner has opened to the network. */
static inline bool live_peer_may_view(struct live_peer peer, uid_t owner)
{
    return peer.kind == PEER_REMOTE ||
           (peer.kind == PEER_LOCAL && (peer.uid == owner || peer.uid == 0));
}
