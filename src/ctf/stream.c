#include "ctf/stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/glob.h"

enum {
    /* So many zeros at a file's end are taken for padding, even if they could be events. */
    SURELY_PADDING_BITS = 64 * 8,
    TEXT_SAMPLE = 512,
};

/* What one step of reading came to. */
enum progress {
    READ_FAILED = -1,
    READ_ON,
    READ_EVENT,
    READ_WAIT, /* for the file to grow */
};

int stream_create(struct stream **out, size_t index, struct stream_settings *settings,
                  struct error *error)
{
    struct stream *stream = *out = calloc(1, sizeof(*stream));
    if (!stream)
        return error_no_memory(error);
    stream->index = index;
    stream->settings = settings;
    stream->time = stream->event_time = INT64_MIN;
    return 0;
}

void stream_destroy(struct stream *stream)
{
    decoder_free(&stream->decoder);
    window_close(&stream->window);
    text_free(&stream->message);
    free(stream->files.items);
    free(stream);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static const struct trace *trace_of(const struct stream *stream)
{
    return stream->file->folder->trace;
}

static bool may_grow(const struct stream *stream)
{
    return stream->settings->follows && stream->next_file == stream->files.count;
}

static enum progress close_file(struct stream *stream)
{
    stream->finished_bytes += stream->file->size;
    stream->file = NULL;
    stream->in_packet = false;
    window_close(&stream->window);
    return READ_ON;
}

static enum progress pass_foreign_file(struct stream *stream)
{
    stream_remark(stream, 0, "this is not one of the trace's streams, and is ignored");
    return close_file(stream);
}

/* Without a magic number, only its name tells a document from a stream. */
static bool is_named_as_document(const char *path)
{
    static const char *const patterns[] = {
        "README*", "readme*", "LICENSE*", "*.md",  "*.txt", "*.json", "*.yaml", "*.yml",
        "*.tsdl",  "*.log",   "*.idx",    "*.zip", "*.tar", "*.gz",   "*.db",   "metadata*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (glob_match(patterns[i], strrchr(path, '/') + 1))
            return true;
    return false;
}

/* A file with no packet in it is taken for a ruined stream, unless it has an extension or is text.
 */
static bool is_something_else(struct stream *stream)
{
    struct window_bytes start;
    struct error ignored;
    const char *dot = strrchr(strrchr(stream->file->path, '/'), '.');
    if (dot && isalpha((unsigned char)dot[1]))
        return true;
    if (window_read(&stream->window, 0, TEXT_SAMPLE, &start, &ignored) < 0)
        return false;
    for (size_t i = 0; i < least(start.size, TEXT_SAMPLE); i++)
        if (start.bytes[i] < '\t' || start.bytes[i] == 0xff)
            return false;
    return true;
}

static enum progress open_file(struct stream *stream, struct error *error)
{
    const struct stream_settings *settings = stream->settings;
    const struct stream_file *file = stream->file = stream->files.items[stream->next_file++];
    window_open(&stream->window, file->path, file->size, settings->read_size,
                settings->holds_descriptors);
    stream->packet_offset = stream->padding_offset = stream->next_offset = 0;
    stream->may_repeat =
        stream->next_file > 1 && file->folder != stream->files.items[stream->next_file - 2]->folder;
    stream->repeated = false;
    stream->zero_tail = UINT64_MAX / 8;
    if (!trace_of(stream)->magic && is_named_as_document(file->path))
        return pass_foreign_file(stream);
    return may_grow(stream) ? READ_ON
                            : window_find_zero_tail(&stream->window, &stream->zero_tail, error);
}

static enum progress pass_zeros(struct stream *stream, uint64_t offset)
{
    stream_remark(stream, offset,
                  "the rest of the file, %" PRIu64 " bytes, is zeros and is ignored",
                  stream->file->size - offset);
    return close_file(stream);
}

static enum progress report_cut(struct stream *stream, uint64_t offset)
{
    struct notice *notice = stream_remark(stream, offset,
                                          "the file is cut short at byte %" PRIu64
                                          ", inside the packet that begins at byte %" PRIu64
                                          "; the whole events before the cut were read",
                                          stream->file->size, stream->packet_offset);
    stream_mark_lost(stream, notice, STREAM_END);
    return close_file(stream);
}

static int64_t begin_time(const struct stream *stream, const struct packet *packet)
{
    if (!(packet->roles & ROLE_TIME))
        return stream->event_time;
    return stream_plan_time(packet->plan,
                            unwrap(stream->decoder.cycles, packet->begin, packet->begin_mask));
}

/* A packet that was never closed has no end time, or one of 0. */
static int64_t end_time(const struct stream *stream, const struct packet *packet)
{
    uint64_t begin = unwrap(stream->decoder.cycles, packet->begin, packet->begin_mask);
    uint64_t end = unwrap(begin, packet->end, packet->end_mask);
    return packet->roles & ROLE_END_TIME && end >= begin ? stream_plan_time(packet->plan, end)
                                                         : STREAM_END;
}

/* Without a magic number to look for, packets are likeliest to be as large as the last one. */
static int guess_packet(struct stream *stream, uint64_t *offset, struct packet **packet,
                        struct error *error)
{
    uint64_t size = stream->history.packet_bytes;
    while (size && (*offset += size) < stream->file->size) {
        enum packet_verdict verdict =
            window_packet(&stream->window, trace_of(stream), *offset, packet, error);
        if (verdict == PACKET_FAILED)
            return -1;
        if (verdict == PACKET_GOOD && (*packet)->packet_bits / 8 == size)
            return 1;
        if (verdict == PACKET_GOOD)
            packet_release(*packet);
    }
    return 0;
}

/* Reports a packet that cannot be read, for the reason in `error`, and finds the next good one. */
static enum progress pass_bad_packet(struct stream *stream, enum packet_verdict verdict,
                                     struct error *error)
{
    const struct trace *trace = trace_of(stream);
    uint64_t bad = stream->next_offset, good = bad + (trace->magic != NULL);
    struct error cause = *error;
    struct packet *packet;
    int found = trace->magic ? window_find_packet(&stream->window, trace, &good, stream->file->size,
                                                  &packet, error)
                             : guess_packet(stream, &good, &packet, error);
    if (found < 0)
        return READ_FAILED;
    if (found) {
        struct notice *notice =
            stream_remark(stream, bad, "%s; reading goes on with the packet at byte %" PRIu64,
                          cause.message, good);
        stream_mark_lost(stream, notice,
                         packet->roles & ROLE_TIME ? begin_time(stream, packet) : STREAM_END);
        packet_release(packet);
        stream->padding_offset = stream->next_offset = good;
        return READ_ON;
    }
    if (may_grow(stream) && verdict == PACKET_SHORT)
        return READ_WAIT;
    if (verdict == PACKET_FOREIGN && bad == 0 && is_something_else(stream))
        return pass_foreign_file(stream);
    stream->packet_offset = bad;
    if (verdict == PACKET_SHORT)
        return report_cut(stream, bad);
    stream_mark_lost(stream,
                     stream_remark(stream, bad,
                                   "%s; no good packet follows in the last %" PRIu64 " bytes",
                                   cause.message, stream->file->size - bad),
                     STREAM_END);
    return close_file(stream);
}

/* Whether the packet's events can be trusted; if not, the error says why. */
static enum packet_verdict verify(struct stream *stream, struct packet *packet, struct error *error)
{
    uint64_t offset = stream->next_offset, size = stream->file->size;
    uint64_t end = offset + packet->packet_bits / 8;
    if (offset + packet->content_bits / 8 > size) {
        /* A cut leaves nothing after it, so another packet there means that the sizes are wrong. */
        struct packet *later;
        uint64_t from = offset + 1;
        int found =
            window_find_packet(&stream->window, trace_of(stream), &from, size, &later, error);
        if (found < 0)
            return PACKET_FAILED;
        if (found) {
            packet_release(later);
            error_fill(error, ERROR_DAMAGED, 0, "a packet claims to be larger than the file");
            return PACKET_DAMAGED;
        }
    }
    if (!packet->plan->trace->has_trailers)
        return PACKET_GOOD;
    if (end <= size)
        return window_trailer(&stream->window, packet, offset, error);

    /* A torn packet has lost its list of threads; most will be those of the packet before. */
    const struct packet *before = stream->decoder.packet;
    return before ? packet_set_threads(packet, before->thread_list.data, before->thread_list.length,
                                       error)
                  : PACKET_GOOD;
}

/* Two snapshots of one session may both hold a packet. */
static bool is_repeat(struct stream *stream, const struct packet *packet, int64_t begin)
{
    const struct stream_history *history = &stream->history;
    stream->may_repeat &= history->has_packet && packet->roles & ROLE_TIME && packet->packet_bits &&
                          begin <= history->begin && packet->sequence <= history->sequence;
    if (stream->may_repeat && !stream->repeated)
        stream_remark(stream, 0, "packets that overlap those of %s are left out",
                      stream->files.items[stream->next_file - 2]->path);
    stream->repeated |= stream->may_repeat;
    return stream->may_repeat;
}

static bool ends_before_range(const struct stream *stream, const struct packet *packet, int64_t end)
{
    int64_t error = packet->plan->trace->end_time_error;
    return packet->end_mask == UINT64_MAX && packet->packet_bits && end < STREAM_END - error &&
           end + error < stream->settings->begin;
}

/* Takes over the reference to the packet. */
static enum progress enter_packet(struct stream *stream, struct packet *packet, struct error *error)
{
    uint64_t offset = stream->next_offset, end_offset = offset + packet->packet_bits / 8;
    int64_t begin = begin_time(stream, packet), end = end_time(stream, packet);
    bool repeats = is_repeat(stream, packet, begin);
    bool skips =
        repeats || (ends_before_range(stream, packet, end) && end_offset <= stream->file->size);
    enum packet_verdict verdict = skips ? PACKET_GOOD : verify(stream, packet, error);
    if (verdict != PACKET_GOOD) {
        packet_release(packet);
        return verdict == PACKET_FAILED ? READ_FAILED : pass_bad_packet(stream, verdict, error);
    }

    packet->stream = stream->index;
    packet->number = ++stream->settings->packet_count;
    if (decoder_enter(&stream->decoder, packet, error) < 0)
        return READ_FAILED;
    if (!repeats)
        stream_count_losses(stream, packet, begin, end);
    stream->packet_offset = offset;
    stream->next_offset = end_offset;
    stream->padding_offset =
        skips || !packet->content_bits ? end_offset : offset + (packet->content_bits + 7) / 8;
    stream->in_packet = !skips;
    /* A checksum has ruled holes out; and without a size of content, zeros are padding. */
    bool is_checked = packet->plan->trace->has_trailers && end_offset <= stream->file->size;
    bool shows_holes = packet->plan->stamps_events && packet->content_bits && !is_checked;
    stream->solid_end = shows_holes ? offset : UINT64_MAX / 8;
    return READ_ON;
}

/* A packet inside the last one's padding shows that the last one's size was corrupt. */
static enum progress check_padding(struct stream *stream, struct error *error)
{
    struct packet *packet;
    uint64_t offset = stream->padding_offset;
    int found = window_find_packet(&stream->window, trace_of(stream), &offset, stream->next_offset,
                                   &packet, error);
    if (found > 0) {
        packet_release(packet);
        stream_remark(
            stream, stream->packet_offset,
            "a packet's size is corrupt; reading goes on with the packet at byte %" PRIu64, offset)
            ->kind = NOTICE_DAMAGE;
        stream->next_offset = offset;
    }
    stream->padding_offset = stream->next_offset;
    return found < 0 ? READ_FAILED : READ_ON;
}

static enum progress next_packet(struct stream *stream, struct error *error)
{
    uint64_t offset = stream->next_offset, size = stream->file->size;
    if (stream->padding_offset < offset)
        return check_padding(stream, error);
    if (offset > size)
        return report_cut(stream, size);
    if (offset == size)
        return may_grow(stream) ? READ_WAIT : close_file(stream);

    struct packet *packet;
    enum packet_verdict verdict =
        window_packet(&stream->window, trace_of(stream), offset, &packet, error);
    if (verdict == PACKET_FAILED)
        return READ_FAILED;
    if (verdict != PACKET_GOOD)
        return offset >= stream->zero_tail ? pass_zeros(stream, offset)
                                           : pass_bad_packet(stream, verdict, error);
    if (may_grow(stream) && offset + packet->packet_bits / 8 > size) {
        packet_release(packet);
        return READ_WAIT;
    }
    return enter_packet(stream, packet, error);
}

/* Positions in the current packet, in bits. */
struct bounds {
    uint64_t file_end, zeros;
    uint64_t content_end; /* UINT64_MAX if only the file's end limits it */
};

static struct bounds find_bounds(const struct stream *stream)
{
    const struct packet *packet = stream->decoder.packet;
    uint64_t offset = stream->packet_offset;
    uint64_t content = packet->content_bits ? packet->content_bits : packet->packet_bits;
    return (struct bounds){
        .file_end = 8 * (stream->file->size - least(offset, stream->file->size)),
        .zeros = 8 * (stream->zero_tail - least(offset, stream->zero_tail)),
        .content_end = content ? content : UINT64_MAX,
    };
}

static enum progress leave_packet(struct stream *stream)
{
    if (!stream->decoder.packet->packet_bits)
        return may_grow(stream) ? READ_WAIT : close_file(stream);
    stream->in_packet = false;
    return READ_ON;
}

static enum progress report_bad_event(struct stream *stream, uint64_t offset, const char *cause,
                                      enum record_fault fault)
{
    const struct packet *packet = stream->decoder.packet;
    char id[32] = "";
    if (fault == RECORD_UNKNOWN_ID)
        snprintf(id, sizeof(id), " (%" PRIu64 ")", stream->decoder.id);
    struct notice *notice =
        stream_remark(stream, offset, "an event %s%s; the rest of the %s is lost", cause, id,
                      packet->packet_bits ? "packet" : "file");
    stream_mark_lost(stream, notice, packet->packet_bits ? stream->history.end : STREAM_END);
    stream->history.is_broken = false;
    return packet->packet_bits ? leave_packet(stream) : close_file(stream);
}

/* Decodes the next events, reading as much of the file as that takes. */
static int decode_events(struct stream *stream, uint64_t end, uint64_t stop,
                         enum record_fault *fault, struct error *error)
{
    struct decoder *decoder = &stream->decoder;
    uint64_t first_byte = decoder->position / 8;
    for (size_t wanted = 1;;) {
        struct window_bytes part;
        if (window_read(&stream->window, stream->packet_offset + first_byte, wanted, &part, error) <
            0)
            return -1;
        decoder_supply(decoder, part.bytes, first_byte,
                       (size_t)least(part.size, (end + 7) / 8 - first_byte));
        *fault = decoder_next(decoder, stop);
        if (*fault != RECORD_SHORT || decoder->limit >= end)
            return 0;
        if (part.size >= RECORD_MAX_BYTES) {
            *fault = RECORD_TOO_LARGE;
            return 0;
        }
        wanted = (size_t)least(2 * (uint64_t)part.size, RECORD_MAX_BYTES);
    }
}

static enum progress next_event(struct stream *stream, struct error *error)
{
    struct decoder *decoder = &stream->decoder;
    const struct packet *packet = decoder->packet;
    struct bounds bounds = find_bounds(stream);
    uint64_t end = least(bounds.content_end, bounds.file_end);
    uint64_t position = align_up(decoder->position, packet->plan->event_header.alignment);
    uint64_t offset = stream->packet_offset + position / 8;
    if (position >= end)
        return leave_packet(stream);

    /* Zeros decode as events of class 0, so a dump of memory would seem to be full of them. */
    bool in_zeros = position >= bounds.zeros, many = end - position >= SURELY_PADDING_BITS;
    bool stamped = packet->plan->stamps_events && decoder->cycles;
    if (in_zeros && !packet->content_bits && (many || stamped))
        return pass_zeros(stream, offset);
    if (in_zeros && many && stamped)
        return report_bad_event(stream, offset, "is all zeros, as is the file from there", 0);

    if (offset >= stream->solid_end) {
        stream->solid_end = offset;
        int hole = window_pass_to_hole(&stream->window, &stream->solid_end,
                                       stream->packet_offset + (end + 7) / 8, error);
        if (hole < 0)
            return READ_FAILED;
        if (hole && stamped)
            return report_bad_event(stream, offset, "is all zeros, as is what follows it", 0);
    }

    enum record_fault fault;
    uint64_t solid = 8 * (stream->solid_end - stream->packet_offset);
    uint64_t stop = least(least(end, solid), bounds.zeros) &
                    ~(uint64_t)(packet->plan->event_header.alignment - 1);
    if (decode_events(stream, end, stop, &fault, error) < 0)
        return READ_FAILED;
    if (fault == RECORD_WHOLE)
        return READ_EVENT;
    if (!packet->content_bits && end - position < 8)
        return leave_packet(stream);
    if (!packet->content_bits && in_zeros)
        return pass_zeros(stream, offset);
    if (fault == RECORD_SHORT && end < bounds.content_end)
        return may_grow(stream) ? READ_WAIT : report_cut(stream, offset);
    return report_bad_event(stream, offset, record_fault_text(fault), fault);
}

static enum progress step(struct stream *stream, struct error *error)
{
    if (!stream->file)
        return stream->next_file < stream->files.count ? open_file(stream, error) : READ_WAIT;
    if (stream->file->size < least(stream->window.file_size, stream->next_offset))
        return error_fail(error, "the file became shorter while it was being read");
    stream->window.file_size = stream->file->size;
    return stream->in_packet ? next_event(stream, error) : next_packet(stream, error);
}

void stream_stop_if_past(struct stream *stream, int64_t end)
{
    const struct packet *packet = stream->decoder.packet;
    if (!packet || !(packet->roles & ROLE_TIME) || stream->history.begin <= end)
        return;
    /* Its end is before its begin, so either may be wrong. */
    if (packet->roles & ROLE_END_TIME && stream->history.end == STREAM_END)
        return;
    if (stream->file)
        close_file(stream);
    stream->next_file = stream->files.count;
    stream->next_notice = stream->notice_count;
    stream->events_end = stream->event;
    stream->events_wait = false;
}

static bool give_notice(struct stream *stream)
{
    if (stream->next_notice == stream->notice_count) {
        stream->next_notice = stream->notice_count = 0;
        stream->notice = NULL;
        return false;
    }
    stream->notice = &stream->notices[stream->next_notice++];
    stream->time = stream->notice->begin;
    return true;
}

int stream_advance_slowly(struct stream *stream, struct error *error)
{
    const struct decoder *decoder = &stream->decoder;
    stream->event = stream->events_end = decoder->events;
    while (!give_notice(stream)) {
        enum progress progress = stream->events_wait ? READ_EVENT : step(stream, error);
        stream->events_wait = false;
        if (progress == READ_WAIT) {
            /* A writer may take back what it could not finish, so that is read afresh. */
            stream->window.size = 0;
            return 0;
        }
        if (progress == READ_FAILED) {
            if (stream->message.failed || error->system_code == ENOMEM)
                return error_prefix(error, "%s: ", stream->file->path);
            /* One file that cannot be read need not cost the user all the others. */
            stream_mark_lost(stream,
                             stream_remark(stream, stream->packet_offset, "%s", error->message),
                             STREAM_END);
            close_file(stream);
        } else if (progress == READ_EVENT && decoder->events[0].time < stream->event_time) {
            stream_went_backwards(stream);
        } else if (progress == READ_EVENT) {
            stream->events_end += decoder->event_count;
            stream->time = stream->event->time;
            stream->event_time = stream->events_end[-1].time;
            return 1;
        }
    }
    return 1;
}
