#include "recover/mend.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "buffer/record.h"
#include "recover/packet_file.h"

struct walk {
    struct mending *mending;
    const struct trace *trace;
    bool is_in_place;
    struct packet_head previous; /* in this folder; `magic` is 0 before the first */

    /* Of one file. */
    struct packet_source source;
    struct packet_target target;
    uint64_t offset;
    bool has_told_damage;
    struct text threads; /* as the last whole packet lists them */
};

/* The whole events at the start of a packet. */
struct prefix {
    size_t size; /* with the packet's head */
    uint64_t events, end;
    ARRAY(uint32_t) tids; /* of a torn packet */
};

static bool add_tid(struct prefix *prefix, uint32_t tid)
{
    for (size_t i = prefix->tids.count; i-- > 0;)
        if (prefix->tids.items[i] == tid)
            return true;
    return prefix->tids.count < PACKET_THREADS_MAX && array_push(&prefix->tids, tid);
}

/* Zeros, as a machine that lost power leaves them, would pass for events of thread 0. */
static bool take_event(struct walk *walk, const struct packet_head *head, const struct event *event,
                       struct prefix *prefix)
{
    size_t size;
    const uint8_t *body = event_body(event, &size);
    bool is_torn = walk->source.bytes.length < head->packet_bits / 8;
    if (size < sizeof(uint32_t) || !load_u32(body) || event->cycles > head->end ||
        (is_torn && !add_tid(prefix, load_u32(body))))
        return false;
    overlap_strike(walk->mending->overlap, event);
    prefix->size = (size_t)((const char *)body + size - walk->source.bytes.data);
    prefix->events += !event->class->replayed;
    prefix->end = event->cycles;
    return true;
}

static int decode(struct walk *walk, const struct packet_head *head, struct prefix *prefix,
                  struct error *error)
{
    const uint8_t *bytes = (const uint8_t *)walk->source.bytes.data;
    size_t size = walk->source.bytes.length;
    struct decoder decoder = {0};
    struct packet *packet;
    enum packet_verdict verdict = packet_open(&packet, walk->trace, bytes, size, error);
    if (verdict != PACKET_GOOD)
        return verdict == PACKET_FAILED ? -1 : 0;

    int result = decoder_enter(&decoder, packet, error);
    *prefix = (struct prefix){sizeof(*head), .end = head->begin};
    if (result == 0)
        decoder_supply(&decoder, bytes, 0, size);
    for (bool goes_on = result == 0; goes_on && decoder.position < head->content_bits;) {
        goes_on = decoder_next(&decoder, head->content_bits) == RECORD_WHOLE;
        for (size_t i = 0; goes_on && i < decoder.event_count; i++)
            goes_on = take_event(walk, head, &decoder.events[i], prefix);
    }
    decoder_free(&decoder);
    return result;
}

static void count_packet(struct walk *walk, const struct packet_head *head)
{
    struct mending *mending = walk->mending;
    const struct packet_head *previous = &walk->previous;
    bool follows = previous->magic && previous->stream == head->stream;
    uint64_t lost = follows ? head->discarded - previous->discarded : 0;
    mending->lost += lost;
    mending->gaps += follows && head->sequence != previous->sequence + 1;
    mending->has_start |= head->stream == 0 && head->sequence == 0;
    if (head->stream > mending->highest_stream)
        mending->highest_stream = head->stream;

    unsigned stream = head->stream % STREAMS_APART;
    uint64_t *last = stream == STREAM_LOSSES ? &mending->last_loss : &mending->last_event;
    if (stream != STREAM_FACTS && head->end > *last)
        *last = head->end;
    mending->has_recovered_losses |= lost && head->stream != STREAM_LOSSES;
    if (head->stream == STREAM_LOSSES && head->end >= overlap_begin(mending->overlap))
        mending->lost_lately += lost;
    else if (head->stream == STREAM_LOSSES && head->end > mending->lately)
        mending->lately = head->end;
    walk->previous = *head;
}

