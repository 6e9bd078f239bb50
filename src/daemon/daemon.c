#include "daemon/daemon.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "daemon/triggers.h"
#include "daemon/viewers.h"

const struct daemon_part *const daemon_parts[] = {
    &triggers_part,
    NULL,
};

enum {
    PEERS_MAX = 512,
    PEERS_OF_A_GUEST_MAX = 64, /* of each user but the daemon's own */
    ACCEPTS_AT_ONCE = 16,
};

/* How long one output that hangs may keep the rest from resuming, or from ending. */
#define PATIENCE_NS (5 * NS_PER_S)

/* The places in what is polled. The peers follow. */
enum {
    WAIT_SIGNALS,
    WAIT_COLLECTOR,
    WAIT_MAILBOX,
    WAIT_LISTENER,
    WAIT_PEERS
};

struct loop {
    struct daemon *daemon;
    int signals, signal_count;
    uint64_t began, last_look, deaf_until;
    struct pollfd waits[WAIT_PEERS + PEERS_MAX];
};

static void take_collector_note(void *context, const char *message)
{
    struct daemon *daemon = context;
    daemon->host.notes->take(daemon->host.notes->context, message);
    if (daemon->present)
        daemon->present->notes.take(daemon->present->notes.context, message);
    for (size_t i = 0; i < daemon->sessions.count; i++)
        if (daemon->sessions.items[i]->session->is_active)
            note_log_keep(&daemon->sessions.items[i]->session->log, message);
}

static void on_rotation(struct session_host *host, struct session *session, const char *path)
{
    struct daemon *daemon = (struct daemon *)host;
    daemon->state_has_changed |= path != NULL;
    for (const struct daemon_part *const *part = daemon_parts; *part; part++)
        if ((*part)->on_rotation)
            (*part)->on_rotation(daemon, session, path);
}

/* Each program takes a descriptor, and may not take those that clients and traces need. */
static size_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 0;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur == RLIM_INFINITY ? 0 : (size_t)(limit.rlim_cur / 4 * 3);
}

int daemon_open(struct daemon **out, const char *group, const struct notes *notes,
                struct error *error)
{
    struct daemon *daemon = calloc(1, sizeof(*daemon));
    if (!daemon)
        return error_no_memory(error);
    daemon->host = (struct session_host){
        .mailbox = &daemon->mailbox, .notes = notes, .on_rotation = on_rotation};
    daemon->collector_notes = (struct notes){take_collector_note, daemon};
    daemon->listener.lock = daemon->listener.socket = daemon->mailbox.fd = -1;
    note_log_open(&daemon->news, notes);

    int result = runtime_open_shared(&daemon->runtime, error);
    if (result == 0)
        result = listener_open(&daemon->listener, &daemon->runtime, group, error);
    if (result == 0 && (mailbox_open(&daemon->mailbox, error) < 0 ||
                        collector_create(&daemon->host.collector, &daemon->runtime,
                                         &daemon->collector_notes, error) < 0))
        result = -1;
    for (const struct daemon_part *const *part = daemon_parts; result == 0 && *part; part++) {
        if ((*part)->open)
            result = (*part)->open(daemon, error);
        daemon->open_parts += result == 0;
    }
    if (result != 0) {
        daemon_close(daemon);
        return result;
    }
    daemon->runtime.most_processes = raise_descriptor_limit();
    daemon_resume(daemon);
    *out = daemon;
    return 0;
}

