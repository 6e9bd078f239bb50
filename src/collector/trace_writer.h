/*
 * Turns records into parcels for an outlet: chooses each one's stream, encodes it, and keeps the
 * metadata and the losses ahead of the packets.
 */
#pragma once

#include "collector/packer.h"

/* Events normally come in time order, and go to the first stream. This is about the others. */
enum late_events {
    LATE_TO_OTHER_STREAMS, /* to the first that has not passed their time */
    LATE_IN_PLACE,         /* one stream, whose time may go back between two packets */
    LATE_MOVED,            /* one stream, and they are given the time that it has reached */
};

enum {
    PACKET_SIZE = 256 << 10,
    PLAIN_FIELDS_MAX = 32
};

struct trace_counts {
    uint64_t events, replayed; /* given to the outlet; the first leaves out the second */
    uint64_t bytes;
    uint64_t lost; /* before they got here */
    uint64_t gaps; /* losses of unknown size */
    uint64_t late;
    uint64_t moved; /* of the late, those that no stream could take at their true time */
};

/* Fill the first six members, and leave the rest zero. It owns the schema. */
struct trace_writer {
    struct schema *schema;
    struct outlet *outlet;
    ARRAY(struct context) contexts;
    size_t packet_size; /* a packet ends with the event that reaches this */
    enum late_events late_events;
    bool has_facts_apart; /* in STREAM_FACTS */

    struct trace_counts counts;
    size_t described_events; /* in the metadata that the outlet has */
    bool owes_metadata;      /* for another reason; set it after changing the schema */
    struct packer *streams[STREAM_COUNT];
    struct loss owed;
    uint64_t first_time; /* of the first packet of events that it gave */
};

/* Gives the metadata, so that the trace opens from the start. */
int trace_writer_begin(struct trace_writer *writer, struct error *error);

/* For any record. `id` is that of its class in the schema. */
void trace_writer_add(struct trace_writer *writer, const struct raw_event *record, uint32_t id);

/*
 * The same, but quick for the usual record: in order, small and of fixed size, from a thread that
 * the packet knows, with no contexts; never for a replay. Such fields are stored as they are.
 */
static inline void trace_writer_add_quickly(struct trace_writer *writer,
                                            const struct raw_event *record, uint32_t id)
{
    struct packer *stream = writer->streams[0];
    struct text *body = &stream->body;
    if (record->kind->size > PLAIN_FIELDS_MAX || record->time < stream->end ||
        body->length >= writer->packet_size || writer->contexts.count ||
        (uintptr_t)record->fields % 4096 > 4096 - PLAIN_FIELDS_MAX ||
        !packer_has_thread(stream, record->thread)) {
        trace_writer_add(writer, record, id);
        return;
    }
    char *at =
        packer_put_head(stream, body->data + body->length, id, record->time, record->thread->tid);
    /* A copy of constant size is quicker. The excess is in the same page, and gets overwritten. */
    memcpy(at, record->fields, PLAIN_FIELDS_MAX);
    body->length = (size_t)(at + record->size - body->data);
}

/* When its first event was; 0 if it has had none. */
static inline uint64_t trace_writer_first_time(const struct trace_writer *writer)
{
    const struct packer *stream = writer->streams[0];
    return writer->first_time || !stream || !stream->events ? writer->first_time : stream->begin;
}

/* Notes events that were lost between two times. A count of 0 stands for an unknown number. */
void trace_writer_lose(struct trace_writer *writer, uint64_t count, uint64_t begin, uint64_t end);

/* Gives every packet, full or not, and says that the events up to `reached` have all been added. */
void trace_writer_flush(struct trace_writer *writer, uint64_t reached);
void trace_writer_free(struct trace_writer *writer);
