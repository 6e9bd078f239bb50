#include "daemon/peer.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/request.h"

enum {
    REQUEST_MAX = 4 << 20,
    UNREAD_MAX = 1 << 20,
    READ_SIZE = 64 << 10,
};

struct peer *peer_create(struct daemon *daemon, int fd, const struct owner *owner)
{
    struct peer *peer = malloc(sizeof(*peer));
    if (peer)
        *peer = (struct peer){daemon, fd, *owner};
    else
        close(fd);
    return peer;
}

void peer_drop_attachments(struct peer *peer)
{
    for (struct peer_attachment *attachment; (attachment = peer->attachments);) {
        peer->attachments = attachment->next;
        attachment->drop(attachment);
    }
}

void peer_free(struct peer *peer)
{
    if (peer->request)
        peer->request->peer = NULL;
    peer_drop_attachments(peer);
    close(peer->fd);
    text_free(&peer->input);
    text_free(&peer->output);
    free(peer);
}

void peer_attach(struct peer *peer, struct peer_attachment *attachment)
{
    attachment->next = peer->attachments;
    peer->attachments = attachment;
}

void peer_detach(struct peer *peer, struct peer_attachment *attachment)
{
    struct peer_attachment **link = &peer->attachments;
    while (*link && *link != attachment)
        link = &(*link)->next;
    if (*link)
        *link = attachment->next;
}

static void remove_start(struct text *text, size_t size)
{
    text->length -= size;
    if (text->length)
        memmove(text->data, text->data + size, text->length);
}

static void write_some(struct peer *peer)
{
    if (!peer->output.length)
        return;
    ssize_t sent = send(peer->fd, peer->output.data, peer->output.length, MSG_NOSIGNAL);
    if (sent >= 0)
        remove_start(&peer->output, (size_t)sent);
    peer->is_broken |= sent < 0 && errno != EAGAIN && errno != EINTR;
}

static void add_line(struct peer *peer, struct json_object *line)
{
    const char *text = ctl_tree_is_whole(line) ? ctl_tree_text(line) : NULL;
    if (text) {
        text_add(&peer->output, text);
        text_add_char(&peer->output, '\n');
    }
    peer->is_broken |= !text || peer->output.failed;
}

bool peer_push(struct peer *peer, struct json_object *line)
{
    if (peer->output.length > UNREAD_MAX || peer->is_broken)
        return false;
    add_line(peer, line);
    return true;
}

void peer_answer(struct peer *peer, struct json_object *answer)
{
    peer->request = NULL;
    add_line(peer, answer);
    write_some(peer);
}

/* Returns the length of the first line with its end, or 0 if that has not come yet. */
static size_t whole_line(struct peer *peer)
{
    const struct text *input = &peer->input;
    const char *end = peer->searched < input->length ? memchr(input->data + peer->searched, '\n',
                                                              input->length - peer->searched)
                                                     : NULL;
    peer->searched = end ? (size_t)(end - input->data) : input->length;
    return end ? peer->searched + 1 : 0;
}

static bool has_line(const struct peer *peer)
{
    return peer->searched < peer->input.length;
}

static bool may_ask(const struct peer *peer)
{
    return !peer->request && peer->output.length <= UNREAD_MAX && !peer->is_broken;
}

short peer_interest(const struct peer *peer)
{
    return (short)((peer->has_said_all || has_line(peer) ? 0 : POLLIN) |
                   (peer->output.length ? POLLOUT : 0));
}

static void read_some(struct peer *peer)
{
    char *room = text_room(&peer->input, READ_SIZE);
    ssize_t size = room ? recv(peer->fd, room, READ_SIZE, 0) : 0;
    if (size > 0)
        peer->input.length += (size_t)size;
    peer->has_said_all |= size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
}

bool peer_serve(struct peer *peer, short events)
{
    if (events & POLLIN)
        read_some(peer);
    size_t length = whole_line(peer);
    if (peer->searched > REQUEST_MAX && may_ask(peer)) {
        request_refuse(peer, "a request may have 4 MiB at most");
        peer->input.length = peer->searched = 0;
        peer->has_said_all = true;
    } else if (length && may_ask(peer)) {
        request_handle(peer, peer->input.data, length - 1);
        remove_start(&peer->input, length);
        peer->searched = 0;
    }
    peer->is_broken |= events & (POLLHUP | POLLERR) || peer->searched > 2 * REQUEST_MAX;
    write_some(peer);
    return whole_line(peer) && may_ask(peer);
}

bool peer_is_over(const struct peer *peer)
{
    return peer->is_broken ||
           (peer->has_said_all && !peer->request && !has_line(peer) && !peer->output.length);
}
