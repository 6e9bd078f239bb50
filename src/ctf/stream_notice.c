/* Works out what a stream has lost, and when. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"
#include "ctf/stream.h"

static int64_t latest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool has_clock(const struct stream *stream)
{
    const struct packet *packet = stream->decoder.packet;
    return (packet ? packet->plan : stream->file->folder->trace->streams)->clock != NULL;
}

static struct notice *add_notice(struct stream *stream, enum notice_kind kind, int64_t begin,
                                 int64_t end)
{
    struct notice *notice = &stream->notices[stream->notice_count++];
    *notice = (struct notice){
        .kind = kind,
        .is_loss = kind == NOTICE_LOST_EVENTS || kind == NOTICE_LOST_PACKETS,
        .has_time = has_clock(stream),
        .path = stream->file->path,
        .stream = stream->index,
        .trace = stream->file->folder->trace,
        .packet = stream->decoder.packet,
    };
    if (notice->has_time) {
        notice->begin = begin;
        notice->end = latest(begin, end);
    }
    return notice;
}

struct notice *stream_remark(struct stream *stream, uint64_t offset, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);

    stream->message.length = 0;
    text_format(&stream->message, "%s, byte %" PRIu64 ": %s", stream->file->path, offset, cause);
    struct notice *notice =
        add_notice(stream, NOTICE_REMARK, latest(stream->time, stream->event_time), INT64_MIN);
    notice->message = stream->message.failed ? "out of memory" : text_string(&stream->message);
    return notice;
}

void stream_mark_lost(struct stream *stream, struct notice *notice, int64_t end)
{
    if (end == STREAM_END && stream->next_file < stream->files.count &&
        stream->files.items[stream->next_file]->begin > notice->begin)
        end = stream->files.items[stream->next_file]->begin;
    notice->kind = NOTICE_DAMAGE;
    notice->is_loss = true;
    if (notice->has_time)
        notice->end = latest(notice->begin, end);
    stream->history.is_broken = true;
}

void stream_went_backwards(struct stream *stream)
{
    const struct decoder *decoder = &stream->decoder;
    const struct event *event = decoder->events;
    uint64_t offset = stream->packet_offset + decoder->first_byte +
                      (size_t)(event->record.bytes - decoder->bytes);
    double step = (double)((uint64_t)stream->event_time - (uint64_t)event->time);
    stream->time = stream->event_time = event->time;
    stream_remark(stream, offset, "time goes backwards by %s; the events keep the times they have",
                  format_duration(step).string)
        ->kind = NOTICE_DAMAGE;
    stream->events_wait = true;
}

/* Returns by how much a counter that may wrap has grown; 0 if it seems to have started again. */
static uint64_t growth(uint64_t before, uint64_t now, uint64_t mask)
{
    uint64_t step = (now - before) & mask;
    return now < before && mask >= UINT32_MAX && step > mask / 2 ? 0 : step;
}

void stream_count_losses(struct stream *stream, const struct packet *packet, int64_t begin,
                         int64_t end)
{
    struct stream_history *history = &stream->history;
    int64_t since = history->has_packet && history->end < begin ? history->end : begin;
    since = latest(since, latest(stream->time, stream->event_time));

    uint64_t step = growth(history->sequence, packet->sequence, packet->sequence_mask);
    if (history->has_packet && step > 1 && !history->is_broken)
        add_notice(stream, NOTICE_LOST_PACKETS, since, packet->roles & ROLE_TIME ? begin : end)
            ->count = step - 1;

    uint64_t count = growth(history->discarded, packet->discarded, packet->discarded_mask);
    /* In Eosin's traces a loss lies between two packets, so a chunk's first only gives the total.
     */
    if (!history->has_packet && packet->sequence && packet->plan->trace->has_trailers)
        count = 0;
    if (count) {
        /* The total in a first packet may be of earlier packets, which this trace does not hold. */
        bool known = history->has_packet || (packet->roles & ROLE_SEQUENCE && !packet->sequence);
        struct notice *notice = add_notice(stream, NOTICE_LOST_EVENTS, since, end);
        notice->count = known ? count : 0;
        notice->is_upper_bound = packet->plan->trace->loss_is_upper_bound;
    }
    *history = (struct stream_history){
        .has_packet = true,
        .sequence = packet->sequence,
        .discarded = packet->discarded,
        .packet_bytes = packet->packet_bits / 8,
        .begin = begin,
        .end = end,
    };
}
