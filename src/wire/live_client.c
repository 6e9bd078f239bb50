#include "wire/live_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checksum.h"
#include "ctf/metadata.h"
#include "output/parcel_reader.h"
#include "wire/live_call.h"

/* One channel's stream, whose packets are turned back into parcels. */
struct followed {
    uint64_t id, metadata_id;
    char name[LIVE_NAME_SIZE];
    struct text metadata, packet;
    struct parcel_reader reader;

    struct packet_head latest; /* its magic is 0 before the first packet */
    int64_t reached;           /* nothing that is yet to be fetched is earlier */
    struct item item;
    struct notice loss;
    bool is_reading, has_item, has_ended;
};

struct live_client {
    struct live_call call;
    ARRAY(struct followed *) streams;
    struct class_list classes;
};

bool live_is_url(const char *string)
{
    return strncmp(string, "net://", 6) == 0 || strncmp(string, "net6://", 7) == 0;
}

static int enter_metadata(struct live_client *client, struct followed *stream, struct error *error)
{
    struct parcel parcel = {PARCEL_METADATA, .body = text_string(&stream->metadata),
                            .body_size = stream->metadata.length};
    if (stream->metadata.failed)
        return error_no_memory(error);
    stream->reader.class_count = client->classes.count;
    if (parcel_reader_enter(&stream->reader, &parcel, error) < 0)
        return error_prefix(error, "the metadata of channel %s: ", stream->name);
    const struct trace *trace = parcel_reader_trace(&stream->reader);
    if (!trace->has_trailers || !trace->schema->streams.count)
        return live_call_refuse("metadata", error);
    return class_list_add_trace(&client->classes, trace, error);
}

static int fetch_metadata(struct live_client *client, struct followed *stream, struct error *error)
{
    struct text *pieces = &stream->packet;
    struct live_metadata_reply reply;
    pieces->length = 0;
    do {
        if (live_call_ask(&client->call, LIVE_GET_METADATA, stream->metadata_id, 0, 0, &reply,
                          sizeof(reply), error) < 0 ||
            live_call_read_text(&client->call, pieces, be64toh(reply.size), error) < 0)
            return -1;
    } while (reply.size);
    if (metadata_unpack(pieces, error) < 0)
        return -1;
    text_add_bytes(&stream->metadata, pieces->data, pieces->length);
    return enter_metadata(client, stream, error);
}

/* Each trace has its metadata and then one stream. */
static int add_stream(struct live_client *client, struct error *error)
{
    struct live_stream_entry entries[2];
    if (live_call_read(&client->call, entries, sizeof(entries), error) < 0)
        return -1;
    if (!entries[0].is_metadata || entries[1].is_metadata || entries[0].trace != entries[1].trace)
        return live_call_refuse("list of streams", error);
    struct followed *stream = malloc(sizeof(*stream));
    if (!stream || !array_push(&client->streams, stream)) {
        free(stream);
        return error_no_memory(error);
    }
    *stream =
        (struct followed){be64toh(entries[1].id), be64toh(entries[0].id), .reached = INT64_MIN};
    memcpy(stream->name, entries[1].name, sizeof(stream->name) - 1);
    return 0;
}

/* Attaches, or asks for new streams. Returns 1, or 0 if the session has ended, or -1. */
static int fetch_streams(struct live_client *client, enum live_command command, struct error *error)
{
    size_t first = client->streams.count;
    uint32_t reply[2];
    if (live_call_ask(&client->call, command, client->call.session, 0, LIVE_SEEK_LAST, reply,
                      sizeof(reply), error) < 0)
        return -1;
    uint32_t status = be32toh(reply[0]), count = be32toh(reply[1]);
    if (command == LIVE_ATTACH && status != LIVE_OK)
        return error_fail(error, "the live session has just ended, or takes no viewer");
    if (status == LIVE_ERROR || count % 2)
        return live_call_refuse("list of streams", error);
    for (; count > 0; count -= 2)
        if (add_stream(client, error) < 0)
            return -1;
    for (size_t i = first; i < client->streams.count; i++)
        if (fetch_metadata(client, client->streams.items[i], error) < 0)
            return -1;
    return status != LIVE_STREAMS_ENDED;
}

static bool take_apart(const struct text *packet, struct packet_head *head, struct parcel *parcel)
{
    struct packet_footer footer;
    if (packet->length < sizeof(*head) + sizeof(footer))
        return false;
    size_t trailer_end = packet->length - sizeof(footer);
    memcpy(head, packet->data, sizeof(*head));
    memcpy(&footer, packet->data + trailer_end, sizeof(footer));
    uint64_t content = head->content_bits / 8;
    if (footer.magic != TRAILER_MAGIC || content < sizeof(*head) || content > trailer_end ||
        footer.checksum != crc32c(0, packet->data, packet->length - sizeof(footer.checksum)))
        return false;
    *parcel = (struct parcel){
        PARCEL_EVENTS,
        .begin = head->begin,
        .end = head->end,
        .thread_count = footer.thread_count,
        .body = packet->data + sizeof(*head),
        .body_size = (size_t)content - sizeof(*head),
        .threads = packet->data + content,
        .threads_size = trailer_end - (size_t)content,
    };
    return true;
}