static void tell_damage(struct walk *walk, const char *what, bool is_hidden)
{
    if (!walk->has_told_damage)
        note(walk->mending->notes, "%s, offset %" PRIu64 ": %s", walk->source.path, walk->offset,
             what);
    walk->has_told_damage = walk->mending->met_damage = true;
    walk->mending->hides_damage |= is_hidden;
}

/* Copies the entry for a thread from a trailer's list, if that has one. */
static bool copy_thread(struct text *to, uint32_t tid, const char *list, size_t size)
{
    enum {
        NUMBERS_SIZE = 16
    };
    for (size_t at = 0, next; size - at > NUMBERS_SIZE; at = next) {
        next = at + NUMBERS_SIZE;
        for (int names = 0; names < 2 && next <= size; names++)
            next += strnlen(list + next, size - next) + 1;
        if (next > size)
            return false;
        if (load_u32(list + at) == tid) {
            text_add_bytes(to, list + at, next - at);
            return true;
        }
    }
    return false;
}

/* A torn packet has lost its list of threads. The buffers or the packet before may know them. */
static uint32_t list_threads(const struct walk *walk, const struct prefix *prefix, struct text *to)
{
    const struct tail *tail = walk->mending->tail;
    uint32_t count = 0;
    for (size_t i = 0; i < prefix->tids.count; i++) {
        uint32_t tid = prefix->tids.items[i];
        bool found = false;
        for (size_t p = 0; tail && !found && p < tail->parcels.count; p++)
            found = copy_thread(to, tid, tail->parcels.items[p]->threads,
                                tail->parcels.items[p]->threads_size);
        count += found || copy_thread(to, tid, walk->threads.data, walk->threads.length);
    }
    return count;
}

static int write_prefix(struct walk *walk, struct packet_head head, const struct prefix *prefix,
                        struct error *error)
{
    struct text threads = {0};
    uint32_t thread_count = list_threads(walk, prefix, &threads);
    struct parcel parcel = {
        PARCEL_EVENTS,
        .begin = head.begin,
        .end = head.end = prefix->end,
        .thread_count = thread_count,
        .body = walk->source.bytes.data + sizeof(head),
        .body_size = prefix->size - sizeof(head),
        .threads = text_string(&threads),
        .threads_size = threads.length,
    };
    count_packet(walk, &head);
    walk->mending->events += prefix->events;
    walk->mending->mended += prefix->events;
    int result = threads.failed ? error_no_memory(error)
                                : packet_target_add(&walk->target, &parcel, &head, error);
    text_free(&threads);
    return result;
}

/* No checksum vouches for a torn packet's head. */
static bool is_credible(const struct walk *walk, const struct packet_head *head)
{
    const struct packet_head *previous = &walk->previous;
    bool follows = previous->magic && previous->stream == head->stream;
    return head->end < UPTIME_MAX && (follows || !walk->offset) &&
           (!follows || (head->begin >= previous->end && head->sequence > previous->sequence));
}

/* `head` is NULL if not even that is whole. */
static int mend_torn(struct walk *walk, const struct packet_head *head, struct error *error)
{
    struct mending *mending = walk->mending;
    struct packet_target *target = &walk->target;
    struct prefix prefix = {0};
    mending->torn++;
    if (head && (packet_source_load(&walk->source, walk->offset, walk->source.size - walk->offset,
                                    error) < 0 ||
                 decode(walk, head, &prefix, error) < 0))
        return -1;
    if (head && prefix.size < head->content_bits / 8 &&
        (!mending->torn_end || head->end < mending->torn_end))
        mending->torn_end = head->end;

    int result = 0;
    if (walk->is_in_place) {
        target->size = (off_t)walk->offset;
        if ((target->fd = open(target->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)) < 0)
            result = error_from_errno(error, "cannot mend %s", target->path);
    }
    if (result == 0 && head && prefix.size > sizeof(*head))
        result = write_prefix(walk, *head, &prefix, error);
    /* What has been written cannot be made whole, and so it goes. */
    if (walk->is_in_place && target->fd >= 0 && ftruncate(target->fd, target->size) < 0)
        result = error_from_errno(error, "cannot mend %s", target->path);
    free(prefix.tids.items);
    return result;
}

