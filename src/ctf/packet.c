#include "ctf/packet.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_THREAD_SIZE = 4 + 4 + 8 + 1 + 1
};

/* What the header says about whether this is a packet of the trace, and of which stream. */
struct identity {
    uint64_t stream_class;
    bool wrong_magic, wrong_uuid, right_uuid;
};

/* Some writers get its byte order wrong, and nothing else. */
static bool is_magic(uint64_t number)
{
    return (uint32_t)number == CTF_PACKET_MAGIC ||
           __builtin_bswap32((uint32_t)number) == CTF_PACKET_MAGIC;
}

static void take_number(struct packet *packet, unsigned roles, uint64_t number, uint64_t mask)
{
    if (roles & ROLE_STREAM_INSTANCE)
        packet->instance = number;
    if (roles & ROLE_PACKET_SIZE)
        packet->packet_bits = number;
    if (roles & ROLE_CONTENT_SIZE)
        packet->content_bits = number;
    if (roles & ROLE_TIME)
        packet->begin = number & mask, packet->begin_mask = mask;
    if (roles & ROLE_END_TIME)
        packet->end = number & mask, packet->end_mask = mask;
    if (roles & ROLE_DISCARDED)
        packet->discarded = number & mask, packet->discarded_mask = mask;
    if (roles & ROLE_SEQUENCE)
        packet->sequence = number & mask, packet->sequence_mask = mask;
}

static void take_roles(struct packet *packet, struct identity *identity, const struct trace *trace,
                       const struct layout *layout)
{
    struct view view = {packet->record, packet, REGION_PACKET};
    for (size_t i = 0; i < layout->with_roles.count; i++) {
        const struct node *node = layout->with_roles.items[i];
        if (!node_is_present(&view, node))
            continue;
        packet->roles |= node->roles;
        if (node->roles & ROLE_UUID) {
            bool same = !memcmp(node_bytes(&view, node), trace->schema->uuid, UUID_SIZE);
            identity->right_uuid = trace->schema->has_uuid && same;
            identity->wrong_uuid = trace->schema->has_uuid && !same;
            continue;
        }
        uint64_t number = node_bits(&view, node);
        if (node->roles & ROLE_MAGIC)
            identity->wrong_magic = !is_magic(number);
        if (node->roles & ROLE_STREAM_CLASS)
            identity->stream_class = number;
        take_number(packet, node->roles, number, low_bits_mask(node_width(&view, node)));
    }
}

static enum packet_verdict refuse(enum packet_verdict verdict, const char *cause,
                                  struct error *error)
{
    error_fill(error, ERROR_DAMAGED, 0, "%s", cause);
    return verdict;
}

static enum packet_verdict locate(struct packet *packet, const struct layout *layout,
                                  uint32_t *position, struct error *error)
{
    struct view view = {packet->record, packet, REGION_PACKET};
    enum record_fault fault = view_locate(&view, layout, *position, position);
    if (fault == RECORD_WHOLE)
        return PACKET_GOOD;
    if (fault == RECORD_SHORT)
        return refuse(PACKET_SHORT, "a packet's header is cut short", error);
    error_fill(error, ERROR_DAMAGED, 0, "a packet's header %s", record_fault_text(fault));
    return PACKET_DAMAGED;
}

static const struct stream_plan *find_stream(const struct trace *trace, const struct packet *packet,
                                             uint64_t id)
{
    size_t count = trace->schema->streams.count;
    if (count == 1 && !(packet->roles & ROLE_STREAM_CLASS))
        return trace->streams;
    for (size_t i = 0; i < count; i++)
        if (trace->streams[i].declaration->id == id)
            return &trace->streams[i];
    return NULL;
}

