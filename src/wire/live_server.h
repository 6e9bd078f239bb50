/*
 * What the collector's thread and a server's share. The server's lock guards whatever changes here,
 * and is never held over a call on a socket.
 */
#pragma once

#include <pthread.h>

#include "wire/live.h"
#include "wire/live_address.h"
#include "wire/live_messages.h"

/* So much of a feed is kept for viewers that lag. */
enum {
    LIVE_BACKLOG_BYTES = 32 << 20,
    LIVE_BACKLOG_PARCELS = 1 << 15,
};

/* A point in a feed: how much has come before it, whether it was kept, let go or lost earlier. */
struct live_place {
    uint64_t parcels, events, gaps;
};

struct live_entry {
    const struct parcel *parcel;
    struct live_place place;
    uint64_t welcome; /* if not 0, it has only facts, for the viewers of that welcome alone */
};

/* It lasts as long as its session. */
struct live_feed {
    struct outlet outlet;
    struct live_session *session;
    char name[LIVE_NAME_SIZE];

    const struct parcel *metadata;
    bool lacks_metadata, is_closed;
    uint64_t reached; /* no later event is earlier than this */
    struct live_place end;
    uint64_t oldest; /* the backlog has the parcels from this one to the end */
    size_t backlog_size;
    struct live_entry backlog[LIVE_BACKLOG_PARCELS]; /* a ring */
};

/* It is freed once it is closed and has no viewer. */
struct live_session {
    struct live_server *server;
    struct live_servers *servers;
    uint64_t id;
    uid_t owner;
    uint32_t timer_us;
    uint64_t opened; /* CLOCK_MONOTONIC: after all that an earlier session has given a viewer */
    char host[LIVE_HOST_SIZE], name[LIVE_NAME_SIZE];
    struct text url;

    ARRAY(struct live_feed *) feeds;
    uint32_t viewers;
    uint64_t welcomes; /* begun so far; a viewer that attaches now gets the next */
    _Atomic bool has_newcomers;
    bool is_closed;

    /* For the collector's thread alone. CLOCK_MONOTONIC; the first is 0 outside a welcome. */
    uint64_t welcome_began, next_welcome;
};

struct live_server {
    union live_address address;
    bool is_usual; /* for sessions that name no address */
    int listener, bell;

    pthread_mutex_t lock;
    ARRAY(struct live_session *) sessions; /* that are open */
    uint64_t last_id;
    bool is_awaited; /* a viewer waits for news */
    bool is_retired;
    struct live_server *next_retired;
};

/* With the lock. Viewers meet a feed once it has metadata, or never will. */
static inline bool live_session_has_feed(const struct live_session *session, size_t index)
{
    return index < session->feeds.count &&
           (session->feeds.items[index]->metadata || session->feeds.items[index]->is_closed);
}

/* It takes the listener over. */
int live_server_start(struct live_server **out, const union live_address *address, int listener,
                      struct error *error);

/* Frees its address at once. It frees itself when its last viewer has gone. */
void live_server_retire(struct live_server *server);

/* Lets go of the lock, and wakes the viewers that wait. */
void live_server_unlock_with_news(struct live_server *server);

void live_session_free(struct live_session *session);
