#include "wire/live_viewer.h"

#include <stdio.h>
#include <stdlib.h>

/* A stream's id has its generation, its session's id, its feed's index, and a bit for metadata. */
enum {
    GENERATION_SHIFT = 48,
    FEED_BITS = 19
};

static uint64_t trace_id(const struct live_session *session, size_t feed)
{
    return session->id << FEED_BITS | feed;
}

static void add_number(struct text *reply, uint32_t number)
{
    text_add_bytes(reply, &(uint32_t){htobe32(number)}, sizeof(number));
}

int live_request_parse(struct live_request *request, const char *bytes, size_t size)
{
    if (size < sizeof(request->head))
        return 0;
    *request = (struct live_request){0};
    memcpy(&request->head, bytes, sizeof(request->head));
    int rest = live_request_size(be32toh(request->head.command));
    /* Babeltrace 1 writes the size in its own byte order. */
    if (rest < 0 ||
        (be64toh(request->head.size) != (uint64_t)rest && request->head.size != (uint64_t)rest))
        return -1;
    size_t whole = sizeof(request->head) + (size_t)rest;
    if (size < whole)
        return 0;
    memcpy(request, bytes, whole);
    return (int)whole;
}

static enum live_verdict greet(struct live_viewer *viewer, const struct live_greeting *greeting,
                               struct text *reply)
{
    if (viewer->has_greeted || be32toh(greeting->type) != LIVE_COMMAND_CONNECTION)
        return LIVE_REFUSED;
    /* A viewer of another version learns ours, and can do no more. */
    viewer->has_greeted = be32toh(greeting->major) == LIVE_MAJOR;
    viewer->is_prompt = be64toh(greeting->id) == LIVE_PROMPT_VIEWER;
    struct live_greeting own = {htobe64(1), htobe32(LIVE_MAJOR), htobe32(LIVE_MINOR),
                                greeting->type};
    text_add_bytes(reply, &own, sizeof(own));
    return LIVE_ANSWERED;
}

static void list_sessions(const struct live_viewer *viewer, struct text *reply)
{
    struct live_server *server = viewer->server;
    struct text entries = {0};
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < server->sessions.count; i++) {
        const struct live_session *session = server->sessions.items[i];
        if (!live_peer_may_view(viewer->peer, session->owner))
            continue;
        struct live_session_entry entry = {htobe64(session->id), htobe32(session->timer_us),
                                           htobe32(session->viewers),
                                           htobe32((uint32_t)session->feeds.count * 2)};
        memcpy(entry.host, session->host, sizeof(entry.host));
        memcpy(entry.name, session->name, sizeof(entry.name));
        text_add_bytes(&entries, &entry, sizeof(entry));
    }
    pthread_mutex_unlock(&server->lock);
    add_number(reply, (uint32_t)(entries.length / sizeof(struct live_session_entry)));
    text_add_bytes(reply, entries.data, entries.length);
    reply->failed |= entries.failed;
    text_free(&entries);
}

static struct live_attachment *find_attachment(const struct live_viewer *viewer, uint64_t id)
{
    for (size_t i = 0; i < viewer->attachments.count; i++)
        if (viewer->attachments.items[i].session->id == id)
            return &viewer->attachments.items[i];
    return NULL;
}

static bool is_former(const struct live_stream *stream, uint64_t id)
{
    return id >> GENERATION_SHIFT != (uint16_t)stream->generation;
}

static struct live_stream *find_stream(const struct live_viewer *viewer, uint64_t id,
                                       bool is_metadata)
{
    id &= (UINT64_C(1) << GENERATION_SHIFT) - 1;
    const struct live_attachment *attachment = find_attachment(viewer, id >> 1 >> FEED_BITS);
    size_t feed = id >> 1 & ((1 << FEED_BITS) - 1);
    return attachment && (id & 1) == is_metadata && feed < attachment->streams.count
               ? attachment->streams.items[feed]
               : NULL;
}

/* With the lock. Returns false if memory is short. */
static bool meet_feeds(const struct live_viewer *viewer, struct live_attachment *attachment,
                       bool from_now)
{
    while (live_session_has_feed(attachment->session, attachment->streams.count)) {
        struct live_feed *feed = attachment->session->feeds.items[attachment->streams.count];
        struct live_stream **place;
        if (!array_push(&attachment->streams, NULL))
            return false;
        if (!feed->metadata || (feed->is_closed && from_now))
            continue;
        place = &attachment->streams.items[attachment->streams.count - 1];
        if (!(*place = malloc(sizeof(**place))))
            return false;
        **place = from_now ? (struct live_stream){feed, feed->end, feed->reached}
                           : (struct live_stream){feed, .time = attachment->time};
        (*place)->number = attachment->streams.count - 1;
        (*place)->welcome = from_now ? attachment->session->welcomes + 1 : 0;
        (*place)->is_prompt = viewer->is_prompt;
    }
    return true;
}

