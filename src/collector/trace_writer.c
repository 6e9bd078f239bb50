#include "collector/trace_writer.h"

#include <stdlib.h>

#include <eosin/write.h>

#include "buffer/record.h"
#include "ctf/bits.h"
#include "ctf/ctf2_write.h"
#include "ctf/tsdl_write.h"

/* Containers' threads may have equal ids. So many streams may be opened to keep them apart. */
enum {
    CONTAINER_STREAMS = EVENT_STREAMS / 2,
    CONTEXT_SIZE_MAX = 80
};

static int send_metadata(struct trace_writer *writer, struct error *error)
{
    if (writer->described_events == writer->schema->events.count && !writer->owes_metadata &&
        !schema_failed(writer->schema))
        return 0;
    struct text text = {0};
    int result = writer->schema->version < 2 ? tsdl_write(writer->schema, &text, error)
                                             : ctf2_write(writer->schema, &text, error);
    if (result == 0 && !text_room(&text, READ_SLACK))
        result = error_no_memory(error);
    if (result == 0) {
        struct parcel parcel = {PARCEL_METADATA, .body = text_string(&text),
                                .body_size = text.length};
        memcpy(parcel.uuid, writer->schema->uuid, UUID_SIZE);
        writer->outlet->take(writer->outlet, &parcel);
        writer->described_events = writer->schema->events.count;
        writer->owes_metadata = false;
    }
    text_free(&text);
    return result;
}

int trace_writer_begin(struct trace_writer *writer, struct error *error)
{
    /* trace_writer_add_quickly() counts on this room. */
    if (!(writer->streams[0] = packer_create(0)) ||
        !text_room(&writer->streams[0]->body,
                   writer->packet_size + EVENT_HEAD_MAX + PLAIN_FIELDS_MAX) ||
        (writer->has_facts_apart && !(writer->streams[STREAM_FACTS] = packer_create(STREAM_FACTS))))
        return error_no_memory(error);
    writer->owes_metadata = true;
    return send_metadata(writer, error);
}

void trace_writer_lose(struct trace_writer *writer, uint64_t count, uint64_t begin, uint64_t end)
{
    writer->counts.lost += count;
    writer->counts.gaps += count == 0;
    loss_add(&writer->owed, (struct loss){begin, end, count, count == 0});
}

static void send_events(struct trace_writer *writer, struct packer *stream)
{
    struct error error;
    struct parcel parcel;
    if (!stream->events)
        return;
    if (!writer->first_time && stream->events > stream->replays)
        writer->first_time = stream->begin;
    if (packer_wrap(stream, &parcel) && send_metadata(writer, &error) == 0) {
        outlet_give_loss(writer->outlet, &writer->owed);
        writer->outlet->take(writer->outlet, &parcel);
        writer->counts.events += stream->events - stream->replays;
        writer->counts.replayed += stream->replays;
        writer->counts.bytes += parcel_head(&parcel, writer->schema->uuid).packet_bits / 8;
    } else {
        trace_writer_lose(writer, stream->events - stream->replays, stream->begin, stream->end);
    }
    packer_empty(stream);
}

static struct packer *find_stream(struct trace_writer *writer, const struct raw_event *record)
{
    const struct thread *thread = record->thread;
    struct packer *stream = writer->streams[0];
    if (record->replayed && writer->has_facts_apart)
        return writer->streams[STREAM_FACTS];
    for (unsigned i = 0; writer->late_events == LATE_TO_OTHER_STREAMS && i < EVENT_STREAMS; i++) {
        if (!writer->streams[i] && !(writer->streams[i] = packer_create(i)))
            break;
        stream = writer->streams[i];
        const struct thread_slot *slot = packer_slot(stream, thread->tid);
        bool foreign = slot->packet == stream->packet &&
                       slot->pid_namespace != (uint32_t)thread->process->namespaces[NAMESPACE_PID];
        if (record->time >= stream->end && (!foreign || i >= CONTAINER_STREAMS))
            break;
    }
    return stream;
}

/* Returns a stream that can take the record, and whose packet lists its thread. */
static struct packer *choose_stream(struct trace_writer *writer, const struct raw_event *record)
{
    const struct thread *thread = record->thread;
    struct packer *stream = find_stream(writer, record);
    if (writer->late_events == LATE_IN_PLACE && record->time < stream->end) {
        send_events(writer, stream);
        stream->end = record->time;
    }
    if (stream->body.length >= writer->packet_size)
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
    bool late = !record->replayed && record->time < writer->streams[0]->end;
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

void trace_writer_flush(struct trace_writer *writer, uint64_t reached)
{
    for (unsigned i = 0; i < STREAM_COUNT; i++)
        if (writer->streams[i])
            send_events(writer, writer->streams[i]);
    if (writer->late_events == LATE_MOVED && writer->streams[0]->end < reached)
        writer->streams[0]->end = reached;

    /* Events that never fire are described too, so that an analysis can say that they did not. */
    struct error error;
    (void)send_metadata(writer, &error); /* else it is tried again */
    outlet_give_loss(writer->outlet, &writer->owed);
    writer->outlet->take(writer->outlet, &(struct parcel){PARCEL_PROGRESS, .end = reached});
}

void trace_writer_free(struct trace_writer *writer)
{
    for (unsigned i = 0; i < STREAM_COUNT; i++)
        packer_free(writer->streams[i]);
    if (writer->schema)
        schema_destroy(writer->schema);
    free(writer->contexts.items);
}
