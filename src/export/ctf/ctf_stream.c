#include "export/ctf/ctf_stream.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/checksum.h"
#include "ctf/framing.h"

enum {
    PACKET_HEADER_SIZE = 4 + UUID_SIZE + 4 + 8,
    THREAD_NUMBERS_SIZE = 4 + 4 + 8
};

int ctf_stream_init(struct ctf_stream *stream, struct ctf_trace *trace,
                    const struct ctf_stream_class *class, const char *name, uint64_t instance,
                    struct error *error)
{
    *stream = (struct ctf_stream){trace, class, distinct_name(&trace->files, name), instance};
    for (; stream->name; stream->instance += UINT64_C(1) << 32) {
        char key[48];
        snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu64, class->declaration->id,
                 stream->instance);
        const char *given = distinct_name(&trace->instances, key);
        if (!given)
            break;
        if (strcmp(given, key) == 0)
            return 0;
    }
    return error_no_memory(error);
}

void ctf_stream_free(struct ctf_stream *stream)
{
    text_free(&stream->context.bytes);
    text_free(&stream->threads);
    text_free(&stream->packet.bytes);
}

static bool same_bytes(const struct text *a, const struct text *b)
{
    return a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

int ctf_stream_adopt(struct ctf_stream *stream, const struct packet *old, struct error *error)
{
    struct bit_text context = {0};
    ctf_encode(&context, &(struct view){old->record, old, REGION_PACKET},
               old->plan->roots[SCOPE_PACKET_CONTEXT], stream->class->context);
    int result = 0;
    if (!same_bytes(&context.bytes, &stream->context.bytes) ||
        !same_bytes(&old->thread_list, &stream->threads))
        result = ctf_stream_flush(stream, error);

    text_free(&stream->context.bytes);
    stream->context = context;
    stream->threads.length = 0;
    text_add_bytes(&stream->threads, old->thread_list.data, old->thread_list.length);
    stream->adopted = old->number;
    return context.bytes.failed || stream->threads.failed ? error_no_memory(error) : result;
}

static inline void add_number(struct ctf_stream *stream, uint64_t number, unsigned bits)
{
    bit_text_add_number(&stream->packet, number, bits, stream->trace->schema->big_endian);
}

/* It leaves room for the times, sizes and counters, which are known when the packet ends. */
static void begin_packet(struct ctf_stream *stream, uint64_t cycles)
{
    struct bit_text *packet = &stream->packet;
    stream->begin = stream->end = cycles;
    add_number(stream, CTF_PACKET_MAGIC, 32);
    bit_text_add_bytes(packet, stream->trace->schema->uuid, UUID_SIZE);
    add_number(stream, stream->class->declaration->id, 32);
    add_number(stream, stream->instance, 64);
    for (int i = stream->class->old->clock ? 6 : 4; i > 0; i--)
        add_number(stream, 0, 64);
    uint64_t end = packet->bits + stream->context.bits;
    bit_text_add_bytes(packet, stream->context.bytes.data, stream->context.bytes.length);
    packet->bits = end;
}

static uint32_t count_threads(const struct text *list)
{
    uint32_t count = 0;
    for (size_t at = 0; at + THREAD_NUMBERS_SIZE < list->length; count++) {
        at += THREAD_NUMBERS_SIZE;
        for (int name = 0; name < 2 && at < list->length; name++)
            at += strnlen(list->data + at, list->length - at) + 1;
    }
    return count;
}

int ctf_stream_flush(struct ctf_stream *stream, struct error *error)
{
    struct text *bytes = &stream->packet.bytes;
    uint64_t content_bits = stream->packet.bits;
    bool big_endian = stream->trace->schema->big_endian;
    bool has_trailer = stream->trace->old->has_trailers;
    if (!bytes->length && !bytes->failed)
        return 0;
    if (has_trailer) {
        bit_text_add_bytes(&stream->packet, stream->threads.data, stream->threads.length);
        add_number(stream, count_threads(&stream->threads), 32);
        add_number(stream, TRAILER_MAGIC, 32);
        add_number(stream, 0, 32);
    }
    if (bytes->failed)
        return error_no_memory(error);

    const uint64_t numbers[] = {stream->begin,    stream->end,
                                content_bits,     8 * (uint64_t)bytes->length,
                                stream->sequence, stream->discarded};
    char *at = bytes->data + PACKET_HEADER_SIZE;
    for (size_t i = stream->class->old->clock ? 0 : 2; i < COUNT_OF(numbers); i++, at += 8)
        store_number(at, numbers[i], 64, big_endian);
    if (has_trailer) {
        size_t summed = bytes->length - sizeof(uint32_t);
        store_number(bytes->data + summed, crc32c(0, bytes->data, summed), 32, big_endian);
    }

    int result = ctf_trace_append(stream->trace, stream->name, bytes, error);
    stream->sequence++;
    stream->has_packets = true;
    stream->packet.bits = bytes->length = 0;
    return result;
}

int ctf_stream_mark(struct ctf_stream *stream, uint64_t begin, uint64_t end, struct error *error)
{
    if (ctf_stream_flush(stream, error) < 0)
        return -1;
    begin_packet(stream, begin > stream->end ? begin : stream->end);
    if (end > stream->end)
        stream->end = end;
    return ctf_stream_flush(stream, error);
}

static void add_header(struct ctf_stream *stream, uint32_t id, uint64_t cycles)
{
    uint64_t step = cycles - stream->end;
    if (!stream->class->old->clock) {
        add_number(stream, id, 32);
    } else if (id < ID_WIDE && !(step >> COMPACT_TIME_BITS)) {
        add_number(stream, id, 8);
        add_number(stream, cycles, COMPACT_TIME_BITS);
    } else if (id <= UINT16_MAX && step <= UINT32_MAX) {
        add_number(stream, ID_WIDE, 8);
        add_number(stream, id, 16);
        add_number(stream, cycles, 32);
    } else {
        add_number(stream, ID_EXTENDED, 8);
        add_number(stream, id, 32);
        add_number(stream, cycles, 64);
    }
    stream->end = cycles;
}

/* False if the padding between its fields would be different here. */
static bool copy_body(struct bit_text *packet, const struct event *event,
                      const struct ctf_event_class *class)
{
    const struct record *record = &event->record;
    uint32_t start = record->marks[event->class->plan->body.first_mark];
    if (!class->copy_alignment || record->end % 8)
        return false;
    bit_text_align(packet, class->alignment);
    if (((record->phase & ~7U) + start - packet->bits) & (class->copy_alignment - 1))
        return false;
    bit_text_add_bytes(packet, record->bytes + start / 8, (record->end - start) / 8);
    return true;
}

int ctf_stream_add(struct ctf_stream *stream, const struct event *event, uint64_t cycles,
                   size_t packet_size, struct error *error)
{
    const struct class_plan *old = event->class->plan;
    const struct ctf_event_class *class = &stream->trace->events[old - old->trace->classes];
    if (event->packet->number != stream->adopted &&
        ctf_stream_adopt(stream, event->packet, error) < 0)
        return -1;
    if (!stream->packet.bits)
        begin_packet(stream, cycles);

    add_header(stream, class->id, cycles);
    if (!copy_body(&stream->packet, event, class)) {
        struct view view = event_view(event, REGION_EVENT_BODY);
        for (int scope = SCOPE_STREAM_CONTEXT; scope < SCOPE_COUNT; scope++)
            ctf_encode(&stream->packet, &view, old->roots[scope], class->shapes[scope]);
    }
    return stream->packet.bytes.length < packet_size && !stream->packet.bytes.failed
               ? 0
               : ctf_stream_flush(stream, error);
}
