#include "export/perfetto/perfetto_packets.h"

/*
 * Perfetto keeps sequence 1 for its own service. It takes a sequence that describes a thread to be
 * that thread's, and would bring the thread to life early, so descriptors stay apart from events.
 */
enum {
    SEQUENCE_ID = 2,
    PLAIN_SEQUENCE_ID = 3
};

struct interned_name {
    uint64_t iid;
    struct key_entry entry;
};

void perfetto_packets_start(struct perfetto_packets *packets)
{
    struct text *out = &packets->file.out;
    size_t packet = protobuf_begin(out, PF_TRACE_PACKET);
    protobuf_unsigned(out, PF_PACKET_SEQUENCE_ID, SEQUENCE_ID);
    protobuf_unsigned(out, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_CLEARED);
    protobuf_unsigned(out, PF_PACKET_FIRST_ON_SEQUENCE, true);
    protobuf_end(out, packet);
}

void perfetto_packets_free(struct perfetto_packets *packets)
{
    buffered_file_close(&packets->file);
    key_table_free(&packets->event_names.by_text);
    key_table_free(&packets->annotation_names.by_text);
    text_free(&packets->new_names);
    key_free(&packets->key);
    arena_free(&packets->arena);
}

/* Returns 0 when memory is short. */
static uint64_t intern_text(struct perfetto_packets *packets, struct key_table *table,
                            unsigned field, const char *name)
{
    struct key *key = &packets->key;
    key_clear(key);
    if (!key_add(key, &(struct value){VALUE_STRING, .string = {name, strlen(name)}}))
        return 0;
    struct key_entry *known = key_table_find(table, key);
    if (known)
        return OWNER_OF(known, struct interned_name)->iid;

    struct interned_name *added = arena_allocate(&packets->arena, sizeof(*added) + key_size(key));
    if (!added)
        return 0;
    key_entry_set(&added->entry, key);
    if (!key_table_add(table, &added->entry))
        return 0;
    added->iid = table->count;

    struct text *out = &packets->new_names;
    size_t start = protobuf_begin(out, field);
    protobuf_unsigned(out, PF_INTERNED_IID, added->iid);
    protobuf_string(out, PF_INTERNED_NAME, name);
    protobuf_end(out, start);
    return out->failed ? 0 : added->iid;
}

static inline uint64_t intern(struct perfetto_packets *packets, struct interned_names *names,
                              unsigned field, const char *name)
{
    uint64_t hash = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    struct recent_name *recent = &names->by_address[hash % COUNT_OF(names->by_address)];
    if (recent->name != name) {
        *recent = (struct recent_name){name, intern_text(packets, &names->by_text, field, name)};
        if (!recent->iid)
            perfetto_no_memory(packets);
    }
    return recent->iid;
}

struct text *perfetto_packet_begin(struct perfetto_packets *packets, unsigned field)
{
    struct text *out = &packets->file.out;
    packets->packet = protobuf_begin(out, PF_TRACE_PACKET);
    packets->message = protobuf_begin(out, field);
    return out;
}

void perfetto_packet_end(struct perfetto_packets *packets)
{
    struct text *out = &packets->file.out;
    protobuf_end(out, packets->message);
    protobuf_unsigned(out, PF_PACKET_SEQUENCE_ID, PLAIN_SEQUENCE_ID);
    protobuf_end(out, packets->packet);
}

void perfetto_packet_end_at(struct perfetto_packets *packets, uint64_t time)
{
    struct text *out = &packets->file.out, *new_names = &packets->new_names;
    protobuf_end(out, packets->message);
    protobuf_unsigned(out, PF_PACKET_SEQUENCE_ID, SEQUENCE_ID);
    protobuf_unsigned(out, PF_PACKET_SEQUENCE_FLAGS, PF_NEEDS_STATE);
    protobuf_unsigned(out, PF_PACKET_TIMESTAMP, time);
    if (new_names->length) {
        protobuf_tagged(out, PF_PACKET_INTERNED_DATA, WIRE_COUNTED, new_names->length);
        text_add_bytes(out, new_names->data, new_names->length);
        new_names->length = 0;
    }
    protobuf_end(out, packets->packet);
}

struct text *perfetto_descriptor_begin(struct perfetto_packets *packets, uint64_t uuid)
{
    struct text *out = &packets->file.out;
    packets->packet = protobuf_begin(out, PF_TRACE_PACKET);
    /* The time puts a thread's descriptor after the fork that made it. */
    if (packets->now)
        protobuf_unsigned(out, PF_PACKET_TIMESTAMP, packets->now);
    packets->message = protobuf_begin(out, PF_PACKET_TRACK_DESCRIPTOR);
    protobuf_unsigned(out, PF_TRACK_UUID, uuid);
    return out;
}

struct text *perfetto_event_begin(struct perfetto_packets *packets, enum perfetto_event_type type,
                                  uint64_t track_uuid, const char *name_or_null)
{
    struct text *out = perfetto_packet_begin(packets, PF_PACKET_TRACK_EVENT);
    protobuf_unsigned(out, PF_EVENT_TYPE, type);
    protobuf_unsigned(out, PF_EVENT_TRACK_UUID, track_uuid);
    if (name_or_null)
        protobuf_unsigned(
            out, PF_EVENT_NAME_IID,
            intern(packets, &packets->event_names, PF_INTERNED_EVENT_NAMES, name_or_null));
    return out;
}

size_t perfetto_annotation_begin(struct perfetto_packets *packets, unsigned field,
                                 const char *name_or_null)
{
    struct text *out = &packets->file.out;
    size_t start = protobuf_begin(out, field);
    if (name_or_null)
        protobuf_unsigned(out, PF_ANNOTATION_NAME_IID,
                          intern(packets, &packets->annotation_names, PF_INTERNED_ANNOTATION_NAMES,
                                 name_or_null));
    return start;
}

void perfetto_annotate_string(struct perfetto_packets *packets, const char *name,
                              const char *string)
{
    size_t start = perfetto_annotation_begin(packets, PF_EVENT_ANNOTATIONS, name);
    protobuf_string(&packets->file.out, PF_ANNOTATION_STRING, string);
    protobuf_end(&packets->file.out, start);
}

void perfetto_annotate_unsigned(struct perfetto_packets *packets, const char *name, uint64_t number)
{
    size_t start = perfetto_annotation_begin(packets, PF_EVENT_ANNOTATIONS, name);
    protobuf_unsigned(&packets->file.out, PF_ANNOTATION_UINT, number);
    protobuf_end(&packets->file.out, start);
}
