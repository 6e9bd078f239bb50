#include "ctf/decoder.h"

#include <stdlib.h>

enum {
    USUAL_MARKS = 8 * DECODER_BATCH,
    MOST_BYTES = 4 * RECORD_MAX_BYTES, /* since positions within a record have 32 bits */
};

/* What an event's header says. */
struct header {
    uint64_t id, cycles;
    uint32_t end;
};

int decoder_enter(struct decoder *decoder, struct packet *packet, struct error *error)
{
    packet_release(decoder->packet);
    decoder->packet = packet;
    decoder->position = packet->record.end;
    decoder->cycles = unwrap(decoder->cycles, packet->begin, packet->begin_mask);
    decoder->limit = decoder->first_byte = decoder->event_count = 0;
    if (!array_reserve(&decoder->marks, USUAL_MARKS + packet->plan->trace->most_body_marks))
        return error_no_memory(error);
    return 0;
}

void decoder_free(struct decoder *decoder)
{
    packet_release(decoder->packet);
    free(decoder->marks.items);
}

void decoder_supply(struct decoder *decoder, const uint8_t *bytes, uint64_t first_byte, size_t size)
{
    uint64_t content = decoder->packet->content_bits;
    decoder->bytes = bytes;
    decoder->first_byte = first_byte;
    decoder->limit = 8 * (first_byte + (size < MOST_BYTES ? size : MOST_BYTES));
    if (content && content < decoder->limit)
        decoder->limit = content;
}

