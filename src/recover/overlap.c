#include "recover/overlap.h"

#include <stdlib.h>

#include "base/checksum.h"

struct indexing {
    struct overlap *overlap;
    bool is_out_of_order;
    struct error *error;
};

const uint8_t *event_body(const struct event *event, size_t *size)
{
    size_t header = event->record.marks[0] / 8;
    *size = event->record.end / 8 - header;
    return event->record.bytes + header;
}

static uint32_t digest_of(const struct event *event)
{
    size_t size;
    const uint8_t *body = event_body(event, &size);
    return crc32c(crc32c(0, event->class->name, strlen(event->class->name)), body, size);
}

static bool add(void *context, __attribute__((unused)) const struct parcel *parcel,
                const struct event *event)
{
    struct indexing *indexing = context;
    struct overlap *overlap = indexing->overlap;
    size_t count = overlap->events.count;
    if (!event)
        return true;
    indexing->is_out_of_order |= count && overlap->events.items[count - 1].time > event->cycles;
    struct sighting sighting = {event->cycles, digest_of(event), (uint32_t)count};
    if (count < UINT32_MAX && array_push(&overlap->events, sighting))
        return true;
    error_fill_no_memory(indexing->error);
    return false;
}

static int by_time_and_place(const void *a, const void *b)
{
    const struct sighting *one = a, *other = b;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    return (one->place > other->place) - (one->place < other->place);
}

int overlap_index(struct overlap *overlap, const struct tail *tail, struct error *error)
{
    struct indexing indexing = {overlap, .error = error};
    if (tail_visit(tail, add, &indexing, error) < 0)
        return -1;
    if (indexing.is_out_of_order)
        qsort(overlap->events.items, overlap->events.count, sizeof(struct sighting),
              by_time_and_place);
    overlap->is_in_trace = calloc(overlap->events.count + 1, sizeof(bool));
    return overlap->is_in_trace ? 0 : error_no_memory(error);
}

void overlap_free(struct overlap *overlap)
{
    free(overlap->events.items);
    free(overlap->is_in_trace);
}

void overlap_strike(struct overlap *overlap, const struct event *event)
{
    if (event->cycles < overlap_begin(overlap))
        return;
    const struct sighting *events = overlap->events.items;
    size_t low = 0, count = overlap->events.count;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (events[middle].time < event->cycles)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t digest = digest_of(event);
    for (; low < count && events[low].time == event->cycles; low++) {
        if (events[low].digest == digest && !overlap->is_in_trace[events[low].place]) {
            overlap->is_in_trace[events[low].place] = true;
            return;
        }
    }
}
