/* A client's connection. Nothing that it does, or fails to do, makes the daemon wait. */
#pragma once

#include "base/text.h"
#include "control/tree.h"
#include "output/owner.h"

struct daemon;
struct request;

/* Something that is to end with the connection. Put it in a struct of your own. */
struct peer_attachment {
    void (*drop)(struct peer_attachment *attachment); /* it has been detached by then */
    struct peer_attachment *next;
};

struct peer {
    struct daemon *daemon;
    int fd;
    struct owner owner;
    struct text input, output;
    size_t searched;         /* of the input, for the end of a line */
    struct request *request; /* that awaits its answer, or NULL */
    struct peer_attachment *attachments;
    bool has_said_all, is_broken;
};

void peer_attach(struct peer *peer, struct peer_attachment *attachment);
void peer_detach(struct peer *peer, struct peer_attachment *attachment);

/*
 * Sends a line that is no answer, and so has neither "result" nor "error". It borrows the tree.
 * False if the peer has too much unread already, and the line is dropped.
 */
bool peer_push(struct peer *peer, struct json_object *line);

/* The rest is for the daemon's loop, and for requests. */

/* Takes over `fd`, even if it returns NULL for want of memory. */
struct peer *peer_create(struct daemon *daemon, int fd, const struct owner *owner);
void peer_free(struct peer *peer);
void peer_drop_attachments(struct peer *peer);

void peer_answer(struct peer *peer, struct json_object *answer);

/* What to poll for. */
short peer_interest(const struct peer *peer);

/* Reads, handles a request if there is one, and writes. Returns whether another is waiting. */
bool peer_serve(struct peer *peer, short events);

bool peer_is_over(const struct peer *peer);
