/*
 * The types that Eosin puts around packets and events, when it records and when it exports. All of
 * their fields are whole bytes, in the schema's byte order. Set the schema's version first.
 */
#pragma once

#include "ctf/schema.h"

/* An event's header is compact, or else wide (a 16-bit id, 32 bits of time), or else whole. */
enum {
    ID_WIDE = 254,
    ID_EXTENDED = 255,
    COMPACT_TIME_BITS = 24
};

/* u32 magic, the UUID, u32 stream_id and u64 stream_instance_id. */
struct field_type *framing_packet_header(struct schema *schema);

/*
 * A u64 each for timestamp_begin and timestamp_end, unless `clock` is NULL, then for content_size,
 * packet_size, packet_seq_num and events_discarded.
 */
struct field_type *framing_packet_context(struct schema *schema, const struct schema_clock *clock);

/* Without a clock, it is only a u32 id. */
struct field_type *framing_event_header(struct schema *schema, const struct schema_clock *clock);
