#include "wire/live_stream.h"

#include "base/checksum.h"
#include "ctf/trailer.h"

/*
 * Where every packet is said to lie. babeltrace2, when interrupted, takes the start of an index
 * that is under way for the reply to its detaching, and this reads as success.
 */
#define PACKET_OFFSET ((uint64_t)LIVE_OK << 32)

enum {
    /*
     * babeltrace2 sleeps for 100 ms when told to retry, so it is left to wait for an index instead.
     * But its source and its muxer each hold messages back until they have 15. So many beacons,
     * close together, push a packet's last events through both.
     */
    NUDGES = 30,
    /* It also warns when two streams' beacons have one time, so each has its own of so many ns. */
    BEACON_PHASES = 1024,
    METADATA_PIECE = 256 << 10,
};

/* What a feed has next for a stream. */
struct outlook {
    const struct parcel *parcel; /* kept; NULL at the feed's end */
    struct live_place place;
    uint64_t time;
    bool is_closed, has_new_metadata, has_new_streams;
    uint8_t uuid[UUID_SIZE];
};

static struct outlook look_ahead(const struct live_stream *stream, size_t feeds_met)
{
    struct live_feed *feed = stream->feed;
    pthread_mutex_lock(&feed->session->server->lock);
    struct outlook next = {NULL,
                           feed->end,
                           feed->reached,
                           feed->is_closed,
                           feed->metadata->body_size > stream->metadata_given,
                           stream->is_outgrown || live_session_has_feed(feed->session, feeds_met)};
    memcpy(next.uuid, feed->metadata->uuid, UUID_SIZE);
    uint64_t number = stream->place.parcels > feed->oldest ? stream->place.parcels : feed->oldest;
    for (; number < feed->end.parcels; number++) {
        const struct live_entry *entry = &feed->backlog[number % LIVE_BACKLOG_PARCELS];
        if (entry->welcome && entry->welcome != stream->welcome)
            continue;
        /* A viewer gives up if time goes back, so such a packet counts as lost. */
        if (entry->parcel->begin >= stream->time) {
            next.parcel = parcel_keep(entry->parcel);
            next.place = entry->place;
            next.time = entry->parcel->begin;
            break;
        }
    }
    pthread_mutex_unlock(&feed->session->server->lock);
    if (next.time < stream->time)
        next.time = stream->time;
    return next;
}

static void give_packet(struct live_stream *stream, const struct parcel *parcel,
                        const uint8_t *uuid, struct live_index *index)
{
    struct text *packet = &stream->packet;
    struct packet_head head = parcel_head(parcel, uuid);
    struct packet_footer footer = {parcel->thread_count, TRAILER_MAGIC};
    head.stream = stream->generation;
    head.sequence = stream->sequence++;
    head.discarded = stream->discarded;

    packet->length = 0;
    text_add_bytes(packet, &head, sizeof(head));
    text_add_bytes(packet, parcel->body, parcel->body_size);
    text_add_bytes(packet, parcel->threads, parcel->threads_size);
    text_add_bytes(packet, &footer, offsetof(struct packet_footer, checksum));
    footer.checksum = crc32c(0, packet->data, packet->length);
    text_add_bytes(packet, &footer.checksum, sizeof(footer.checksum));

    index->status = htobe32(LIVE_OK);
    index->packet_bits = htobe64(head.packet_bits);
    index->content_bits = htobe64(head.content_bits);
    index->begin = htobe64(head.begin);
    index->end = htobe64(head.end);
    index->discarded = htobe64(head.discarded);
    stream->time = head.end;
    stream->follows_packet = true;
}

static void give_empty_packet(struct live_stream *stream, uint64_t time, const uint8_t *uuid,
                              struct live_index *index)
{
    give_packet(stream, &(struct parcel){PARCEL_EVENTS, .begin = time, .end = time}, uuid, index);
}

static void give_beacon(struct live_stream *stream, uint64_t reached, struct live_index *index)
{
    uint64_t limit = stream->time + BEACON_PHASES;
    if (reached < limit)
        return;
    if (!stream->nudges)
        limit = reached;
    stream->time = limit - (limit - stream->number) % BEACON_PHASES;
    stream->nudges -= stream->nudges > 0;
    stream->follows_packet = false;
    index->status = htobe32(LIVE_INDEX_IDLE);
    index->end = htobe64(stream->time);
}