static int fetch_packet(struct live_client *client, struct followed *stream,
                        const struct live_index *index, struct error *error)
{
    struct live_packet_reply reply;
    struct packet_head head;
    struct parcel parcel;
    stream->packet.length = 0;
    if (live_call_ask(&client->call, LIVE_GET_PACKET, stream->id, be64toh(index->offset),
                      (uint32_t)(be64toh(index->packet_bits) / 8), &reply, sizeof(reply),
                      error) < 0 ||
        live_call_read_text(&client->call, &stream->packet, be32toh(reply.size), error) < 0)
        return -1;
    if (!take_apart(&stream->packet, &head, &parcel))
        return live_call_refuse("packet", error);
    if (stream->latest.magic)
        parcel.loss =
            (struct loss){stream->latest.end, head.end, head.discarded - stream->latest.discarded,
                          head.sequence - stream->latest.sequence - 1};
    stream->latest = head;
    stream->is_reading = true;
    return parcel_reader_enter(&stream->reader, &parcel, error);
}

static int fetch_next(struct live_client *client, struct followed *stream, struct error *error)
{
    struct live_index index;
    if (live_call_ask(&client->call, LIVE_NEXT_INDEX, stream->id, 0, 0, &index, sizeof(index),
                      error) < 0)
        return -1;
    uint32_t status = be32toh(index.status), flags = be32toh(index.flags);
    if (status == LIVE_INDEX_ERROR)
        return live_call_refuse("index", error);
    if ((flags & LIVE_HAS_NEW_METADATA && fetch_metadata(client, stream, error) < 0) ||
        (flags & LIVE_HAS_NEW_STREAMS && fetch_streams(client, LIVE_NEW_STREAMS, error) < 0))
        return -1;
    stream->has_ended = status == LIVE_INDEX_ENDED;
    if (status == LIVE_OK || status == LIVE_INDEX_IDLE)
        stream->reached = parcel_reader_time(&stream->reader, be64toh(index.end));
    return status == LIVE_OK && fetch_packet(client, stream, &index, error) < 0 ? -1 : 1;
}

static int64_t next_time(const struct followed *stream)
{
    if (!stream->has_item)
        return stream->reached;
    return stream->item.event ? stream->item.event->time : stream->item.notice->begin;
}

/* The stream that must be read or waited for first; NULL if all have ended. */
static struct followed *earliest(const struct live_client *client)
{
    struct followed *best = NULL;
    for (size_t i = 0; i < client->streams.count; i++) {
        struct followed *stream = client->streams.items[i];
        if (!stream->has_ended && (!best || next_time(stream) < next_time(best) ||
                                   (next_time(stream) == next_time(best) && !best->has_item)))
            best = stream;
    }
    return best;
}

static int look_ahead(struct followed *stream, struct error *error)
{
    if (!stream->is_reading || stream->has_item)
        return 0;
    int result = parcel_reader_next(&stream->reader, &stream->item, error);
    stream->is_reading = stream->has_item = result > 0;
    if (result > 0 && stream->item.notice) {
        stream->loss = *stream->item.notice;
        stream->loss.path = stream->name;
        stream->item.notice = &stream->loss;
    }
    return result;
}

int live_client_next(struct live_client *client, struct item *item, struct error *error)
{
    for (size_t i = 0; i < client->streams.count; i++)
        if (look_ahead(client->streams.items[i], error) < 0)
            return -1;
    struct followed *stream = earliest(client);
    if (!stream || !stream->has_item)
        return 0;
    *item = stream->item;
    stream->has_item = false;
    return 1;
}

int live_client_wait(struct live_client *client, struct error *error)
{
    struct followed *stream = earliest(client);
    return stream ? fetch_next(client, stream, error)
                  : fetch_streams(client, LIVE_NEW_STREAMS, error);
}

const struct class_list *live_client_classes(const struct live_client *client)
{
    return &client->classes;
}

int live_client_open(struct live_client **out, const char *url, struct error *error)
{
    struct live_client *client = calloc(1, sizeof(*client));
    if (!client)
        return error_no_memory(error);
    if (live_call_open(&client->call, url, error) < 0 ||
        fetch_streams(client, LIVE_ATTACH, error) < 0) {
        live_client_close(client);
        return -1;
    }
    *out = client;
    return 0;
}

void live_client_close(struct live_client *client)
{
    if (!client)
        return;
    if (client->call.fd >= 0)
        close(client->call.fd);
    for (size_t i = 0; i < client->streams.count; i++) {
        struct followed *stream = client->streams.items[i];
        parcel_reader_free(&stream->reader);
        text_free(&stream->metadata);
        text_free(&stream->packet);
        free(stream);
    }
    free(client->streams.items);
    free(client->classes.items);
    free(client);
}