void daemon_close(struct daemon *daemon)
{
    for (size_t i = 0; daemon_parts[i] && i < daemon->open_parts; i++)
        if (daemon_parts[i]->close)
            daemon_parts[i]->close(daemon);
    live_await_viewers(NS_PER_S);
    collector_free(daemon->host.collector);
    mailbox_close(&daemon->mailbox);
    runtime_withdraw_notice(&daemon->runtime);
    listener_close(&daemon->listener);

    /* Last, so that whoever stopped it can start another at once. */
    for (size_t i = 0; i < daemon->farewells.count; i++) {
        struct request *request = daemon->farewells.items[i];
        request_finish(request,
                       daemon->has_failed
                           ? error_fail(&request->error,
                                        "the daemon has ended, but not every trace is complete")
                           : 0);
    }
    for (size_t i = 0; i < daemon->peers.count; i++)
        peer_free(daemon->peers.items[i]);
    runtime_close(&daemon->runtime);
    json_object_put(daemon->saved);
    note_log_close(&daemon->news);
    free(daemon->farewells.items);
    free(daemon->peers.items);
    free(daemon->sessions.items);
    free(daemon);
}

static bool has_too_many(const struct daemon *daemon, uid_t user)
{
    size_t count = 0;
    for (size_t i = 0; i < daemon->peers.count; i++)
        count += daemon->peers.items[i]->owner.uid == user;
    return user != geteuid() && count > PEERS_OF_A_GUEST_MAX;
}

static void accept_peers(struct loop *loop)
{
    struct daemon *daemon = loop->daemon;
    for (int i = 0; i < ACCEPTS_AT_ONCE && daemon->peers.count < PEERS_MAX; i++) {
        struct owner owner;
        int fd = listener_accept(&daemon->listener, &owner);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE))
            loop->deaf_until = clock_ns(CLOCK_MONOTONIC) + 100 * NS_PER_MS;
        if (fd < 0)
            return;
        struct peer *peer = peer_create(daemon, fd, &owner);
        if (peer && !array_push(&daemon->peers, peer)) {
            peer_free(peer);
        } else if (peer && has_too_many(daemon, owner.uid)) {
            request_refuse(peer, "you have too many connections to the daemon");
            peer->is_broken = true;
        }
    }
}

/* Returns whether a request is waiting to be handled. */
static bool serve_peers(struct loop *loop, size_t polled)
{
    struct daemon *daemon = loop->daemon;
    bool has_more = false;
    for (size_t i = 0; i < daemon->peers.count; i++)
        has_more |= peer_serve(daemon->peers.items[i],
                               (short)(i < polled ? loop->waits[WAIT_PEERS + i].revents : POLLIN));
    for (size_t i = daemon->peers.count; i-- > 0;) {
        struct peer *peer = daemon->peers.items[i];
        if (peer_is_over(peer)) {
            daemon->peers.items[i] = daemon->peers.items[--daemon->peers.count];
            peer_free(peer);
        }
    }
    return has_more;
}

static bool wait_and_serve(struct loop *loop, int64_t ns)
{
    struct daemon *daemon = loop->daemon;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool listens = daemon->peers.count < PEERS_MAX && now >= loop->deaf_until &&
                   (!daemon->resuming || now - loop->began > PATIENCE_NS);
    size_t polled = daemon->peers.count;
    struct pollfd *waits = loop->waits;
    waits[WAIT_SIGNALS] = (struct pollfd){loop->signals, POLLIN};
    waits[WAIT_COLLECTOR] = (struct pollfd){collector_fd(daemon->host.collector), POLLIN};
    waits[WAIT_MAILBOX] = (struct pollfd){daemon->mailbox.fd, POLLIN};
    waits[WAIT_LISTENER] = (struct pollfd){listens ? daemon->listener.socket : -1, POLLIN};
    for (size_t i = 0; i < polled; i++)
        waits[WAIT_PEERS + i] =
            (struct pollfd){daemon->peers.items[i]->fd, peer_interest(daemon->peers.items[i])};
    ppoll(waits, WAIT_PEERS + polled, &(struct timespec){ns / NS_PER_S, ns % NS_PER_S}, NULL);

    struct signalfd_siginfo signal;
    if (waits[WAIT_SIGNALS].revents && read(loop->signals, &signal, sizeof(signal)) > 0)
        loop->signal_count++;
    if (waits[WAIT_MAILBOX].revents)
        mailbox_deliver(&daemon->mailbox);
    if (daemon->saved && (!daemon->resuming || listens))
        daemon_resume_parts(daemon);
    if (waits[WAIT_LISTENER].revents)
        accept_peers(loop);
    bool has_more = serve_peers(loop, polled);
    daemon_save(daemon);
    return has_more;
}

