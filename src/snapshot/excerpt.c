#include "snapshot/excerpt.h"

#include <stdlib.h>

#include "collector/metadata.h"
#include "ctf/ctf2_write.h"
#include "ctf/eosin_env.h"
#include "ctf/tsdl_write.h"
#include "snapshot/facts.h"

enum {
    EMPTY_PACKET_SIZE = sizeof(struct packet_head) + sizeof(struct packet_footer),
    UPPER_BOUND_ENTRY_SIZE = sizeof(ENV_LOSS_IS_UPPER_BOUND) + 8,
};

void excerpt_add(struct excerpt *excerpt, const struct parcel *parcel)
{
    parcel_list *list = parcel->kind == PARCEL_LOSS      ? &excerpt->losses
                        : parcel->stream == STREAM_FACTS ? &excerpt->facts
                                                         : &excerpt->packets;
    if (!array_reserve(list, list->count + 1) || !(parcel = parcel_keep(parcel))) {
        excerpt->lacks_memory = true;
        return;
    }
    list->items[list->count++] = parcel;
    excerpt->size += parcel_size(parcel);
}

static void release_all(parcel_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        parcel_release(list->items[i]);
    free(list->items);
}

void excerpt_free(struct excerpt *excerpt)
{
    parcel_reader_free(&excerpt->reader);
    release_all(&excerpt->packets);
    release_all(&excerpt->facts);
    release_all(&excerpt->losses);
    parcel_release(excerpt->metadata);
    free(excerpt->folder);
}

static struct schema *schema_of(const struct excerpt *excerpt)
{
    return parcel_reader_trace(&excerpt->reader)->schema;
}

static int write_metadata(struct schema *schema, uint64_t begin, uint64_t end, struct text *text,
                          struct error *error)
{
    schema_set_env_integer(schema, ENV_SNAPSHOT_BEGIN, (int64_t)begin);
    schema_set_env_integer(schema, ENV_SNAPSHOT_END, (int64_t)end);
    return schema->version < 2 ? tsdl_write(schema, text, error) : ctf2_write(schema, text, error);
}

int excerpt_open(struct excerpt *excerpt, const struct schema_env *env, size_t env_count,
                 struct error *error)
{
    if (excerpt->lacks_memory)
        return error_no_memory(error);
    if (parcel_reader_enter(&excerpt->reader, excerpt->metadata, error) < 0 ||
        facts_drop_repeats(&excerpt->facts, &excerpt->reader, error) < 0)
        return -1;

    struct schema *schema = schema_of(excerpt);
    schema_set_env_string(schema, ENV_SNAPSHOT_OF, format_uuid(schema->uuid).string);
    metadata_draw_uuid(schema);
    for (size_t i = 0; i < env_count; i++) {
        if (env[i].value.kind == VALUE_STRING)
            schema_set_env_string(schema, env[i].name, env[i].value.string.bytes);
        else
            schema_set_env_integer(schema, env[i].name, (int64_t)env[i].value.unsigned_integer);
    }

    struct text text = {0};
    int result = write_metadata(schema, INT64_MAX, INT64_MAX, &text, error);
    excerpt->metadata_size = text.length + UPPER_BOUND_ENTRY_SIZE;
    text_free(&text);
    return result;
}

/*
 * Lends the events of a packet that lie in the span. Any run of a body's events is a body too,
 * since an event's time is told from the one before, or from the packet's beginning.
 */
static int cut(struct excerpt *excerpt, const struct parcel *whole, uint64_t begin,
               struct parcel *part, struct error *error)
{
    *part = (struct parcel){
        PARCEL_EVENTS,
        .stream = whole->stream,
        .thread_count = whole->thread_count,
        .threads = whole->threads,
        .threads_size = whole->threads_size,
    };
    if (whole->end < begin || whole->begin > excerpt->end)
        return 0;
    if (whole->begin >= begin && whole->end <= excerpt->end) {
        part->begin = whole->begin, part->end = whole->end;
        part->events = whole->events, part->replays = whole->replays;
        part->body = whole->body, part->body_size = whole->body_size;
        return 0;
    }

