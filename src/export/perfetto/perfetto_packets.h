/*
 * A Perfetto trace's packets, and the names that they share.
 *
 * Nothing here returns a failure. Whoever runs short of memory calls perfetto_no_memory(), and the
 * file's next flush fails.
 */
#pragma once

#include "analysis/key_table.h"
#include "base/arena.h"
#include "base/buffered_file.h"
#include "export/perfetto/perfetto_protos.h"
#include "export/perfetto/protobuf.h"

struct interned_names {
    struct key_table by_text;
    struct recent_name {
        const char *name;
        uint64_t iid;
    } by_address[1024];
};

/* Start with a zeroed one, and open its file. */
struct perfetto_packets {
    struct buffered_file file;
    uint64_t now; /* the time of the event in hand */
    uint64_t last_uuid;
    size_t packet, message; /* where the open packet and its one message began */

    struct interned_names event_names, annotation_names;
    struct text new_names; /* of the open packet */
    struct key key;
    struct arena arena;
};

static inline void perfetto_no_memory(struct perfetto_packets *packets)
{
    packets->file.out.failed = true;
}

enum {
    PERFETTO_UNTIMED_TAIL = 2 /* the bytes that perfetto_packet_end() puts after the message */
};

void perfetto_packets_start(struct perfetto_packets *packets);
void perfetto_packets_free(struct perfetto_packets *packets);

/*
 * Begins a packet, and in it the message that is its field `field`. Returns the text to which that
 * message's fields are added. The message comes first in its packet, where it is easily found
 * again.
 */
struct text *perfetto_packet_begin(struct perfetto_packets *packets, unsigned field);

/* Only a packet that is ended with a time may use names. */
void perfetto_packet_end(struct perfetto_packets *packets);
void perfetto_packet_end_at(struct perfetto_packets *packets, uint64_t time);

struct text *perfetto_descriptor_begin(struct perfetto_packets *packets, uint64_t uuid);

/* Here and below, names are known by their address: they must last, and must not change. */
struct text *perfetto_event_begin(struct perfetto_packets *packets, enum perfetto_event_type type,
                                  uint64_t track_uuid, const char *name_or_null);

/* Begins an annotation of an event, or one within another. Finish it with protobuf_end(). */
size_t perfetto_annotation_begin(struct perfetto_packets *packets, unsigned field,
                                 const char *name_or_null);
void perfetto_annotate_string(struct perfetto_packets *packets, const char *name,
                              const char *string);
void perfetto_annotate_unsigned(struct perfetto_packets *packets, const char *name,
                                uint64_t number);