/* Returns how long it may sleep. */
static int64_t step(struct daemon *daemon)
{
    struct collector *collector = daemon->host.collector;
    struct error error;
    int64_t sleep = collector_pass(collector, &error);
    if (sleep < 0) {
        note(daemon->host.notes, "%s, so the daemon ends", error.message);
        daemon->is_asked_to_end = daemon->has_failed = true;
        sleep = NS_PER_MS;
    }
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        viewers_welcome(daemon->sessions.items[i]->session);
        int64_t due = session_step(daemon->sessions.items[i]->session);
        sleep = due < sleep ? due : sleep;
    }
    for (const struct daemon_part *const *part = daemon_parts; *part; part++) {
        int64_t due = (*part)->step ? (*part)->step(daemon) : INT64_MAX;
        sleep = due < sleep ? due : sleep;
    }
    return sleep < 0 ? 0 : sleep;
}

/* The state is saved as it is, so that the next daemon resumes every session. */
static void begin_ending(struct daemon *daemon)
{
    daemon->state_has_changed = true;
    daemon_save(daemon);
    daemon->is_ending = true;
    listener_stop(&daemon->listener);
    for (const struct daemon_part *const *part = daemon_parts; *part; part++)
        if ((*part)->end)
            (*part)->end(daemon);
    for (size_t i = 0; i < daemon->peers.count; i++)
        peer_drop_attachments(daemon->peers.items[i]);
}

/* Once nothing else is under way, since that may need them. */
static int end_sessions(struct daemon *daemon, struct error *error)
{
    for (size_t i = daemon->sessions.count; i-- > 0;) {
        struct daemon_session *entry = daemon->sessions.items[i];
        if (!entry->session->is_open)
            continue;
        if (daemon_end_session(entry, entry->is_transient ? END_FOR_GOOD : END_FOR_NOW,
                               (struct session_done){0}, error) < 0)
            return -1;
    }
    return 0;
}

static void look_at_socket(struct loop *loop)
{
    struct daemon *daemon = loop->daemon;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (daemon->is_asked_to_end || now - loop->last_look < NS_PER_S)
        return;
    loop->last_look = now;
    daemon_mark_alive(daemon);
    daemon->is_asked_to_end = !listener_is_reachable(&daemon->listener);
    if (daemon->is_asked_to_end)
        note(daemon->host.notes, "%s/" CONTROL_NAME " has been removed, so the daemon ends",
             daemon->runtime.path);
}

int daemon_run(struct daemon *daemon, int signals, struct error *error)
{
    struct loop loop = {daemon, signals, .began = clock_ns(CLOCK_MONOTONIC)};
    uint64_t asked = 0;
    for (bool has_more = true;;) {
        int64_t sleep = step(daemon);
        has_more = wait_and_serve(&loop, has_more ? 0 : sleep);
        look_at_socket(&loop);
        if (loop.signal_count > 1)
            return error_fail(error, "the daemon has ended without waiting for its outputs");
        daemon->is_asked_to_end |= loop.signal_count > 0;
        if (!daemon->is_asked_to_end)
            continue;

        if (!daemon->is_ending) {
            begin_ending(daemon);
            asked = clock_ns(CLOCK_MONOTONIC);
        }
        bool may_end = !daemon->pending || clock_ns(CLOCK_MONOTONIC) - asked > PATIENCE_NS;
        if (may_end && end_sessions(daemon, error) < 0)
            return -1;
        if (!daemon->pending && !daemon->sessions.count)
            return 0;
    }
}