static void advance(struct live_stream *stream, const struct outlook *next,
                    struct live_index *index)
{
    uint64_t missing = next->place.events - stream->place.events;
    uint64_t gaps = next->place.gaps - stream->place.gaps;
    stream->discarded += missing;
    stream->sequence += gaps;
    stream->place = next->place;
    if (missing || gaps || !next->parcel) {
        give_empty_packet(stream, next->time, next->uuid, index);
        return;
    }
    give_packet(stream, next->parcel, next->uuid, index);
    stream->place.parcels++;
    stream->place.events += parcel_as_loss(next->parcel).events;
}

int live_stream_next(struct live_stream *stream, size_t feeds_met, struct live_index *index)
{
    struct outlook next = look_ahead(stream, feeds_met);
    bool has_loss =
        next.place.events > stream->place.events || next.place.gaps > stream->place.gaps;
    *index = (struct live_index){
        .offset = htobe64(PACKET_OFFSET),
        .flags = htobe32((next.has_new_metadata ? LIVE_HAS_NEW_METADATA : 0) |
                         (next.has_new_streams ? LIVE_HAS_NEW_STREAMS : 0)),
    };

    /*
     * babeltrace2 heeds flags only with a packet, which must not need the new metadata. It counts a
     * loss from the packet before, and dates it from that packet's end, which must not precede a
     * beacon.
     */
    if (!stream->has_ended && (!stream->sequence || next.has_new_streams || next.has_new_metadata ||
                               (has_loss && !stream->follows_packet))) {
        give_empty_packet(stream, stream->time, next.uuid, index);
    } else if (has_loss || next.parcel) {
        advance(stream, &next, index);
        stream->nudges = stream->is_prompt ? 0 : NUDGES;
    } else if (next.is_closed) {
        index->status = htobe32(LIVE_INDEX_ENDED);
        stream->has_ended = true;
    } else {
        give_beacon(stream, next.time, index);
    }
    parcel_release(next.parcel);
    return stream->packet.failed ? -1 : index->status != 0;
}

void live_stream_renew(struct live_stream *stream)
{
    text_free(&stream->former_packet);
    stream->former_packet = stream->packet;
    stream->packet = (struct text){0};
    stream->sequence = stream->discarded = 0;
    stream->is_outgrown = false;
    stream->generation++;
}

void live_packet_add(const struct text *packet, uint64_t offset, uint32_t size, struct text *reply)
{
    offset -= PACKET_OFFSET;
    bool fits = size && offset < packet->length && size <= packet->length - offset;
    struct live_packet_reply head = {htobe32(fits ? LIVE_OK : LIVE_ERROR),
                                     htobe32(fits ? size : 0)};
    text_add_bytes(reply, &head, sizeof(head));
    if (fits)
        text_add_bytes(reply, packet->data + offset, size);
}

/* CTF's metadata packet. Plain text would need a signature at the start of each addition. */
static void add_metadata_packet(struct text *reply, const struct parcel *metadata, size_t offset,
                                size_t size)
{
    struct LIVE_PACKED {
        uint32_t magic;
        uint8_t uuid[UUID_SIZE];
        uint32_t checksum, content_bits, packet_bits;
        uint8_t schemes[3], major, minor;
    } packet = {0x75d11d57, .major = 1, .minor = 8};
    memcpy(packet.uuid, metadata->uuid, UUID_SIZE);
    packet.content_bits = packet.packet_bits = (uint32_t)(sizeof(packet) + size) * 8;

    struct live_metadata_reply head = {htobe64(sizeof(packet) + size), htobe32(LIVE_OK)};
    text_add_bytes(reply, &head, sizeof(head));
    text_add_bytes(reply, &packet, sizeof(packet));
    text_add_bytes(reply, metadata->body + offset, size);
}

void live_stream_add_metadata(struct live_stream *stream, struct text *reply)
{
    pthread_mutex_lock(&stream->feed->session->server->lock);
    const struct parcel *metadata = parcel_keep(stream->feed->metadata);
    pthread_mutex_unlock(&stream->feed->session->server->lock);

    if (metadata->body_size > stream->metadata_given) {
        size_t size = metadata->body_size - stream->metadata_given;
        size = size < METADATA_PIECE ? size : METADATA_PIECE;
        add_metadata_packet(reply, metadata, stream->metadata_given, size);
        stream->is_outgrown |= stream->is_described && !stream->is_prompt && !stream->has_ended &&
                               memchr(metadata->body + stream->metadata_given, '[', size);
        stream->metadata_given += size;
    } else {
        stream->is_described = true;
        struct live_metadata_reply head = {0, htobe32(LIVE_NOTHING_NEW)};
        text_add_bytes(reply, &head, sizeof(head));
    }
    parcel_release(metadata);
}
