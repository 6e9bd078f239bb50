/*
 * Turns records into a CTF trace in a sink: chooses each one's stream, encodes it, keeps the
 * metadata ahead of the packets, and accounts for every event that does not get there.
 *
 * Events normally come in time order, and go to the first stream. One that comes late keeps its
 * true time, and goes to the first stream that has not passed it.
 */
#pragma once

#include "collector/notes.h"
#include "collector/packer.h"

enum {
    EVENT_STREAMS = 32
};

struct trace_counts {
    uint64_t events, replayed; /* in the sink; the first leaves out the second */
    uint64_t lost;             /* in all */
    uint64_t unwritten;        /* of the lost, those that the sink refused */
    uint64_t gaps;             /* losses of unknown size */
    uint64_t late;
    uint64_t moved; /* of the late, those that no stream could take at their true time */
    uint64_t bytes;
};

/* Fill the first four members, and leave the rest zero. It owns the schema and the sink. */
struct trace_writer {
    struct schema *schema;
    struct sink *sink;
    ARRAY(struct context) contexts;
    const struct notes *notes;

    struct trace_counts counts;
    struct error failure; /* the sink's first, if `failed` */
    bool failed;

    size_t described_events, metadata_size; /* of the metadata that the sink has */
    struct packer *streams[EVENT_STREAMS];
    struct packer *losses;
    uint64_t loss_begin, loss_end; /* of the losses that the sink has yet to get; 0 if none */
    uint64_t gaps_sent;
};

/* Sends the metadata, so that the trace opens from the start. */
int trace_writer_begin(struct trace_writer *writer, struct error *error);

/* For any record. `id` is that of its class in the schema. */
void trace_writer_add(struct trace_writer *writer, const struct raw_event *record, uint32_t id);

enum {
    PACKET_SIZE = 256 << 10,
    PLAIN_FIELDS_MAX = 32
};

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
        body->length >= PACKET_SIZE || writer->contexts.count ||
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

/* Notes events that were lost between two times. A count of 0 stands for an unknown number. */
void trace_writer_lose(struct trace_writer *writer, uint64_t count, uint64_t begin, uint64_t end);

/* Sends every packet, full or not. */
void trace_writer_flush(struct trace_writer *writer);

/* The last flush, which can say what was lost even on a full disk. */
void trace_writer_end(struct trace_writer *writer);
void trace_writer_free(struct trace_writer *writer);
