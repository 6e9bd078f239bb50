/* Sessions and feeds: the collector's side. */
#include "wire/live_server.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "buffer/stamps.h"

/* Viewers that come and go may take a tenth of the collector's time, at most. */
enum {
    REST_PER_WELCOME = 9
};

/* Open ones, and closed ones that still have viewers. */
static _Atomic unsigned session_count;

static void drop_oldest(struct live_feed *feed)
{
    const struct parcel *parcel = feed->backlog[feed->oldest++ % LIVE_BACKLOG_PARCELS].parcel;
    feed->backlog_size -= parcel_size(parcel);
    parcel_release(parcel);
}

static void drop_backlog(struct live_feed *feed)
{
    while (feed->oldest < feed->end.parcels)
        drop_oldest(feed);
}

/* Events that are not kept are counted all the same, so a viewer finds them missing. */
static void keep_events(struct live_feed *feed, const struct parcel *parcel)
{
    if (!feed->session->viewers || !feed->metadata || feed->lacks_metadata ||
        !(parcel = parcel_keep(parcel)))
        return;
    feed->backlog_size += parcel_size(parcel);
    while (feed->end.parcels - feed->oldest == LIVE_BACKLOG_PARCELS ||
           (feed->backlog_size > LIVE_BACKLOG_BYTES && feed->oldest < feed->end.parcels))
        drop_oldest(feed);
    bool is_welcome = feed->session->welcome_began && parcel->events == parcel->replays;
    feed->backlog[feed->end.parcels % LIVE_BACKLOG_PARCELS] =
        (struct live_entry){parcel, feed->end, is_welcome ? feed->session->welcomes : 0};
    feed->end.parcels++;
}

static void keep_metadata(struct live_feed *feed, const struct parcel *parcel)
{
    const struct parcel *kept = parcel_keep(parcel);
    feed->lacks_metadata = !kept;
    if (kept) {
        parcel_release(feed->metadata);
        feed->metadata = kept;
    }
}

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct live_feed *feed = (struct live_feed *)outlet;
    struct loss counted = parcel_as_loss(parcel);
    pthread_mutex_lock(&feed->session->server->lock);
    for (size_t i = 0; !feed->session->viewers && i < feed->session->feeds.count; i++)
        drop_backlog(feed->session->feeds.items[i]);
    if (parcel->kind == PARCEL_METADATA)
        keep_metadata(feed, parcel);
    if (parcel->kind == PARCEL_EVENTS)
        keep_events(feed, parcel);
    feed->end.events += counted.events;
    feed->end.gaps += counted.gaps;
    if (parcel->end > feed->reached)
        feed->reached = parcel->end;
    live_server_unlock_with_news(feed->session->server);
}

struct outlet *live_feed_open(struct live_session *session, const char *name)
{
    struct live_feed *feed = calloc(1, sizeof(*feed));
    if (!feed)
        return NULL;
    feed->outlet.take = take;
    feed->session = session;
    feed->reached = session->opened;
    snprintf(feed->name, sizeof(feed->name), "%s", name);

    pthread_mutex_lock(&session->server->lock);
    bool added = array_push(&session->feeds, feed);
    pthread_mutex_unlock(&session->server->lock);
    if (added)
        return &feed->outlet;
    free(feed);
    return NULL;
}

void live_feed_close(struct outlet *outlet)
{
    struct live_feed *feed = (struct live_feed *)outlet;
    if (!feed)
        return;
    pthread_mutex_lock(&feed->session->server->lock);
    feed->is_closed = true;
    live_server_unlock_with_news(feed->session->server);
}

static int start_server(struct live_server **out, union live_address *address, const char *given,
                        struct error *error)
{
    int listener = live_address_listen(address);
    if (listener < 0 && !given && errno == EADDRINUSE) {
        address->v4.sin_port = 0;
        listener = live_address_listen(address);
    }
    if (listener < 0) {
        (void)error_from_errno(error, "cannot listen for viewers on %s",
                               given ? given : LIVE_USUAL_ADDRESS);
        return error_append(error, "\nname an address of this machine, and a free port or 0.");
    }
    if (live_server_start(out, address, listener, error) < 0)
        return -1;
    (*out)->is_usual = !given;
    return 0;
}

static int find_server(struct live_server **out, struct live_servers *servers,
                       const struct live_options *options, struct error *error)
{
    union live_address address;
    const char *wanted = options->listen ? options->listen : LIVE_USUAL_ADDRESS;
    if (live_address_parse(&address, wanted, strlen(wanted), error) < 0)
        return -1;
    uint16_t port = live_address_port(&address);
    if (port && port < IPPORT_RESERVED && options->owner != geteuid() && options->owner != 0)
        return error_fail(error, "port %u is for root alone\nuse one from %d up.", port,
                          IPPORT_RESERVED);

    for (size_t i = 0; i < servers->all.count; i++) {
        *out = servers->all.items[i];
        if ((!options->listen && (*out)->is_usual) ||
            memcmp(&(*out)->address, &address, live_address_size(&address)) == 0)
            return 0;
    }
    if (!array_reserve(&servers->all, servers->all.count + 1))
        return error_no_memory(error);
    if (start_server(out, &address, options->listen, error) < 0)
        return -1;
    servers->all.items[servers->all.count++] = *out;
    return 0;
}

