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

static size_t padded_bytes(const struct event *event)
{
    return (event->record.end + 31) / 32 * sizeof(uint32_t);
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
    size_t size = padded_bytes(event);
    *copy = *event;
    copy->record.bytes = memcpy(bytes, event->record.bytes, size);
    copy->record.marks = (void *)(bytes + size);
    for (uint32_t i = 0; i < event->class->plan->body.mark_count; i++)
        copy->record.marks[i] = event->record.marks[i];
    copy->packet->references++;
    return copy;
}

void event_release(struct event *copy)
{
    packet_release(copy->packet);
    copy->packet = NULL;
}