static enum packet_verdict check_sizes(struct packet *packet, struct error *error)
{
    if (!(packet->roles & (ROLE_PACKET_SIZE | ROLE_CONTENT_SIZE)))
        return PACKET_GOOD;
    if (!(packet->roles & ROLE_PACKET_SIZE))
        packet->packet_bits = align_up(packet->content_bits, 8);
    if (!(packet->roles & ROLE_CONTENT_SIZE))
        packet->content_bits = packet->packet_bits;
    packet->roles |= ROLE_PACKET_SIZE | ROLE_CONTENT_SIZE;

    /* A content size of 0 is that of a packet which its tracer never closed. */
    if (packet->packet_bits % 8 == 0 && packet->packet_bits >= packet->record.end &&
        packet->packet_bits <= INT64_MAX / 2 && packet->content_bits <= packet->packet_bits &&
        (packet->content_bits >= packet->record.end || !packet->content_bits))
        return PACKET_GOOD;
    error_fill(error, ERROR_DAMAGED, 0,
               "a packet has impossible sizes (%" PRIu64 " bits of content in %" PRIu64 ")",
               packet->content_bits, packet->packet_bits);
    return PACKET_DAMAGED;
}

static enum packet_verdict decode(struct packet *packet, const struct trace *trace,
                                  struct error *error)
{
    struct identity identity = {0};
    uint32_t position = 0;
    if (trace->magic && packet->record.end >= 32)
        identity.wrong_magic = !is_magic(read_bits(packet->record.bytes, 0, trace->magic->format));
    else if (trace->magic && packet->record.end)
        identity.wrong_magic = packet->record.bytes[0] != (CTF_PACKET_MAGIC & 0xff);

    enum packet_verdict verdict = locate(packet, &trace->packet_header, &position, error);
    if (verdict == PACKET_GOOD)
        take_roles(packet, &identity, trace, &trace->packet_header);
    if (identity.wrong_magic)
        return refuse(identity.right_uuid ? PACKET_DAMAGED : PACKET_FOREIGN,
                      "a packet does not begin with CTF's magic number", error);
    if (verdict != PACKET_GOOD)
        return verdict;
    if (identity.wrong_uuid)
        return refuse(PACKET_DAMAGED, "a packet's UUID is not the one in the metadata", error);

    packet->plan = find_stream(trace, packet, identity.stream_class);
    if (!packet->plan) {
        error_fill(error, ERROR_DAMAGED, 0,
                   "a packet is of stream %" PRIu64 ", which the metadata does not declare",
                   identity.stream_class);
        return PACKET_DAMAGED;
    }
    verdict = locate(packet, &packet->plan->packet_context, &position, error);
    if (verdict != PACKET_GOOD)
        return verdict;
    take_roles(packet, &identity, trace, &packet->plan->packet_context);
    packet->record.end = position;
    return check_sizes(packet, error);
}

enum packet_verdict packet_open(struct packet **out, const struct trace *trace,
                                const uint8_t *bytes, size_t size, struct error *error)
{
    size_t fixed_size = sizeof(struct packet) + trace->most_packet_marks * sizeof(uint32_t);
    struct packet *packet = calloc(1, fixed_size);
    if (!packet)
        return error_no_memory(error);
    size_t usable = size < RECORD_MAX_BYTES ? size : RECORD_MAX_BYTES;
    packet->record = (struct record){bytes, (uint32_t *)(packet + 1), (uint32_t)usable * 8, 0};

    enum packet_verdict verdict = decode(packet, trace, error);
    if (verdict == PACKET_SHORT && usable == RECORD_MAX_BYTES)
        verdict = refuse(PACKET_DAMAGED, "a packet's header is larger than the limit", error);
    size_t head_size = (packet->record.end + 7) / 8;
    struct packet *whole =
        verdict == PACKET_GOOD ? realloc(packet, fixed_size + head_size + READ_SLACK) : NULL;
    if (!whole) {
        free(packet);
        return verdict == PACKET_GOOD ? error_no_memory(error) : verdict;
    }

    whole->references = 1;
    whole->record.marks = (uint32_t *)(whole + 1);
    whole->record.bytes = memcpy((char *)whole + fixed_size, bytes, head_size + READ_SLACK);
    *out = whole;
    return PACKET_GOOD;
}

