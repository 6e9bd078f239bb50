/* A server's thread: its connections, and how long each may wait or be waited for. */
#include "wire/live_viewer.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "buffer/stamps.h"
#include "output/worker.h"

enum {
    CONNECTIONS_MAX = 128,
    CONNECTIONS_OF_A_PEER_MAX = 32,
    STRANGERS_MAX = 16, /* who may see no session, and must not crowd out those who may */
    HOLD_MS = 500,      /* for a request, after which the viewer is told to retry */
    IDLE_MS = 10000,    /* for a connection that is not attached */
    LINGER_MS = 60000,  /* for one that does not read the rest of a closed session */
};

struct connection {
    int fd;
    struct live_viewer viewer;
    bool is_stranger, is_held;
    struct live_request request;
    uint64_t active_ms; /* when its latest request came */
    char input[2 * sizeof(struct live_request)];
    size_t input_size, sent;
    struct text reply;
};

struct switchboard {
    struct live_server *server;
    struct connection connections[CONNECTIONS_MAX];
    size_t count;
    uint64_t deaf_until_ms;
};

/*
 * Servers that have no session, but still have viewers. As with LTTng's relay, `babeltrace2 URL`
 * outlasts its session and waits for another of that name, so such a server may be needed again.
 */
static struct live_server *retired;
static pthread_mutex_t retired_lock = PTHREAD_MUTEX_INITIALIZER; /* before a server's */

static uint64_t now_ms(void)
{
    return clock_ns(CLOCK_MONOTONIC) / 1000000;
}

static bool has_room_for(const struct switchboard *board, const struct connection *newcomer)
{
    size_t strangers = 0, alike = 0;
    for (size_t i = 0; i < board->count; i++) {
        const struct connection *other = &board->connections[i];
        strangers += other->is_stranger;
        alike += other->viewer.peer.kind == newcomer->viewer.peer.kind &&
                 other->viewer.peer.uid == newcomer->viewer.peer.uid;
    }
    return board->count < CONNECTIONS_MAX && alike < CONNECTIONS_OF_A_PEER_MAX &&
           (!newcomer->is_stranger || strangers < STRANGERS_MAX);
}

static void admit(struct switchboard *board)
{
    int fd = accept4(board->server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED)
            board->deaf_until_ms = now_ms() + HOLD_MS;
        return;
    }
    struct connection newcomer = {fd, {board->server, live_peer_of(fd)}, .active_ms = now_ms()};
    newcomer.is_stranger = !live_viewer_is_welcome(&newcomer.viewer);
    if (!has_room_for(board, &newcomer)) {
        close(fd);
        return;
    }
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    board->connections[board->count++] = newcomer;
}