    struct item item;
    int result = parcel_reader_enter(&excerpt->reader, whole, error);
    while (result >= 0 && (result = parcel_reader_next(&excerpt->reader, &item, error)) > 0 &&
           item.event->cycles <= excerpt->end) {
        const struct event *event = item.event;
        if (event->cycles < begin)
            continue;
        if (part->events++ == 0) {
            part->begin = event->cycles;
            part->body = (const char *)event->record.bytes;
        }
        part->end = event->cycles;
        part->replays += event->class->replayed;
        part->body_size += event->record.end / 8;
    }
    return result < 0 ? -1 : 0;
}

static uint64_t packet_bytes(const struct parcel *parcel)
{
    return EMPTY_PACKET_SIZE + parcel->body_size + parcel->threads_size;
}

int excerpt_measure(struct excerpt *excerpt, uint64_t begin, struct excerpt_extent *extent,
                    struct error *error)
{
    *extent = (struct excerpt_extent){.first = UINT64_MAX};
    for (size_t i = 0; i < excerpt->packets.count; i++) {
        struct parcel part;
        if (cut(excerpt, excerpt->packets.items[i], begin, &part, error) < 0)
            return -1;
        if (!part.events)
            continue;
        extent->bytes += packet_bytes(&part);
        extent->events += part.events - part.replays;
        if (part.begin < extent->first)
            extent->first = part.begin;
    }
    for (size_t i = 0; i < excerpt->losses.count; i++) {
        const struct loss *loss = &excerpt->losses.items[i]->loss;
        if (loss->end < begin || loss->begin > excerpt->end)
            continue;
        extent->bytes += 2 * (uint64_t)EMPTY_PACKET_SIZE;
        extent->lost += loss->events;
        extent->has_gaps |= loss->gaps != 0;
        extent->cuts_loss |= loss->events && (loss->begin < begin || loss->end > excerpt->end);
    }
    if (!extent->bytes && excerpt->is_optional)
        return 0;

    extent->bytes += excerpt->metadata_size;
    for (size_t i = 0; i < excerpt->facts.count; i++)
        if (excerpt->facts.items[i]->end >= begin)
            extent->bytes += packet_bytes(excerpt->facts.items[i]);
    return 0;
}

static int give_metadata(struct excerpt *excerpt, struct outlet *outlet, struct error *error)
{
    struct schema *schema = schema_of(excerpt);
    struct excerpt_extent extent;
    if (excerpt_measure(excerpt, excerpt->begin, &extent, error) < 0)
        return -1;
    if (extent.cuts_loss)
        schema_set_env_integer(schema, ENV_LOSS_IS_UPPER_BOUND, 1);

    struct text text = {0};
    int result = write_metadata(schema, excerpt->begin, excerpt->reached, &text, error);
    struct parcel parcel = {PARCEL_METADATA, .body = text.data, .body_size = text.length};
    memcpy(parcel.uuid, schema->uuid, UUID_SIZE);
    if (result == 0)
        outlet->take(outlet, &parcel);
    text_free(&text);
    return result;
}

static void give_losses(const struct excerpt *excerpt, struct outlet *outlet)
{
    for (size_t i = 0; i < excerpt->losses.count; i++) {
        struct loss loss = excerpt->losses.items[i]->loss;
        if (loss.end < excerpt->begin || loss.begin > excerpt->end)
            continue;
        loss.begin = loss.begin > excerpt->begin ? loss.begin : excerpt->begin;
        loss.end = loss.end < excerpt->end ? loss.end : excerpt->end;
        outlet_give_loss(outlet, &loss);
        outlet->take(outlet, &(struct parcel){PARCEL_PROGRESS});
    }
}

int excerpt_write(struct excerpt *excerpt, uint64_t start, struct framer *framer,
                  struct error *error)
{
    struct outlet *outlet = &framer->outlet;
    if (give_metadata(excerpt, outlet, error) < 0)
        return -1;
    for (size_t i = 0; i < excerpt->facts.count; i++) {
        const struct parcel *facts = excerpt->facts.items[i];
        if (facts->end >= excerpt->begin &&
            facts_give(facts, start == UINT64_MAX ? facts->end : start, &excerpt->reader, outlet,
                       error) < 0)
            return -1;
    }
    for (size_t i = 0; i < excerpt->packets.count && !framer_counts(framer).has_failed; i++) {
        struct parcel part;
        if (cut(excerpt, excerpt->packets.items[i], excerpt->begin, &part, error) < 0)
            return -1;
        if (part.events)
            outlet->take(outlet, &part);
    }
    give_losses(excerpt, outlet);
    return 0;
}