static void add_stream_entry(struct text *reply, const struct live_stream *stream, bool is_metadata)
{
    const struct live_feed *feed = stream->feed;
    uint64_t trace = trace_id(feed->session, stream->number);
    uint64_t id = stream->generation << GENERATION_SHIFT | trace << 1 | is_metadata;
    struct live_stream_entry entry = {htobe64(id), htobe64(trace), htobe32(is_metadata)};
    snprintf(entry.path, sizeof(entry.path), "%s/%s/%s", feed->session->host, feed->session->name,
             feed->name);
    snprintf(entry.name, sizeof(entry.name), "%s", is_metadata ? "metadata" : feed->name);
    text_add_bytes(reply, &entry, sizeof(entry));
}

/* Those from `first` on are new, and earlier ones may be outgrown. */
static uint32_t count_news(const struct live_attachment *attachment, size_t first)
{
    uint32_t count = 0;
    for (size_t i = 0; i < attachment->streams.count; i++)
        if (attachment->streams.items[i])
            count += i >= first ? 2 : attachment->streams.items[i]->is_outgrown;
    return count;
}

static void announce(const struct live_attachment *attachment, size_t first, struct text *reply)
{
    add_number(reply, LIVE_OK);
    add_number(reply, count_news(attachment, first));
    for (size_t i = 0; i < attachment->streams.count; i++) {
        struct live_stream *stream = attachment->streams.items[i];
        if (!stream || (i < first && !stream->is_outgrown))
            continue;
        if (i < first)
            live_stream_renew(stream);
        else
            add_stream_entry(reply, stream, true);
        add_stream_entry(reply, stream, false);
    }
}

static enum live_verdict announce_nothing(enum live_status status, struct text *reply)
{
    add_number(reply, status);
    add_number(reply, 0);
    return LIVE_ANSWERED;
}

/* A viewer that asks for the beginning is told of what it has missed, as a loss. */
static enum live_verdict attach(struct live_viewer *viewer, uint64_t id, uint32_t seek,
                                struct text *reply)
{
    struct live_server *server = viewer->server;
    if (seek != LIVE_SEEK_BEGINNING && seek != LIVE_SEEK_LAST)
        return announce_nothing(LIVE_ATTACH_BAD_SEEK, reply);
    if (find_attachment(viewer, id))
        return announce_nothing(LIVE_ATTACH_ALREADY, reply);
    if (!array_reserve(&viewer->attachments, viewer->attachments.count + 1))
        return LIVE_REFUSED;

    struct live_attachment *attachment = NULL;
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < server->sessions.count && !attachment; i++) {
        struct live_session *session = server->sessions.items[i];
        if (session->id != id || !live_peer_may_view(viewer->peer, session->owner))
            continue;
        session->viewers++;
        if (seek == LIVE_SEEK_LAST)
            session->has_newcomers = true;
        attachment = &viewer->attachments.items[viewer->attachments.count++];
        *attachment = (struct live_attachment){session, session->opened};
        reply->failed |= !meet_feeds(viewer, attachment, seek == LIVE_SEEK_LAST);
    }
    pthread_mutex_unlock(&server->lock);
    if (!attachment)
        return announce_nothing(LIVE_ATTACH_UNKNOWN, reply);
    announce(attachment, 0, reply);
    return LIVE_ANSWERED;
}

static void detach(struct live_viewer *viewer, struct live_attachment *attachment)
{
    struct live_session *session = attachment->session;
    for (size_t i = 0; i < attachment->streams.count; i++) {
        struct live_stream *stream = attachment->streams.items[i];
        if (!stream)
            continue;
        text_free(&stream->packet);
        text_free(&stream->former_packet);
        free(stream);
    }
    free(attachment->streams.items);
    *attachment = viewer->attachments.items[--viewer->attachments.count];

    pthread_mutex_lock(&viewer->server->lock);
    bool was_last = --session->viewers == 0 && session->is_closed;
    pthread_mutex_unlock(&viewer->server->lock);
    if (was_last)
        live_session_free(session);
}

static bool has_streams_to_read(const struct live_attachment *attachment)
{
    for (size_t i = 0; i < attachment->streams.count; i++)
        if (attachment->streams.items[i] && !attachment->streams.items[i]->has_ended)
            return true;
    return false;
}

static enum live_verdict give_new_streams(struct live_viewer *viewer, uint64_t id, bool may_hold,
                                          struct text *reply)
{
    struct live_attachment *attachment = find_attachment(viewer, id);
    if (!attachment)
        return announce_nothing(LIVE_ERROR, reply);
    size_t first = attachment->streams.count;
    pthread_mutex_lock(&viewer->server->lock);
    reply->failed |= !meet_feeds(viewer, attachment, false);
    bool is_closed = attachment->session->is_closed;
    pthread_mutex_unlock(&viewer->server->lock);