/* Returns 1 if the packet is sound, 0 if it is left out, or -1. */
static int take_packet(struct walk *walk, const struct packet_head *head, bool is_last,
                       struct error *error)
{
    struct packet_source *source = &walk->source;
    struct prefix prefix = {0};
    size_t content = head->content_bits / 8, size = head->packet_bits / 8;
    if (!walk->is_in_place || is_last || head->end >= overlap_begin(walk->mending->overlap)) {
        if (packet_source_load(source, walk->offset, size, error) < 0)
            return -1;
        if (!packet_source_is_intact(source))
            return 0;
        if (decode(walk, head, &prefix, error) < 0)
            return -1;
        if (prefix.size != content)
            return 0;
        walk->threads.length = 0;
        text_add_bytes(&walk->threads, source->bytes.data + content,
                       size - content - sizeof(struct packet_footer));
    }
    count_packet(walk, head);
    walk->mending->events += prefix.events;
    return !walk->is_in_place && packet_target_copy(&walk->target, &source->bytes, error) < 0 ? -1
                                                                                              : 1;
}

/* Whether the file ends with the first bytes of a head. */
static bool ends_in_head(const struct walk *walk)
{
    uint64_t left = walk->source.size - walk->offset;
    uint32_t magic = CTF_PACKET_MAGIC;
    return left < sizeof(struct packet_head) &&
           pread(walk->source.fd, &magic, sizeof(magic), (off_t)walk->offset) > 0 &&
           magic == CTF_PACKET_MAGIC;
}

static int walk_packets(struct walk *walk, struct error *error)
{
    const struct packet_source *source = &walk->source;
    for (bool has_packet = false; walk->offset < source->size;) {
        struct packet_head head, following;
        bool has_head = packet_source_head(source, walk->offset, &head);
        uint64_t end = has_head ? walk->offset + head.packet_bits / 8 : UINT64_MAX;
        bool is_last = walk->is_in_place && end <= source->size &&
                       (!packet_source_head(source, end, &following) ||
                        end + following.packet_bits / 8 > source->size);
        int taken = end <= source->size ? take_packet(walk, &head, is_last, error) : 0;
        if (taken < 0)
            return -1;
        if (!taken)
            end = packet_source_find(source, walk->offset + 1);
        if (!taken && end == source->size &&
            (has_head ? walk->offset + head.packet_bits / 8 > end && is_credible(walk, &head)
                      : ends_in_head(walk)))
            return mend_torn(walk, has_head ? &head : NULL, error);
        if (!taken)
            tell_damage(walk, "a packet is damaged, and is left out",
                        !has_packet || end == source->size);
        has_packet |= taken;
        walk->offset = end;
    }
    return 0;
}

static bool is_stream_name(const char *name)
{
    static const char *const beginnings[] = {"events_", "losses", "facts", "recovered_"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    return false;
}

static int walk_file(struct walk *walk, const struct stream_file *file, const char *target,
                     struct error *error)
{
    const char *name = strrchr(file->path, '/') + 1;
    if (!is_stream_name(name))
        return 0;
    walk->target = (struct packet_target){.fd = -1};
    if (snprintf(walk->target.path, PATH_MAX, "%s/%s", target, name) >= PATH_MAX)
        return error_fail(error, "the path of %s in %.200s... is too long", name, target);

    walk->source.path = file->path;
    walk->source.size = file->size;
    walk->source.fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (walk->source.fd < 0)
        return error_from_errno(error, "cannot open %s", file->path);
    walk->offset = 0;
    walk->has_told_damage = false;
    int result = walk_packets(walk, error);
    close(walk->source.fd);
    return packet_target_close(&walk->target, result, error);
}

int mend_folder(struct mending *mending, const struct trace_folder *folder, const char *target,
                struct error *error)
{
    struct walk walk = {mending, folder->trace, !target,
                        .source.uuid = folder->trace->schema->uuid};
    int result = 0;
    for (size_t i = 0; i < folder->files.count && result == 0; i++)
        result = walk_file(&walk, folder->files.items[i], target ? target : folder->path, error);
    text_free(&walk.source.bytes);
    text_free(&walk.threads);
    return result;
}
