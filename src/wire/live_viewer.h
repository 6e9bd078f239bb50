/*
 * Answers one viewer's requests, which it does not trust. It knows nothing of sockets. Only the
 * server's thread uses one, without holding the lock.
 */
#pragma once

#include "wire/live_peer.h"
#include "wire/live_stream.h"

struct live_attachment {
    struct live_session *session;
    uint64_t time;                       /* the latest that any of its streams has given */
    ARRAY(struct live_stream *) streams; /* by the feed's index; NULL if it has none */
};

/* Fill the first two members, and leave the rest zero. */
struct live_viewer {
    struct live_server *server;
    struct live_peer peer;

    bool has_greeted, is_prompt;
    ARRAY(struct live_attachment) attachments;
};

/* Returns the size of the request that these bytes begin: 0 if it is not whole, -1 if it is bad. */
int live_request_parse(struct live_request *request, const char *bytes, size_t size);

enum live_verdict {
    LIVE_ANSWERED,
    LIVE_HELD,    /* ask again when there is news; only if it `may_hold` */
    LIVE_REFUSED, /* end the connection */
};

enum live_verdict live_viewer_answer(struct live_viewer *viewer, const struct live_request *request,
                                     bool may_hold, struct text *reply);

/* Whether there is an open session that it may see; and one that it is attached to. */
bool live_viewer_is_welcome(const struct live_viewer *viewer);
bool live_viewer_is_following(const struct live_viewer *viewer);

void live_viewer_free(struct live_viewer *viewer);
