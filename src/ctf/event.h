/*
 * Events and their classes, as the cursor gives them. An event is only located: its fields are
 * decoded when they are asked for (ctf/field.h). All that comes from one cursor, copies included,
 * is for one thread at a time, and must be done with before the cursor is closed.
 */
#pragma once

#include <stdint.h>

#include "ctf/schema.h"

struct packet;
struct class_plan;

/* Several classes may have one name: in different traces or streams, or with different fields. */
struct event_class {
    const char *name; /* "" if it has none */
    size_t index;     /* among the cursor's classes, for tables with a row a class */
    bool replayed;    /* a replayed eosin_state fact, which counts and analyses skip */
    bool has_time;    /* without a clock, every event's time is 0 */
    /* Add it to nanoseconds of the trace's clock to get a time like an event's. */
    int64_t clock_offset;
    const struct schema *schema; /* of its trace, with the env */
    const struct schema_event *declaration;
    const struct class_plan *plan;
};

/* Some bytes, and where the fields in them begin. Only src/ctf looks inside. */
struct record {
    const uint8_t *bytes;
    uint32_t *marks;
    uint32_t end;   /* in bits from `bytes` */
    uint32_t phase; /* the low bits of the bit offset of `bytes` in the packet, for alignment */
};

struct event {
    const struct event_class *class;
    int64_t time;    /* ns from the clock's origin, which is 1970 for LTTng and Eosin */
    uint64_t cycles; /* the clock's own value */
    struct packet *packet;
    struct record record;
};

/* Returns a number that is equal for the events of one stream, and differs between streams. */
size_t event_stream(const struct event *event);

/* Tells whether two events, or copies, are at one place in one packet. */
bool event_is_same(const struct event *one, const struct event *other);

/*
 * A copy holds the event's own bytes and shares its packet's header; it takes some 60 bytes more
 * than the event does on disk, and can be used wherever the event could. event_copy() builds it in
 * the caller's `memory`, of event_copy_size() bytes aligned for a struct event, where it must stay.
 * Call event_release() before that memory is freed or reused.
 */
size_t event_copy_size(const struct event *event);
struct event *event_copy(void *memory, const struct event *event);
void event_release(struct event *copy);
