#include "output/framer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "ctf/trailer.h"

static void fail(struct framer *framer, const struct error *error, uint64_t unwritten)
{
    pthread_mutex_lock(&framer->lock);
    bool is_first = !framer->counts.has_failed;
    if (!framer->counts.is_failing)
        framer->counts.failure = *error;
    framer->counts.has_failed = framer->counts.is_failing = true;
    framer->counts.unwritten += unwritten;
    pthread_mutex_unlock(&framer->lock);
    if (is_first && framer->notes)
        note(framer->notes, "%s\nevents are dropped and counted until it can be written again.",
             error->message);
}

static void count(struct framer *framer, const struct parcel *parcel, uint64_t bytes)
{
    pthread_mutex_lock(&framer->lock);
    framer->counts.events += parcel->events - parcel->replays;
    framer->counts.replayed += parcel->replays;
    framer->counts.bytes += bytes;
    /* Something small may fit on a disk that is still full. */
    if (parcel->events || !framer->counts.unwritten)
        framer->counts.is_failing = false;
    pthread_mutex_unlock(&framer->lock);
}

static int send_metadata(struct framer *framer, struct error *error)
{
    const struct parcel *metadata = framer->metadata;
    if (framer->lacks_metadata || !metadata)
        return error_no_memory(error);
    if (!framer->owes_metadata)
        return 0;
    if (framer->sink->put_metadata(framer->sink, metadata->body, metadata->body_size, error) < 0)
        return -1;
    count(framer, metadata, metadata->body_size - framer->metadata_size);
    framer->metadata_size = metadata->body_size;
    framer->owes_metadata = false;
    return 0;
}

static int send_packet(struct framer *framer, const struct parcel *parcel, struct error *error)
{
    struct packet_head head = parcel_head(parcel, framer->metadata->uuid);
    struct packet_footer footer = {parcel->thread_count, TRAILER_MAGIC};
    head.sequence = framer->sequences[parcel->stream];
    head.discarded = parcel->stream == STREAM_LOSSES ? framer->discarded : 0;

    const struct iovec parts[] = {
        {&head, sizeof(head)},
        {(void *)parcel->body, parcel->body_size},
        {(void *)parcel->threads, parcel->threads_size},
        {&footer, sizeof(footer)},
    };
    uint32_t checksum = 0;
    for (size_t i = 0; i + 1 < COUNT_OF(parts); i++)
        checksum = crc32c(checksum, parts[i].iov_base, parts[i].iov_len);
    footer.checksum = crc32c(checksum, &footer, offsetof(struct packet_footer, checksum));

    char name[24];
    snprintf(name, sizeof(name),
             parcel->stream == STREAM_LOSSES  ? "losses"
             : parcel->stream == STREAM_FACTS ? "facts"
                                              : "events_%u",
             parcel->stream);
    if (framer->sink->put_packet(framer->sink, parcel->stream, name, parts, COUNT_OF(parts),
                                 error) < 0)
        return -1;
    framer->sequences[parcel->stream]++;
    count(framer, parcel, head.packet_bits / 8);
    return 0;
}

static int send_loss_packet(struct framer *framer, uint64_t time, struct error *error)
{
    time = time > framer->loss_end ? time : framer->loss_end;
    struct parcel empty = {PARCEL_EVENTS, .begin = time, .end = time, .stream = STREAM_LOSSES};
    if (send_packet(framer, &empty, error) < 0)
        return -1;
    framer->loss_end = time;
    framer->has_loss_packet = true;
    return 0;
}

/*
 * Readers place a loss between the ends of two packets. So losses have a stream of their own, with
 * an empty packet at each end of each span. A gap in the sequence is a loss of unknown size.
 */
static int send_losses(struct framer *framer, struct error *error)
{
    const struct loss *owed = &framer->owed;
    if (!loss_is_any(owed))
        return 0;
    /* Any version of the metadata describes these. */
    if (!framer->metadata_size && send_metadata(framer, error) < 0)
        return -1;
    if ((!framer->has_loss_packet || owed->begin > framer->loss_end) &&
        send_loss_packet(framer, owed->begin, error) < 0)
        return -1;

    framer->discarded += owed->events;
    framer->sequences[STREAM_LOSSES] += owed->gaps;
    if (send_loss_packet(framer, owed->end, error) < 0) {
        framer->discarded -= owed->events;
        framer->sequences[STREAM_LOSSES] -= owed->gaps;
        return -1;
    }
    loss_add(&framer->told, framer->owed);
    framer->owed = (struct loss){0};
    return 0;
}

