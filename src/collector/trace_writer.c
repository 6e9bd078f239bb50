#include "collector/trace_writer.h"

#include <stdio.h>
#include <stdlib.h>

#include <eosin/write.h>

#include "buffer/record.h"
#include "ctf/ctf2_write.h"
#include "ctf/tsdl_write.h"

/* Containers' threads may have equal ids. So many streams may be opened to keep them apart. */
enum {
    CONTAINER_STREAMS = EVENT_STREAMS / 2,
    CONTEXT_SIZE_MAX = 80
};

static int send_metadata(struct trace_writer *writer, struct error *error)
{
    struct text text = {0};
    int result = writer->schema->version < 2 ? tsdl_write(writer->schema, &text, error)
                                             : ctf2_write(writer->schema, &text, error);
    if (result == 0)
        result = writer->sink->put_metadata(writer->sink, text.data, text.length, error);
    if (result == 0) {
        writer->described_events = writer->schema->events.count;
        writer->counts.bytes += text.length - writer->metadata_size;
        writer->metadata_size = text.length;
    }
    text_free(&text);
    return result;
}

static int update_metadata(struct trace_writer *writer, struct error *error)
{
    if (writer->described_events == writer->schema->events.count && !schema_failed(writer->schema))
        return 0;
    return send_metadata(writer, error);
}

static struct packer *open_stream(struct trace_writer *writer, unsigned number)
{
    char name[16];
    snprintf(name, sizeof(name), "events_%u", number);
    return writer->streams[number] = packer_create(number, name);
}

int trace_writer_begin(struct trace_writer *writer, struct error *error)
{
    /* trace_writer_add_quickly() counts on this room. */
    writer->losses = packer_create(EVENT_STREAMS, "losses");
    if (!writer->losses || !open_stream(writer, 0) ||
        !text_room(&writer->streams[0]->body, PACKET_SIZE + EVENT_HEAD_MAX + PLAIN_FIELDS_MAX))
        return error_no_memory(error);
    return send_metadata(writer, error);
}

static void fail(struct trace_writer *writer, const struct error *error)
{
    if (!writer->failed) {
        writer->failure = *error;
        note(writer->notes, "%s\nevents are dropped and counted until it can be written again.",
             error->message);
    }
    writer->failed = true;
}

void trace_writer_lose(struct trace_writer *writer, uint64_t count, uint64_t begin, uint64_t end)
{
    writer->counts.lost += count;
    writer->counts.gaps += count == 0;
    if (!writer->loss_end || begin < writer->loss_begin)
        writer->loss_begin = begin;
    if (end > writer->loss_end)
        writer->loss_end = end;
}

static void send_events(struct trace_writer *writer, struct packer *stream)
{
    struct error error;
    if (!stream->events)
        return;
    if (update_metadata(writer, &error) == 0 &&
        packer_send(stream, writer->schema, writer->sink, &writer->counts.bytes, &error) == 0) {
        writer->counts.events += stream->events - stream->replays;
        writer->counts.replayed += stream->replays;
    } else {
        fail(writer, &error);
        writer->counts.unwritten += stream->events - stream->replays;
        trace_writer_lose(writer, stream->events - stream->replays, stream->begin, stream->end);
    }
    packer_empty(stream);
}

static int send_loss_packet(struct trace_writer *writer, uint64_t time, struct error *error)
{
    struct packer *stream = writer->losses;
    stream->begin = stream->end = time > stream->end ? time : stream->end;
    int result = packer_send(stream, writer->schema, writer->sink, &writer->counts.bytes, error);
    packer_empty(stream);
    return result;
}

/*
 * Readers place a loss between the ends of two packets. So losses have a stream of their own, with
 * an empty packet at each end of each span. A gap in the sequence is a loss of unknown size.
 */
static void send_losses(struct trace_writer *writer)
{
    struct packer *stream = writer->losses;
    struct error error;
    if (!writer->loss_end)
        return;
    uint64_t end = stream->end;
    if ((stream->sequence && writer->loss_begin <= end) ||
        send_loss_packet(writer, writer->loss_begin, &error) == 0) {
        uint64_t discarded = stream->discarded, sequence = stream->sequence;
        end = stream->end;
        stream->discarded = writer->counts.lost;
        stream->sequence += writer->counts.gaps - writer->gaps_sent;
        if (send_loss_packet(writer, writer->loss_end, &error) == 0) {
            writer->gaps_sent = writer->counts.gaps;
            writer->loss_end = 0;
            return;
        }
        stream->discarded = discarded;
        stream->sequence = sequence;
    }
    stream->end = end;
    fail(writer, &error);
}

