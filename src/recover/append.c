#include "recover/append.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "ctf/ctf2_write.h"
#include "ctf/metadata.h"
#include "ctf/tsdl_write.h"
#include "recover/packet_file.h"

#define UNUSED_CLASS UINT32_MAX

struct appending {
    struct appendix *appendix;
    const uint8_t *uuid;
    uint32_t *ids; /* in the trace, for each class of the tail */
    size_t place;
    struct packer *packer;
    struct packet_target targets[STREAM_COUNT];
    uint64_t sequences[STREAM_COUNT];
    struct error *error;
};

int metadata_file_read(const char *folder, struct text *text, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/metadata", folder);
    struct packet_source source = {path, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    off_t size = source.fd < 0 ? -1 : lseek(source.fd, 0, SEEK_END);
    int result = size < 0                    ? error_from_errno(error, "cannot read %s", path)
                 : size > METADATA_MAX_BYTES ? error_fail(error, "%s is too large", path)
                                             : packet_source_load(&source, 0, (size_t)size, error);
    if (source.fd >= 0)
        close(source.fd);
    *text = source.bytes;
    return result;
}

int metadata_file_write(const char *folder, const struct text *text, struct error *error)
{
    char path[PATH_MAX];
    struct packet_target draft = {.fd = -1};
    snprintf(path, sizeof(path), "%s/metadata", folder);
    snprintf(draft.path, sizeof(draft.path), "%s/.metadata", folder);
    unlink(draft.path);
    int result = text->failed ? error_no_memory(error) : packet_target_copy(&draft, text, error);
    if ((result = packet_target_close(&draft, result, error)) == 0 && rename(draft.path, path) < 0)
        result = error_from_errno(error, "cannot write %s", path);
    if (result < 0)
        unlink(draft.path);
    return result;
}

/* Writes the schema with that class alone, or with none if it is NULL. Classes come last. */
static int write_with(const struct schema *schema, struct schema_event *event, struct text *out,
                      struct error *error)
{
    struct schema alone = *schema;
    alone.events.items = &event;
    alone.events.count = event != NULL;
    out->length = 0;
    return schema->version < 2 ? tsdl_write(&alone, out, error) : ctf2_write(&alone, out, error);
}

/* Finds the id under which the trace describes a class in the very same words, or adds it. */
static int place_class(struct appendix *appendix, struct schema_event event, size_t start,
                       uint64_t *next_id, uint32_t *id, struct error *error)
{
    const struct schema *own = appendix->tail->channel->writer.schema, *old = appendix->schema;
    struct text text = {0}, *metadata = &appendix->metadata;
    int result = 0;
    bool found = false;
    for (size_t i = 0; old && i < old->events.count && !found && result == 0; i++) {
        if (strcmp(old->events.items[i]->name, event.name) != 0)
            continue;
        event.id = old->events.items[i]->id;
        result = write_with(own, &event, &text, error);
        found = result == 0 &&
                memmem(metadata->data, metadata->length, text.data + start, text.length - start);
    }
    if (!found && result == 0) {
        event.id = (*next_id)++;
        if ((result = write_with(own, &event, &text, error)) == 0)
            text_add_bytes(metadata, text.data + start, text.length - start);
    }
    *id = (uint32_t)event.id;
    text_free(&text);
    return result;
}

static int describe_classes(struct appending *appending, struct error *error)
{
    struct appendix *appendix = appending->appendix;
    const struct schema *own = appendix->tail->channel->writer.schema;
    size_t old_size = appendix->metadata.length;
    struct text start = {0};
    int result = write_with(own, NULL, &start, error);
    if (!appendix->schema)
        text_add_bytes(&appendix->metadata, start.data, start.length);

    uint64_t next_id = 0;
    for (size_t i = 0; appendix->schema && i < appendix->schema->events.count; i++)
        if (appendix->schema->events.items[i]->id >= next_id)
            next_id = appendix->schema->events.items[i]->id + 1;
    for (size_t i = 0; i < own->events.count && result == 0; i++)
        if (appending->ids[i] != UNUSED_CLASS)
            result = place_class(appendix, *own->events.items[i], start.length, &next_id,
                                 &appending->ids[i], error);
    text_free(&start);
    if (result < 0 || (appendix->metadata.length == old_size && !appendix->metadata.failed))
        return result;
    return metadata_file_write(appendix->folder, &appendix->metadata, error);
}

static bool is_wanted(struct appending *appending, const struct event *event)
{
    const struct appendix *appendix = appending->appendix;
    return !appendix->overlap->is_in_trace[appending->place++] &&
           (appendix->wants_facts || !event->class->replayed);
}

static bool note_class(void *context, __attribute__((unused)) const struct parcel *parcel,
                       const struct event *event)
{
    struct appending *appending = context;
    if (event && is_wanted(appending, event))
        appending->ids[event->class->declaration->id] = 0;
    return true;
}

static int put_packet(struct appending *appending, const struct parcel *parcel, uint64_t discarded)
{
    const struct appendix *appendix = appending->appendix;
    uint64_t round = appendix->highest_stream / STREAMS_APART + 1;
    struct packet_head numbers = {
        .stream = round * STREAMS_APART + parcel->stream,
        .sequence = appending->sequences[parcel->stream]++,
        .discarded = discarded,
    };
    memcpy(numbers.uuid, appending->uuid, UUID_SIZE);

    struct packet_target *target = &appending->targets[parcel->stream];
    snprintf(target->path, sizeof(target->path),
             parcel->stream == STREAM_LOSSES  ? "%s/recovered_%" PRIu64 "_losses"
             : parcel->stream == STREAM_FACTS ? "%s/recovered_%" PRIu64 "_facts"
                                              : "%s/recovered_%" PRIu64 "_events_%u",
             appendix->folder, round, parcel->stream);
    return packet_target_add(target, parcel, &numbers, appending->error);
}

/* The packet keeps the parcel's list of threads, though some may now have no event in it. */
static bool end_packet(struct appending *appending, const struct parcel *from)
{
    struct parcel parcel;
    if (!packer_wrap(appending->packer, &parcel)) {
        error_fill_no_memory(appending->error);
        return false;
    }
    parcel.stream = from->stream;
    parcel.threads = from->threads;
    parcel.threads_size = from->threads_size;
    parcel.thread_count = from->thread_count;
    packer_empty(appending->packer);
    return !parcel.events || put_packet(appending, &parcel, 0) == 0;
}

static bool repack(void *context, const struct parcel *parcel, const struct event *event)
{
    struct appending *appending = context;
    struct appendix *appendix = appending->appendix;
    struct text *body = &appending->packer->body;
    if (!event)
        return end_packet(appending, parcel);
    if (!is_wanted(appending, event))
        return true;

    size_t size;
    const uint8_t *from = event_body(event, &size);
    char *at = text_room(body, EVENT_HEAD_MAX + size);
    if (!at) {
        error_fill_no_memory(appending->error);
        return false;
    }
    /* The body begins with the vtid, and takes the place of the one in the head. */
    at = packer_put_head(appending->packer, at, appending->ids[event->class->declaration->id],
                         event->cycles, 0);
    body->length = (size_t)((char *)mempcpy(at - sizeof(uint32_t), from, size) - body->data);
    if (!event->class->replayed && (!appendix->events || event->cycles < appendix->first_time))
        appendix->first_time = event->cycles;
    ++*(event->class->replayed ? &appendix->facts : &appendix->events);
    return true;
}

static int append_events(struct appending *appending, struct error *error)
{
    const struct tail *tail = appending->appendix->tail;
    size_t size = (tail->channel->writer.schema->events.count + 1) * sizeof(uint32_t);
    if (!(appending->ids = malloc(size)) || !(appending->packer = packer_create(0)))
        return error_no_memory(error);
    memset(appending->ids, 0xff, size);
    if (tail_visit(tail, note_class, appending, error) < 0 ||
        describe_classes(appending, error) < 0)
        return -1;
    appending->place = 0;
    return tail_visit(tail, repack, appending, error);
}

/* As the framer does it: an empty packet at each end, and a gap in the sequence if unknown. */
static int append_loss(struct appending *appending, const struct loss *loss)
{
    struct parcel empty = {PARCEL_EVENTS, .stream = STREAM_LOSSES};
    empty.begin = empty.end = loss->begin < loss->end ? loss->begin : loss->end;
    if (put_packet(appending, &empty, 0) < 0)
        return -1;
    appending->sequences[STREAM_LOSSES] += loss->gaps != 0;
    empty.begin = empty.end = loss->end;
    return put_packet(appending, &empty, loss->events);
}

int append_to_trace(struct appendix *appendix, struct error *error)
{
    struct appending *appending = calloc(1, sizeof(*appending));
    if (!appending)
        return error_no_memory(error);
    appending->appendix = appendix;
    appending->uuid = appendix->tail ? appendix->tail->plan->head.uuid : appendix->schema->uuid;
    appending->error = error;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        appending->targets[i].fd = -1;

    int result = appendix->tail ? append_events(appending, error) : 0;
    if (result == 0 && loss_is_any(&appendix->loss))
        result = append_loss(appending, &appendix->loss);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (result < 0 && appending->targets[i].fd >= 0)
            unlink(appending->targets[i].path);
        result = packet_target_close(&appending->targets[i], result, error);
    }
    packer_free(appending->packer);
    free(appending->ids);
    free(appending);
    return result;
}
