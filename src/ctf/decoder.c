#include "ctf/decoder.h"

#include <stdlib.h>

int decoder_enter(struct decoder *decoder, struct packet *packet, struct error *error)
{
    packet_release(decoder->event.packet);
    decoder->event.packet = packet;
    decoder->position = packet->record.end;
    decoder->cycles = unwrap(decoder->cycles, packet->begin, packet->begin_mask);
    decoder->limit = 0;
    decoder->first_byte = 0;

    size_t marks = packet->plan->trace->most_body_marks;
    if (marks > decoder->mark_capacity &&
        !array_grow(&decoder->event.record.marks, &decoder->mark_capacity, marks, sizeof(uint32_t)))
        return error_no_memory(error);
    return 0;
}

void decoder_free(struct decoder *decoder)
{
    packet_release(decoder->event.packet);
    free(decoder->event.record.marks);
    *decoder = (struct decoder){0};
}

void decoder_supply(struct decoder *decoder, const uint8_t *bytes, uint64_t first_byte, size_t size)
{
    const struct packet *packet = decoder->event.packet;
    decoder->bytes = bytes;
    decoder->first_byte = first_byte;
    /* Positions within a record have 32 bits. */
    decoder->limit =
        8 * (first_byte + (size < 4U * RECORD_MAX_BYTES ? size : 4U * RECORD_MAX_BYTES));
    if (packet->content_bits && packet->content_bits < decoder->limit)
        decoder->limit = packet->content_bits;
}

enum record_fault decoder_any_header(struct decoder *decoder, struct header *header)
{
    const struct stream_plan *plan = decoder->event.packet->plan;
    const struct layout *layout = &plan->event_header;
    struct view view = {decoder->event.record, decoder->event.packet, REGION_EVENT_HEADER};
    view.record.marks = plan->header_marks;
    *header = (struct header){.cycles = decoder->cycles};

    enum record_fault fault = view_locate(&view, layout, view.record.phase % 8, &header->end);
    for (size_t i = 0; fault == RECORD_WHOLE && i < layout->with_roles.count; i++) {
        const struct node *node = layout->with_roles.items[i];
        if (!node_is_present(&view, node))
            continue;
        uint64_t number = node_bits(&view, node);
        if (node->roles & ROLE_EVENT_CLASS)
            header->id = number;
        if (node->roles & ROLE_TIME)
            header->cycles = unwrap(header->cycles, number, low_bits_mask(node_width(&view, node)));
    }
    return fault;
}

enum record_fault decoder_any_body(struct decoder *decoder, const struct layout *body,
                                   uint32_t start)
{
    struct view view = {decoder->event.record, decoder->event.packet, REGION_EVENT_BODY};
    return view_locate(&view, body, start, &decoder->event.record.end);
}