/* These three return false if the connection is to end. */
static bool send_reply(struct connection *connection)
{
    struct text *reply = &connection->reply;
    if (!reply->length)
        return true;
    ssize_t sent = send(connection->fd, reply->data + connection->sent,
                        reply->length - connection->sent, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;
    connection->sent += (size_t)sent;
    if (connection->sent == reply->length)
        connection->sent = reply->length = 0;
    return true;
}

static bool receive(struct connection *connection)
{
    ssize_t size = recv(connection->fd, connection->input + connection->input_size,
                        sizeof(connection->input) - connection->input_size, 0);
    if (size > 0)
        connection->input_size += (size_t)size;
    return size > 0 || (size < 0 && errno == EAGAIN);
}

/* A viewer that asks again has been interrupted, and no longer wants what was held. */
static bool converse(struct connection *connection, uint64_t now)
{
    while (!connection->reply.length) {
        struct live_request request;
        int size = live_request_parse(&request, connection->input, connection->input_size);
        if (size < 0)
            return false;
        if (size == 0 && !connection->is_held)
            break;
        if (size > 0) {
            connection->request = request;
            connection->active_ms = now;
            connection->input_size -= (size_t)size;
            memmove(connection->input, connection->input + size, connection->input_size);
        }
        enum live_verdict verdict =
            live_viewer_answer(&connection->viewer, &connection->request,
                               now - connection->active_ms < HOLD_MS, &connection->reply);
        connection->is_held = verdict == LIVE_HELD;
        if (verdict == LIVE_REFUSED || !send_reply(connection))
            return false;
        if (connection->is_held && !size)
            break;
    }
    return true;
}

/* One that follows a session may pause for as long as it likes, as under a pager. */
static bool has_outstayed(const struct connection *connection, uint64_t now)
{
    uint64_t idle = now - connection->active_ms;
    if (!connection->viewer.attachments.count)
        return idle > IDLE_MS;
    return idle > LINGER_MS && !live_viewer_is_following(&connection->viewer);
}

static void hang_up(struct switchboard *board, struct connection *connection)
{
    close(connection->fd);
    live_viewer_free(&connection->viewer);
    text_free(&connection->reply);
    *connection = board->connections[--board->count];
}

/* Returns whether the server is retired. News from now on rings the bell. */
static bool await_news(struct switchboard *board)
{
    pthread_mutex_lock(&board->server->lock);
    board->server->is_awaited = board->count > 0;
    bool is_retired = board->server->is_retired;
    pthread_mutex_unlock(&board->server->lock);
    return is_retired;
}

static void sleep_and_listen(struct switchboard *board, bool is_retired)
{
    struct pollfd fds[CONNECTIONS_MAX + 2];
    size_t count = board->count;
    bool is_deaf = is_retired || now_ms() < board->deaf_until_ms;
    for (size_t i = 0; i < count; i++)
        fds[i] = (struct pollfd){board->connections[i].fd,
                                 board->connections[i].reply.length ? POLLOUT : POLLIN};
    fds[count] = (struct pollfd){board->server->bell, POLLIN};
    fds[count + 1] = (struct pollfd){is_deaf ? -1 : board->server->listener, POLLIN};
    if (poll(fds, count + 2, count || is_deaf ? HOLD_MS : -1) <= 0)
        return;

    for (size_t i = count; i-- > 0;) {
        struct connection *connection = &board->connections[i];
        if (fds[i].revents && !(connection->reply.length ? send_reply : receive)(connection))
            hang_up(board, connection);
    }
    if (fds[count].revents)
        (void)eventfd_read(board->server->bell, &(eventfd_t){0});
    if (fds[count + 1].revents)
        admit(board);
}

static void free_server(struct live_server *server)
{
    close(server->listener);
    if (server->bell >= 0)
        close(server->bell);
    pthread_mutex_destroy(&server->lock);
    free(server->sessions.items);
    free(server);
}

/* With `retired_lock`. False if it is not on the list. */
static bool unlist(const struct live_server *server)
{
    for (struct live_server **link = &retired; *link; link = &(*link)->next_retired) {
        if (*link == server) {
            *link = server->next_retired;
            return true;
        }
    }
    return false;
}

static bool may_end(const struct live_server *server)
{
    pthread_mutex_lock(&retired_lock);
    bool was_listed = unlist(server);
    pthread_mutex_unlock(&retired_lock);
    return was_listed;
}

static void *serve(void *context)
{
    struct switchboard board = {context};
    for (;;) {
        bool is_retired = await_news(&board);
        uint64_t now = now_ms();
        for (size_t i = board.count; i-- > 0;) {
            struct connection *connection = &board.connections[i];
            if (!converse(connection, now) || has_outstayed(connection, now) ||
                (is_retired && connection->is_stranger))
                hang_up(&board, connection);
        }
        if (is_retired && !board.count && may_end(board.server))
            break;
        sleep_and_listen(&board, is_retired);
    }
    free_server(board.server);
    return NULL;
}

/* With `retired_lock`, without which the thread could free the server at any time. */
static void set_retired(struct live_server *server, bool is_retired)
{
    pthread_mutex_lock(&server->lock);
    server->is_retired = is_retired;
    pthread_mutex_unlock(&server->lock);
    (void)eventfd_write(server->bell, 1);
}

static struct live_server *revive(const union live_address *address, int listener)
{
    pthread_mutex_lock(&retired_lock);
    struct live_server *server = retired;
    while (server && (memcmp(&server->address, address, live_address_size(address)) != 0 ||
                      dup3(listener, server->listener, O_CLOEXEC) < 0))
        server = server->next_retired;
    if (server) {
        close(listener);
        unlist(server);
        set_retired(server, false);
    }
    pthread_mutex_unlock(&retired_lock);
    return server;
}

int live_server_start(struct live_server **out, const union live_address *address, int listener,
                      struct error *error)
{
    if ((*out = revive(address, listener)))
        return 0;
    struct live_server *server = malloc(sizeof(*server));
    if (!server) {
        close(listener);
        return error_no_memory(error);
    }
    *server =
        (struct live_server){*address, false, listener, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                             PTHREAD_MUTEX_INITIALIZER};
    pthread_t thread = {0};
    int code = server->bell < 0 ? errno : thread_start(&thread, serve, server);
    if (code) {
        free_server(server);
        error_fill(error, ERROR_FAILED, code, "cannot start the server for viewers");
        return -1;
    }
    pthread_detach(thread);
    *out = server;
    return 0;
}

void live_server_retire(struct live_server *server)
{
    (void)shutdown(server->listener, SHUT_RDWR);
    pthread_mutex_lock(&retired_lock);
    server->next_retired = retired;
    retired = server;
    set_retired(server, true);
    pthread_mutex_unlock(&retired_lock);
}

void live_server_unlock_with_news(struct live_server *server)
{
    bool is_awaited = server->is_awaited;
    server->is_awaited = false;
    pthread_mutex_unlock(&server->lock);
    if (is_awaited)
        (void)eventfd_write(server->bell, 1);
}