static void check_sink(struct framer *framer)
{
    struct error error;
    if (!framer->sink->check || framer->sink->check(framer->sink, &error) == 0)
        return;
    /* The losses that it told of have gone with it. */
    struct loss held = framer->held;
    pthread_mutex_lock(&framer->lock);
    framer->counts.events -= held.events;
    pthread_mutex_unlock(&framer->lock);
    fail(framer, &error, held.events);
    loss_add(&framer->owed, held);
    loss_add(&framer->owed, framer->told);
    framer_restart(framer);
    framer->is_used = true;
}

static void settle(struct framer *framer)
{
    struct error error;
    check_sink(framer);
    if (send_losses(framer, &error) < 0)
        fail(framer, &error, 0);
    if (send_metadata(framer, &error) < 0)
        fail(framer, &error, 0);
}

static void take_metadata(struct framer *framer, const struct parcel *parcel)
{
    const struct parcel *kept = parcel_keep(parcel);
    framer->lacks_metadata = !kept;
    if (kept) {
        parcel_release(framer->metadata);
        framer->metadata = kept;
        framer->owes_metadata = true;
    }
    settle(framer);
}

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct framer *framer = (struct framer *)outlet;
    struct error error;
    framer->is_used = true;
    switch (parcel->kind) {
    case PARCEL_METADATA:
        take_metadata(framer, parcel);
        break;
    case PARCEL_EVENTS:
        if (send_metadata(framer, &error) < 0 || send_packet(framer, parcel, &error) < 0) {
            fail(framer, &error, parcel_as_loss(parcel).events);
            loss_add(&framer->owed, parcel_as_loss(parcel));
        } else {
            loss_add(&framer->held, parcel_as_loss(parcel));
        }
        break;
    case PARCEL_LOSS:
        loss_add(&framer->owed, parcel->loss);
        break;
    case PARCEL_PROGRESS:
        settle(framer);
        break;
    }
}

struct framer *framer_create(struct sink *sink, const struct notes *notes)
{
    struct framer *framer = sink ? calloc(1, sizeof(*framer)) : NULL;
    if (!framer) {
        if (sink)
            sink->close(sink);
        return NULL;
    }
    framer->outlet.take = take;
    framer->sink = sink;
    framer->notes = notes;
    pthread_mutex_init(&framer->lock, NULL);
    return framer;
}

void framer_free(struct framer *framer)
{
    if (!framer)
        return;
    framer->sink->close(framer->sink);
    parcel_release(framer->metadata);
    pthread_mutex_destroy(&framer->lock);
    free(framer);
}

void framer_settle(struct framer *framer)
{
    if (framer->is_used || loss_is_any(&framer->owed))
        settle(framer);
}

void framer_end(struct framer *framer)
{
    framer_settle(framer);
    if (loss_is_any(&framer->owed) || (framer->is_used && framer->owes_metadata)) {
        framer->sink->prepare_end(framer->sink);
        settle(framer);
    }
}

void framer_restart(struct framer *framer)
{
    framer->held = framer->told = (struct loss){0};
    framer->owes_metadata = true;
    framer->metadata_size = 0;
    framer->is_used = framer->has_loss_packet = false;
}

void framer_forget(struct framer *framer, bool is_all)
{
    if (is_all) {
        memset(framer->sequences, 0, sizeof(framer->sequences));
        framer->discarded = 0;
    }
    framer->owed = (struct loss){0};
    pthread_mutex_lock(&framer->lock);
    framer->counts = (struct framer_counts){0};
    pthread_mutex_unlock(&framer->lock);
}

struct framer_counts framer_counts(struct framer *framer)
{
    pthread_mutex_lock(&framer->lock);
    struct framer_counts counts = framer->counts;
    pthread_mutex_unlock(&framer->lock);
    return counts;
}
