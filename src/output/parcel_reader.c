#include "output/parcel_reader.h"

#include <stdlib.h>

#include "ctf/bits.h"
#include "ctf/metadata.h"

static int enter_metadata(struct parcel_reader *reader, const struct parcel *parcel,
                          struct error *error)
{
    struct schema *schema;
    struct trace *trace;
    if (!array_reserve(&reader->traces, reader->traces.count + 1))
        return error_no_memory(error);
    if (metadata_parse(&schema, parcel->body, parcel->body_size, error) < 0 ||
        trace_compile(&trace, schema, NULL, reader->class_count, error) < 0)
        return -1;
    reader->traces.items[reader->traces.count++] = trace;
    reader->class_count += trace->schema->events.count;
    return 0;
}

static int enter_events(struct parcel_reader *reader, const struct parcel *parcel,
                        struct error *error)
{
    const struct trace *trace = parcel_reader_trace(reader);
    struct {
        struct packet_head head;
        char slack[READ_SLACK];
    } start = {parcel_head(parcel, trace->schema->uuid)};

    struct packet *packet;
    if (packet_open(&packet, trace, (const uint8_t *)&start, sizeof(start.head), error) !=
        PACKET_GOOD)
        return -1;
    packet->stream = parcel->stream;
    packet->number = ++reader->packet_count;
    if (decoder_enter(&reader->decoder, packet, error) < 0 ||
        packet_set_threads(packet, parcel->threads, parcel->threads_size, error) < 0)
        return -1;
    decoder_supply(&reader->decoder, (const uint8_t *)parcel->body, sizeof(start.head),
                   parcel->body_size);
    reader->has_events = true;
    return 0;
}

static void add_notice(struct parcel_reader *reader, const struct loss *loss, enum notice_kind kind,
                       uint64_t count)
{
    const struct trace *trace = parcel_reader_trace(reader);
    if (count)
        reader->notices[reader->notice_count++] = (struct notice){
            .kind = kind,
            .is_loss = true,
            .is_upper_bound = trace->loss_is_upper_bound,
            .has_time = true,
            .count = count,
            .begin = parcel_reader_time(reader, loss->begin),
            .end = parcel_reader_time(reader, loss->end),
            .path = "",
            .stream = STREAM_LOSSES,
            .trace = trace,
        };
}

int parcel_reader_enter(struct parcel_reader *reader, const struct parcel *parcel,
                        struct error *error)
{
    reader->given = reader->decoder.event_count = reader->notice_count = 0;
    reader->has_events = false;
    if (parcel->kind == PARCEL_METADATA)
        return enter_metadata(reader, parcel, error);
    if (!reader->traces.count)
        return error_set(error, ERROR_DAMAGED, "the metadata is missing");
    add_notice(reader, &parcel->loss, NOTICE_LOST_PACKETS, parcel->loss.gaps);
    add_notice(reader, &parcel->loss, NOTICE_LOST_EVENTS, parcel->loss.events);
    return parcel->kind == PARCEL_EVENTS ? enter_events(reader, parcel, error) : 0;
}

int parcel_reader_advance(struct parcel_reader *reader, struct item *item, struct error *error)
{
    struct decoder *decoder = &reader->decoder;
    if (reader->notice_count) {
        *item = (struct item){.notice = &reader->notices[--reader->notice_count]};
        return 1;
    }
    if (!reader->has_events || decoder->position >= decoder->packet->content_bits)
        return 0;
    if (decoder_next(decoder, decoder->packet->content_bits) != RECORD_WHOLE) {
        reader->given = decoder->event_count = 0;
        return error_set(error, ERROR_DAMAGED, "an event cannot be decoded");
    }
    reader->given = 1;
    *item = (struct item){decoder->events};
    return 1;
}

void parcel_reader_free(struct parcel_reader *reader)
{
    decoder_free(&reader->decoder);
    for (size_t i = 0; i < reader->traces.count; i++)
        trace_destroy(reader->traces.items[i]);
    free(reader->traces.items);
}
