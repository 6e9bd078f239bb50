/*
 * Finds the events of one stream in bytes that its user supplies, from a file or from anywhere
 * else. It allocates nothing for an event, and trusts nothing in the bytes.
 *
 *     packet_open(&packet, trace, bytes, size, &error);
 *     decoder_enter(&decoder, packet, &error);
 *     decoder_supply(&decoder, bytes, 0, size);
 *     while (decoder.position < packet->content_bits && decoder_next(&decoder) == RECORD_WHOLE)
 *         use(&decoder.event);
 */
#pragma once

#include "ctf/packet.h"

/* A zeroed one is ready for the stream's first packet. Positions are bits from a packet's start. */
struct decoder {
    struct event event; /* the last one found; its packet is the current one */
    uint64_t position;  /* of the next event */
    uint64_t cycles;    /* the stream's clock */
    uint64_t id;        /* from the last header */

    const uint8_t *bytes;
    uint64_t first_byte, limit; /* the part of the packet's content that `bytes` holds */
    size_t mark_capacity;
};

/* Moves on to this packet, and takes over the caller's reference to it, even on failure. */
int decoder_enter(struct decoder *decoder, struct packet *packet, struct error *error);
void decoder_free(struct decoder *decoder);

/*
 * Supplies `size` bytes from offset `first_byte` of the packet on, which must not be past
 * `position`. READ_SLACK more must be readable.
 */
void decoder_supply(struct decoder *decoder, const uint8_t *bytes, uint64_t first_byte,
                    size_t size);

/* What an event's header says. */
struct header {
    uint64_t id, cycles;
    uint32_t end;
};

enum record_fault decoder_any_header(struct decoder *decoder, struct header *header);
enum record_fault decoder_any_body(struct decoder *decoder, const struct layout *body,
                                   uint32_t start);

static inline uint64_t header_read(const uint8_t *bytes, uint32_t start,
                                   struct header_number number)
{
    return number.format.bits ? read_bits(bytes, start + number.offset, number.format) : 0;
}

/* False if the header is not of a form that has been worked out beforehand, or is cut short. */
static inline bool decoder_plain_header(const struct decoder *decoder,
                                        const struct stream_plan *plan, uint32_t start,
                                        struct header *header)
{
    const struct record *record = &decoder->event.record;
    if (start + plan->selector.offset + plan->selector.format.bits > record->end)
        return false;
    uint64_t selector = header_read(record->bytes, start, plan->selector);
    for (size_t i = 0; i < plan->forms.count; i++) {
        const struct header_form *form = &plan->forms.items[i];
        if (!range_holds(form->selected_by, selector))
            continue;
        header->end = start + form->bits;
        if (header->end > record->end)
            return false;
        header->id = header_read(record->bytes, start, form->id);
        header->cycles =
            unwrap(decoder->cycles, header_read(record->bytes, start, form->time), form->time_mask);
        return true;
    }
    return false;
}

/* Finds the event at `position`. After a fault the decoder has not moved, and may be tried again.
 */
static inline enum record_fault decoder_next(struct decoder *decoder)
{
    struct event *event = &decoder->event;
    const struct stream_plan *plan = event->packet->plan;
    uint64_t position = align_up(decoder->position, plan->event_header.alignment);
    if (position > decoder->limit)
        return RECORD_SHORT;
    uint64_t origin = position & ~UINT64_C(7);
    event->record.bytes = decoder->bytes + (size_t)(position / 8 - decoder->first_byte);
    event->record.phase = (uint32_t)position;
    event->record.end = (uint32_t)(decoder->limit - origin);

    struct header header;
    enum record_fault fault;
    if (!decoder_plain_header(decoder, plan, position % 8, &header) &&
        (fault = decoder_any_header(decoder, &header)) != RECORD_WHOLE)
        return fault;
    const struct class_plan *class = stream_plan_class(plan, header.id);
    if (!class) {
        decoder->id = header.id;
        return RECORD_UNKNOWN_ID;
    }

    uint32_t start = (uint32_t)(align_up(origin + header.end, class->body.alignment) - origin);
    if (class->body.is_fixed && start + class->body.fixed_bits <= event->record.end) {
        event->record.marks[0] = start;
        event->record.end = start + class->body.fixed_bits;
    } else if ((fault = decoder_any_body(decoder, &class->body, start)) != RECORD_WHOLE) {
        return fault;
    }
    if (origin + event->record.end == position)
        return RECORD_EMPTY;

    decoder->position = origin + event->record.end;
    event->class = &class->class;
    event->cycles = decoder->cycles = header.cycles;
    event->time = stream_plan_time(plan, header.cycles);
    return RECORD_WHOLE;
}