void packet_release(struct packet *packet)
{
    if (!packet || --packet->references)
        return;
    text_free(&packet->thread_list);
    free(packet->threads);
    free(packet);
}

static uint64_t trailer_number(const struct packet *packet, const void *bytes, uint8_t bits)
{
    return read_bits(bytes, 0,
                     (struct number_format){bits, packet->plan->trace->schema->big_endian});
}

struct packet_footer packet_read_footer(const struct packet *packet, const uint8_t *bytes)
{
    return (struct packet_footer){
        .thread_count = (uint32_t)trailer_number(packet, bytes, 32),
        .magic = (uint32_t)trailer_number(packet, bytes + 4, 32),
        .checksum = (uint32_t)trailer_number(packet, bytes + 8, 32),
    };
}

int packet_set_threads(struct packet *packet, const void *list, size_t size, struct error *error)
{
    text_add_bytes(&packet->thread_list, list, size);
    return packet->thread_list.failed ? error_no_memory(error) : 0;
}

/* Takes one thread from the list at `*at`. False if there is no whole one before `end`. */
static bool take_thread(const struct packet *packet, const char **at, const char *end,
                        struct packet_thread *thread)
{
    if (end - *at < LEAST_THREAD_SIZE)
        return false;
    thread->vtid = trailer_number(packet, *at, 32);
    thread->facts[THREAD_VPID] =
        (struct value){VALUE_UNSIGNED, .unsigned_integer = trailer_number(packet, *at + 4, 32)};
    thread->facts[THREAD_PID_NS] =
        (struct value){VALUE_UNSIGNED, .unsigned_integer = trailer_number(packet, *at + 8, 64)};
    *at += 16;
    for (int fact = THREAD_PROCNAME; fact <= THREAD_HOSTNAME; fact++) {
        const char *nul = memchr(*at, 0, (size_t)(end - *at));
        if (!nul)
            return false;
        thread->facts[fact] = (struct value){VALUE_STRING, .string = {*at, (size_t)(nul - *at)}};
        *at = nul + 1;
    }
    return true;
}

static uint32_t *find_slot(const struct packet *packet, uint64_t vtid)
{
    for (size_t i = (size_t)(vtid * UINT64_C(0x9e3779b97f4a7c15) >> 32);; i++) {
        uint32_t *slot = &packet->thread_slots[i & packet->thread_mask];
        if (!*slot || packet->threads[*slot - 1].vtid == vtid)
            return slot;
    }
}

static bool index_threads(struct packet *packet)
{
    const char *list = text_string(&packet->thread_list), *end = list + packet->thread_list.length;
    struct packet_thread thread;
    size_t count = 0, slots = 2;
    for (const char *at = list; take_thread(packet, &at, end, &thread);)
        count++;
    while (slots < 2 * count)
        slots *= 2;
    packet->threads = calloc(slots / 2, sizeof(*packet->threads) + 2 * sizeof(uint32_t));
    if (!packet->threads)
        return false;
    packet->thread_slots = (uint32_t *)(packet->threads + slots / 2);
    packet->thread_mask = slots - 1;

    for (uint32_t i = 0; i < count && take_thread(packet, &list, end, &packet->threads[i]); i++)
        *find_slot(packet, packet->threads[i].vtid) = i + 1;
    return true;
}

void event_fact(const struct event *event, enum thread_fact fact, struct value *value)
{
    const struct class_plan *plan = event->class->plan;
    struct packet *packet = event->packet;
    uint32_t slot = 0;
    if (plan->vtid && (packet->threads || index_threads(packet)))
        slot = *find_slot(packet, node_bits(&(struct view){event->record}, plan->vtid));
    if (slot)
        *value = packet->threads[slot - 1].facts[fact];
    else if (fact == THREAD_HOSTNAME && plan->trace->hostname)
        *value = *plan->trace->hostname;
    else
        value->kind = VALUE_ABSENT;
}