    if (count_news(attachment, first)) {
        announce(attachment, first, reply);
        return LIVE_ANSWERED;
    }
    /* babeltrace2 stops as soon as it hears of the end, whatever it has yet to read. */
    bool is_idle = !has_streams_to_read(attachment);
    if (is_idle && !is_closed && may_hold && viewer->attachments.count == 1)
        return LIVE_HELD;
    return announce_nothing(is_idle && is_closed ? LIVE_STREAMS_ENDED : LIVE_NOTHING_NEW, reply);
}

static enum live_verdict give_index(struct live_viewer *viewer, uint64_t id, bool may_hold,
                                    struct text *reply)
{
    struct live_stream *stream = find_stream(viewer, id, false);
    struct live_index index = {.status = htobe32(stream ? LIVE_INDEX_ENDED : LIVE_INDEX_ERROR)};
    if (stream && !is_former(stream, id)) {
        struct live_attachment *attachment = find_attachment(viewer, stream->feed->session->id);
        int found = live_stream_next(stream, attachment->streams.count, &index);
        if (found < 0)
            return LIVE_REFUSED;
        if (!found && may_hold)
            return LIVE_HELD;
        if (!found)
            index.status = htobe32(LIVE_NOTHING_NEW);
        if (stream->time > attachment->time)
            attachment->time = stream->time;
    }
    text_add_bytes(reply, &index, sizeof(index));
    return LIVE_ANSWERED;
}

static enum live_verdict answer(struct live_viewer *viewer, const struct live_request *request,
                                bool may_hold, struct text *reply)
{
    uint32_t command = be32toh(request->head.command), extent = be32toh(request->extent);
    uint64_t id = be64toh(request->id);
    struct live_stream *stream = find_stream(viewer, id, command == LIVE_GET_METADATA);
    struct live_attachment *attachment = find_attachment(viewer, id);
    switch (command) {
    case LIVE_LIST:
        list_sessions(viewer, reply);
        break;
    case LIVE_CREATE:
        add_number(reply, LIVE_OK);
        break;
    case LIVE_ATTACH:
        return attach(viewer, id, extent, reply);
    case LIVE_DETACH:
        add_number(reply, attachment ? LIVE_OK : LIVE_DETACH_UNKNOWN);
        if (attachment)
            detach(viewer, attachment);
        break;
    case LIVE_NEW_STREAMS:
        return give_new_streams(viewer, id, may_hold, reply);
    case LIVE_NEXT_INDEX:
        return give_index(viewer, id, may_hold, reply);
    case LIVE_GET_PACKET:
        if (!stream)
            return LIVE_REFUSED;
        live_packet_add(is_former(stream, id) ? &stream->former_packet : &stream->packet,
                        be64toh(request->offset), extent, reply);
        break;
    case LIVE_GET_METADATA:
        if (!stream)
            return LIVE_REFUSED;
        live_stream_add_metadata(stream, reply);
        break;
    default:
        return LIVE_REFUSED;
    }
    return LIVE_ANSWERED;
}

enum live_verdict live_viewer_answer(struct live_viewer *viewer, const struct live_request *request,
                                     bool may_hold, struct text *reply)
{
    enum live_verdict verdict = LIVE_REFUSED;
    if (be32toh(request->head.command) == LIVE_CONNECT)
        verdict = greet(viewer, &request->greeting, reply);
    else if (viewer->has_greeted)
        verdict = answer(viewer, request, may_hold, reply);
    return reply->failed ? LIVE_REFUSED : verdict;
}

bool live_viewer_is_welcome(const struct live_viewer *viewer)
{
    bool is_welcome = false;
    pthread_mutex_lock(&viewer->server->lock);
    for (size_t i = 0; i < viewer->server->sessions.count; i++)
        is_welcome |= live_peer_may_view(viewer->peer, viewer->server->sessions.items[i]->owner);
    pthread_mutex_unlock(&viewer->server->lock);
    return is_welcome;
}

bool live_viewer_is_following(const struct live_viewer *viewer)
{
    bool is_following = false;
    pthread_mutex_lock(&viewer->server->lock);
    for (size_t i = 0; i < viewer->attachments.count; i++)
        is_following |= !viewer->attachments.items[i].session->is_closed;
    pthread_mutex_unlock(&viewer->server->lock);
    return is_following;
}

void live_viewer_free(struct live_viewer *viewer)
{
    for (size_t i = viewer->attachments.count; i-- > 0;)
        detach(viewer, &viewer->attachments.items[i]);
    free(viewer->attachments.items);
}