/* Only the collector's thread changes the list of sessions, so it reads that without the lock. */
static void retire_unused(struct live_servers *servers)
{
    for (size_t i = servers->all.count; i-- > 0;) {
        if (servers->all.items[i]->sessions.count)
            continue;
        live_server_retire(servers->all.items[i]);
        servers->all.items[i] = servers->all.items[--servers->all.count];
    }
    if (!servers->all.count) {
        free(servers->all.items);
        *servers = (struct live_servers){0};
    }
}

static void name_session(struct live_session *session, const char *name)
{
    struct utsname system;
    union live_address address = live_address_to_reach(&session->server->address);
    snprintf(session->host, sizeof(session->host), "%.*s", LIVE_HOST_SIZE - 1,
             uname(&system) == 0 && *system.nodename ? system.nodename : "localhost");
    snprintf(session->name, sizeof(session->name), "%s", name);
    text_add(&session->url, address.any.sa_family == AF_INET ? "net://" : "net6://");
    live_address_format(&address, &session->url);
    text_format(&session->url, "/host/%s/%s", session->host, session->name);
    (void)text_string(&session->url);
}

static void note_address(const struct live_session *session, const struct live_options *options)
{
    const union live_address *address = &session->server->address;
    if (!options->notes)
        return;
    if (!options->listen && !strstr(session->url.data, "//" LIVE_USUAL_ADDRESS "/"))
        note(options->notes, LIVE_USUAL_ADDRESS " was taken, so viewers are served on port %u",
             live_address_port(address));
    if (!live_address_is_loopback(address))
        note(options->notes,
             "anyone who can reach %s over the network can read this session's events: the live "
             "protocol has no authentication and no encryption\n"
             "to avoid that, listen on 127.0.0.1 and forward the port with ssh.",
             options->listen);
}

static bool add_session(struct live_server *server, struct live_session *session)
{
    pthread_mutex_lock(&server->lock);
    session->id = ++server->last_id;
    bool added = !session->url.failed && array_push(&server->sessions, session);
    pthread_mutex_unlock(&server->lock);
    return added;
}

int live_session_open(struct live_session **out, struct live_servers *servers,
                      const struct live_options *options, struct error *error)
{
    if (strlen(options->name) >= LIVE_NAME_SIZE)
        return error_usage(error, "a live session's name may have at most %d bytes",
                           LIVE_NAME_SIZE - 1);
    struct live_session *session = malloc(sizeof(*session));
    if (!session)
        return error_no_memory(error);
    session_count++;
    *session = (struct live_session){NULL,           servers,           0,
                                     options->owner, options->timer_us, clock_ns(CLOCK_MONOTONIC)};
    if (find_server(&session->server, servers, options, error) < 0)
        goto fail;
    name_session(session, options->name);
    if (!add_session(session->server, session)) {
        error_fill_no_memory(error);
        goto fail;
    }
    note_address(session, options);
    *out = session;
    return 0;
fail:
    live_session_free(session);
    retire_unused(servers);
    return -1;
}

void live_session_free(struct live_session *session)
{
    for (size_t i = 0; i < session->feeds.count; i++) {
        drop_backlog(session->feeds.items[i]);
        parcel_release(session->feeds.items[i]->metadata);
        free(session->feeds.items[i]);
    }
    free(session->feeds.items);
    text_free(&session->url);
    free(session);
    session_count--;
}

void live_session_close(struct live_session *session)
{
    if (!session)
        return;
    struct live_server *server = session->server;
    struct live_servers *servers = session->servers;
    pthread_mutex_lock(&server->lock);
    size_t kept = 0;
    for (size_t i = 0; i < server->sessions.count; i++)
        if (server->sessions.items[i] != session)
            server->sessions.items[kept++] = server->sessions.items[i];
    server->sessions.count = kept;
    session->is_closed = true;
    bool is_viewed = session->viewers > 0;
    live_server_unlock_with_news(server);

    if (!is_viewed)
        live_session_free(session);
    retire_unused(servers);
}

const char *live_session_url(const struct live_session *session)
{
    return session->url.data;
}

bool live_welcome_begin(struct live_session *session)
{
    if (!session->has_newcomers)
        return false;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < session->next_welcome)
        return false;
    session->welcome_began = now;
    pthread_mutex_lock(&session->server->lock);
    session->has_newcomers = false;
    session->welcomes++;
    pthread_mutex_unlock(&session->server->lock);
    return true;
}

void live_welcome_end(struct live_session *session)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    session->next_welcome = now + (now - session->welcome_began) * REST_PER_WELCOME;
    session->welcome_began = 0;
}

void live_await_viewers(uint64_t ns)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ns;
    while (session_count && clock_ns(CLOCK_MONOTONIC) < deadline)
        usleep(1000);
}