__attribute__((noinline)) static enum record_fault
read_any_header(const struct event *event, uint64_t cycles, struct header *header)
{
    const struct stream_plan *plan = event->packet->plan;
    const struct layout *layout = &plan->event_header;
    struct view view = {event->record, event->packet, REGION_EVENT_HEADER};
    view.record.marks = plan->header_marks;
    *header = (struct header){.cycles = cycles};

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

static inline uint64_t read_number(const uint8_t *bytes, const struct header_number *number)
{
    uint64_t word;
    memcpy(&word, bytes + number->byte, sizeof(word));
    if (__builtin_expect(number->is_swapped, 0))
        word = __builtin_bswap64(word);
    return word >> number->shift & number->mask;
}

/* Returns the header's form, or NULL if it has none that was worked out beforehand. */
static inline const struct header_form *find_form(const struct stream_plan *plan,
                                                  const uint8_t *bytes, uint32_t room)
{
    if (room < 8 * plan->selector.byte)
        return NULL;
    uint64_t selector = read_number(bytes, &plan->selector);
    for (const struct header_form *form = plan->forms; form < plan->forms + plan->form_count;
         form++)
        if (range_holds(form->selected_by, selector))
            return form->bits <= room ? form : NULL;
    return NULL;
}

__attribute__((noinline)) static enum record_fault
locate_any_body(struct event *event, const struct layout *body, uint32_t start)
{
    struct view view = {event->record, event->packet, REGION_EVENT_BODY};
    return view_locate(&view, body, start, &event->record.end);
}

/* Where the next event goes, and what it starts from. It is kept in registers. */
struct front {
    uint64_t position, cycles;
    uint32_t *marks;
    const struct header_form *form; /* of the last event, if all of it had fixed places */
};

static inline enum record_fault find_event(struct decoder *decoder, const struct stream_plan *plan,
                                           struct front *front, struct event *event)
{
    uint64_t position = front->position;
    if (__builtin_expect(position & (plan->event_header.alignment - 1), 0))
        position = align_up(position, plan->event_header.alignment);
    if (position > decoder->limit)
        return RECORD_SHORT;
    uint64_t origin = position & ~UINT64_C(7), id, cycles;
    const uint8_t *bytes = decoder->bytes + (size_t)(position / 8 - decoder->first_byte);
    uint32_t room = (uint32_t)(decoder->limit - origin), end;
    event->packet = decoder->packet;
    event->record = (struct record){bytes, front->marks, room, (uint32_t)position};

    const struct header_form *form = position == origin ? find_form(plan, bytes, room) : NULL;
    if (__builtin_expect(form != NULL, 1)) {
        id = read_number(bytes, &form->id);
        cycles = unwrap(front->cycles, read_number(bytes, &form->time), form->time.mask);
        end = form->bits;
    } else {
        struct header header;
        enum record_fault fault = read_any_header(event, front->cycles, &header);
        if (fault != RECORD_WHOLE)
            return fault;
        id = header.id, cycles = header.cycles, end = header.end;
    }
    const struct class_plan *class = stream_plan_class(plan, id);
    if (!class) {
        decoder->id = id;
        return RECORD_UNKNOWN_ID;
    }

    const struct layout *body = &class->body;
    if (body->is_fixed && !((origin + end) & (body->alignment - 1)) &&
        end + body->fixed_bits <= room) {
        front->marks[0] = end;
        event->record.end = end += body->fixed_bits;
    } else {
        enum record_fault fault = locate_any_body(event, body, end);
        if (fault != RECORD_WHOLE)
            return fault;
        end = event->record.end;
        form = NULL;
    }
    event->class = &class->class;
    event->cycles = cycles;
    event->time = stream_plan_time(plan, cycles);
    *front = (struct front){origin + end, cycles, front->marks + body->mark_count, form};
    return origin + end == position ? RECORD_EMPTY : RECORD_WHOLE;
}

/*
 * Takes the events that follow `last` with the same class and form, and returns the new last. Their
 * size is then known before their headers are read, so the processor works on several at once.
 */
static inline struct event *find_repeats(struct decoder *decoder, const struct stream_plan *plan,
                                         struct front *front, struct event *last, uint64_t stop)
{
    const struct header_form *form = front->form;
    const struct event model = *last;
    const uint32_t bits = model.record.end;
    const uint8_t *bytes = model.record.bytes;
    const uint64_t selector = read_number(bytes, &plan->selector),
                   id = read_number(bytes, &form->id);
    if (bits & (7 | (plan->event_header.alignment - 1) | (model.class->plan->body.alignment - 1)))
        return last;

    for (; last < &decoder->events[DECODER_BATCH - 1] && front->position < stop &&
           front->position + bits <= decoder->limit;
         front->position += bits) {
        bytes += bits / 8;
        if (read_number(bytes, &form->id) != id || read_number(bytes, &plan->selector) != selector)
            break;
        uint64_t cycles = unwrap(front->cycles, read_number(bytes, &form->time), form->time.mask);
        if (cycles < front->cycles)
            break;
        front->cycles = cycles;
        *++last = (struct event){
            model.class,
            stream_plan_time(plan, cycles),
            cycles,
            model.packet,
            {bytes, model.record.marks, bits, (uint32_t)front->position},
        };
    }
    return last;
}

enum record_fault decoder_next(struct decoder *decoder, uint64_t stop)
{
    const struct stream_plan *plan = decoder->packet->plan;
    const uint32_t *marks_end = decoder->marks.items + USUAL_MARKS;
    struct front front = {decoder->position, decoder->cycles, decoder->marks.items};
    struct event *event = decoder->events;
    enum record_fault fault;
    for (int64_t time = INT64_MIN;;) {
        fault = find_event(decoder, plan, &front, event);
        if (fault != RECORD_WHOLE || event->time < time)
            break;
        if (front.form && event > decoder->events && event->class == event[-1].class)
            event = find_repeats(decoder, plan, &front, event, stop);
        decoder->position = front.position;
        decoder->cycles = front.cycles;
        time = event->time;
        if (++event == decoder->events + DECODER_BATCH || front.position >= stop ||
            front.marks > marks_end)
            break;
    }
    decoder->event_count = (size_t)(event - decoder->events);
    return decoder->event_count ? RECORD_WHOLE : fault;
}
