#include "ctf/event.h"

#include "ctf/packet.h"

size_t event_stream(const struct event *event)
{
    return event->packet->stream;
}

bool event_is_same(const struct event *one, const struct event *other)
{
    return one->packet == other->packet && one->record.phase == other->record.phase &&
           one->time == other->time;
}

/* Whole words, which the slack after every event allows to be read. */
static size_t padded_bytes(const struct event *event)
{
    return (event->record.end + 63) / 64 * sizeof(uint64_t);
}

/* The marks come last, where they also serve as the slack that reading needs. */
size_t event_copy_size(const struct event *event)
{
    size_t marks = event->class->plan->body.mark_count * sizeof(uint32_t);
    return sizeof(*event) + padded_bytes(event) + (marks > READ_SLACK ? marks : READ_SLACK);
}

struct event *event_copy(void *memory, const struct event *event)
{
    struct event *copy = memory;
    uint8_t *bytes = (uint8_t *)(copy + 1);
    const uint8_t *from = event->record.bytes;
    size_t size = padded_bytes(event), mark_count = event->class->plan->body.mark_count;
    uint32_t *marks = (void *)(bytes + size);
    event->packet->references++;
    *copy = *event;
    copy->record.bytes = bytes;
    copy->record.marks = marks;
    marks[0] = event->record.marks[0];
    for (size_t i = 1; i < mark_count; i++)
        marks[i] = event->record.marks[i];

    /* Two halves that may overlap take no branch on the size, which varies from event to event. */
    if (size >= 16 && size <= 32) {
        memcpy(bytes, from, 16);
        memcpy(bytes + size - 16, from + size - 16, 16);
    } else {
        memcpy(bytes, from, size);
    }
    return copy;
}

void event_release(struct event *copy)
{
    packet_release(copy->packet);
    copy->packet = NULL;
}