/* Returns a stream that can take the record, and whose packet lists its thread. */
static struct packer *choose_stream(struct trace_writer *writer, const struct raw_event *record)
{
    const struct thread *thread = record->thread;
    struct packer *stream = writer->streams[0];
    for (unsigned i = 0; i < EVENT_STREAMS && (writer->streams[i] || open_stream(writer, i)); i++) {
        stream = writer->streams[i];
        const struct thread_slot *slot = packer_slot(stream, thread->tid);
        bool foreign = slot->packet == stream->packet &&
                       slot->pid_namespace != (uint32_t)thread->process->namespaces[NAMESPACE_PID];
        if (record->time >= stream->end && (!foreign || i >= CONTAINER_STREAMS))
            break;
    }

    if (stream->body.length >= PACKET_SIZE)
        send_events(writer, stream);
    if (!packer_has_thread(stream, thread)) {
        if (packer_slot(stream, thread->tid)->packet == stream->packet ||
            stream->thread_count == PACKET_THREADS_MAX)
            send_events(writer, stream);
        packer_add_thread(stream, thread);
    }
    return stream;
}

static char *put_context(char *at, const struct context *context, const struct raw_event *record)
{
    struct value value = context_value(context, record);
    if (value.kind == VALUE_STRING)
        return mempcpy(at, value.string.bytes, value.string.length + 1);
    return eosin_put_(at, context->type, eosin_number_(value.unsigned_integer, 0));
}

/* Only the checked offsets and our own copy decide sizes, so a program cannot spoil the packet. */
static char *put_fields(char *at, const struct raw_event *record,
                        const struct field_offsets *offsets)
{
    for (size_t i = 0; i < record->kind->field_count; i++) {
        unsigned type = record->kind->fields[i].type;
        const char *from = record->fields + offsets->of[i];
        size_t size = offsets->of[i + 1] - offsets->of[i];
        if (type & EOSIN_TYPE_SEQUENCE) {
            from += sizeof(uint32_t);
            size -= sizeof(uint32_t);
            if (!is_string_type(type))
                at = mempcpy(at, &(uint32_t){(uint32_t)size / (type & EOSIN_TYPE_SIZE)}, 4);
        }
        memcpy(at, from, size);
        if (is_string_type(type)) {
            at[size] = '\0';
            size = strlen(at) + 1;
        }
        at += size;
    }
    return at;
}

void trace_writer_add(struct trace_writer *writer, const struct raw_event *record, uint32_t id)
{
    bool late = record->time < writer->streams[0]->end;
    struct packer *stream = choose_stream(writer, record);
    struct field_offsets offsets;
    char *at = text_room(&stream->body, EVENT_HEAD_MAX + writer->contexts.count * CONTEXT_SIZE_MAX +
                                            1 + record->size);
    if (!at || !kind_split(record->kind, record->fields, record->size, &offsets)) {
        trace_writer_lose(writer, 1, record->time, record->time);
        if (!stream->events)
            packer_empty(stream);
        return;
    }

    bool moved = record->time < stream->end;
    writer->counts.late += late;
    writer->counts.moved += moved;
    at = packer_put_head(stream, at, id, moved ? stream->end : record->time, record->thread->tid);
    for (size_t i = 0; i < writer->contexts.count; i++)
        at = put_context(at, &writer->contexts.items[i], record);
    if (record->replayed) {
        *at++ = 1;
        stream->replays++;
    }
    stream->body.length = (size_t)(put_fields(at, record, &offsets) - stream->body.data);
}

static void send_all_events(struct trace_writer *writer)
{
    for (unsigned i = 0; i < EVENT_STREAMS && writer->streams[i]; i++)
        send_events(writer, writer->streams[i]);
}

void trace_writer_flush(struct trace_writer *writer)
{
    send_all_events(writer);
    send_losses(writer);
}

void trace_writer_end(struct trace_writer *writer)
{
    send_all_events(writer);
    writer->sink->prepare_end(writer->sink);
    send_losses(writer);

    /* Events that never fired are described too, so that an analysis can say that they did not. */
    struct error error;
    if (update_metadata(writer, &error) < 0)
        fail(writer, &error);
}

void trace_writer_free(struct trace_writer *writer)
{
    for (unsigned i = 0; i < EVENT_STREAMS; i++)
        packer_free(writer->streams[i]);
    packer_free(writer->losses);
    if (writer->sink)
        writer->sink->close(writer->sink);
    if (writer->schema)
        schema_destroy(writer->schema);
    free(writer->contexts.items);
}
