#include "export/perfetto/perfetto_arrows.h"

#include <stdlib.h>

#include "base/units.h"
#include "export/perfetto/perfetto_protos.h"
#include "export/perfetto/protobuf.h"

enum {
    BLOCK_SIZE = 1 << 18,
    HEAD_MAX = 2 * (1 + PROTOBUF_VARINT_MAX), /* the tags and lengths of a packet and its event */
    MAX_IDS_BYTES = 128 << 20                 /* in one packet, of which Perfetto takes 256 MiB */
};

/* The draft, as it is copied. */
struct copy {
    const struct buffered_file *draft;
    struct buffered_file final;
    struct text block, ids;
    uint64_t block_offset, copied, ids_left_out;
};

/* A matcher keeps copies of events and has no use for their cycles, which carry the offset. */
static uint64_t packet_of(const struct chain *chain)
{
    return chain_event(chain)->cycles;
}

static int mark(struct perfetto_arrows *arrows, const struct chain *chain, bool terminates,
                struct error *error)
{
    struct pair made = {packet_of(chain), arrows->last_id << 1 | terminates};
    return pair_sort_add(&arrows->marks, made, error);
}

static bool is_in_order(const struct chain *chain)
{
    for (; chain->previous; chain = chain->previous)
        if (packet_of(chain->previous) >= packet_of(chain))
            return false;
    return true;
}

/* Perfetto joins an id's events by time. Where skew has mixed the stages up, each hop needs one. */
static int mark_hops(struct perfetto_arrows *arrows, const struct chain *chain, struct error *error)
{
    for (; chain->previous; chain = chain->previous) {
        uint64_t from = packet_of(chain->previous), to = packet_of(chain);
        if (from == to)
            continue;
        arrows->last_id++;
        if (mark(arrows, chain->previous, from > to, error) < 0 ||
            mark(arrows, chain, to > from, error) < 0)
            return -1;
    }
    return 0;
}

static int observe(void *context, struct chain *complete, struct error *error)
{
    struct drawn_flow *flow = context;
    flow->complete++;
    if (!is_in_order(complete))
        return mark_hops(flow->arrows, complete, error);
    flow->arrows->last_id++;
    for (const struct chain *chain = complete; chain; chain = chain->previous)
        if (mark(flow->arrows, chain, chain == complete, error) < 0)
            return -1;
    return 0;
}

int perfetto_arrows_open(struct perfetto_arrows *arrows, const struct export_request *request,
                         struct error *error)
{
    if (!array_reserve(&arrows->flows, request->flow_count))
        return error_no_memory(error);
    for (size_t i = 0; i < request->flow_count; i++) {
        struct drawn_flow *flow = &arrows->flows.items[arrows->flows.count++];
        flow->arrows = arrows;
        if (flow_definition_parse(&flow->definition, request->flows[i], error) < 0 ||
            flow_matcher_create(&flow->matcher, flow->definition, request->flow_limits,
                                (struct flow_observer){observe, .context = flow}, error) < 0)
            return -1;
    }
    return buffered_file_open_scratch(&arrows->marks.file, request->path, error);
}

void perfetto_arrows_free(struct perfetto_arrows *arrows)
{
    for (size_t i = 0; i < arrows->flows.count; i++) {
        flow_matcher_free(arrows->flows.items[i].matcher);
        flow_definition_free(arrows->flows.items[i].definition);
    }
    free(arrows->flows.items);
    pair_sort_free(&arrows->marks);
}

bool perfetto_arrows_may_touch(const struct perfetto_arrows *arrows,
                               const struct event_class *class)
{
    for (size_t i = 0; i < arrows->flows.count; i++) {
        const struct flow_definition *definition = arrows->flows.items[i].definition;
        for (size_t j = 0; j < definition->stages.count; j++)
            if (flow_stage_fits(&definition->stages.items[j], class))
                return true;
    }
    return false;
}

int perfetto_arrows_offer(struct perfetto_arrows *arrows, const struct event *event,
                          uint64_t packet, struct error *error)
{
    struct event placed = *event;
    placed.cycles = packet;
    for (size_t i = 0; i < arrows->flows.count; i++)
        if (flow_matcher_offer(arrows->flows.items[i].matcher, &placed, error) < 0)
            return -1;
    return 0;
}

/* Returns the draft from `copied` on: at least HEAD_MAX bytes, if it has them. NULL on failure. */
static const char *look(struct copy *copy, size_t *available, struct error *error)
{
    uint64_t size = copy->draft->flushed, block_end = copy->block_offset + copy->block.length;
    if (copy->copied + HEAD_MAX > block_end && block_end < size) {
        copy->block_offset = copy->copied;
        copy->block.length = size - copy->copied < BLOCK_SIZE ? size - copy->copied : BLOCK_SIZE;
        if (buffered_file_read(copy->draft, copy->copied, copy->block.data, copy->block.length,
                               error) < 0)
            return NULL;
    }
    *available = copy->block_offset + copy->block.length - copy->copied;
    return copy->block.data + (copy->copied - copy->block_offset);
}

static int copy_until(struct copy *copy, uint64_t offset, struct error *error)
{
    while (copy->copied < offset) {
        size_t size;
        const char *bytes = look(copy, &size, error);
        if (!bytes)
            return -1;
        size = size < offset - copy->copied ? size : offset - copy->copied;
        text_add_bytes(&copy->final.out, bytes, size);
        copy->copied += size;
        if (buffered_file_flush_if_full(&copy->final, error) < 0)
            return -1;
    }
    return 0;
}

static int gather_ids(struct copy *copy, struct pair_sort *marks, struct error *error)
{
    copy->ids.length = 0;
    for (const struct pair *next; (next = pair_sort_peek(marks)) && next->first == copy->copied;) {
        if (copy->ids.length < MAX_IDS_BYTES)
            protobuf_tagged(&copy->ids,
                            next->second & 1 ? PF_EVENT_TERMINATING_FLOW_IDS : PF_EVENT_FLOW_IDS,
                            WIRE_FIXED64, next->second >> 1);
        else
            copy->ids_left_out++;
        if (pair_sort_pass(marks, error) < 0)
            return -1;
    }
    return copy->ids.failed ? error_no_memory(error) : 0;
}

/* Puts the ids at the start of the next packet's event, and lengthens both to suit. */
static int insert_ids(struct copy *copy, struct error *error)
{
    size_t available;
    const char *head = look(copy, &available, error);
    if (!head)
        return -1;
    uint64_t packet, event;
    const char *rest = protobuf_get_varint(protobuf_get_varint(head + 1, &packet) + 1, &event);
    copy->copied += (uint64_t)(rest - head);

    uint64_t longer = event + copy->ids.length;
    packet += copy->ids.length + protobuf_varint_size(longer) - protobuf_varint_size(event);
    protobuf_tagged(&copy->final.out, PF_TRACE_PACKET, WIRE_COUNTED, packet);
    protobuf_tagged(&copy->final.out, PF_PACKET_TRACK_EVENT, WIRE_COUNTED, longer);
    text_add_bytes(&copy->final.out, copy->ids.data, copy->ids.length);
    return 0;
}

static int copy_draft(struct copy *copy, struct pair_sort *marks, struct error *error)
{
    if (!text_room(&copy->block, BLOCK_SIZE))
        return error_no_memory(error);
    for (const struct pair *next; (next = pair_sort_peek(marks));)
        if (copy_until(copy, next->first, error) < 0 || gather_ids(copy, marks, error) < 0 ||
            insert_ids(copy, error) < 0)
            return -1;
    if (copy_until(copy, copy->draft->flushed, error) < 0)
        return -1;
    return buffered_file_flush(&copy->final, error);
}

static void remark_on(const struct drawn_flow *flow, struct text *remarks)
{
    uint64_t forgotten = 0, missed = 0;
    for (size_t stage = 0; stage < flow->definition->stages.count; stage++) {
        const struct stage_counts *counts = flow_matcher_counts(flow->matcher, stage);
        forgotten += counts->forgotten;
        missed += counts->unmatched_after_forgetting;
    }
    if (!flow->complete)
        text_format(remarks,
                    "flow %s never completes, so it has no arrows; `eosin flows` shows where it "
                    "stops\n",
                    flow->definition->name);
    if (missed)
        text_format(remarks,
                    "flow %s may lack arrows: %s of its open chains were forgotten; raise "
                    "--max-open\n",
                    flow->definition->name, format_count(forgotten).string);
}

int perfetto_arrows_finish(struct perfetto_arrows *arrows, const struct buffered_file *draft,
                           const char *path, struct text *remarks, struct error *error)
{
    for (size_t i = 0; i < arrows->flows.count; i++) {
        flow_matcher_advance(arrows->flows.items[i].matcher, INT64_MAX);
        remark_on(&arrows->flows.items[i], remarks);
    }
    struct copy copy = {.draft = draft};
    bool copied = pair_sort_finish(&arrows->marks, error) == 0 &&
                  buffered_file_open(&copy.final, path, error) == 0 &&
                  copy_draft(&copy, &arrows->marks, error) == 0;
    if (copy.ids_left_out)
        text_format(remarks, "%s arrows were left out, as too many meet at one event\n",
                    format_count(copy.ids_left_out).string);
    buffered_file_close(&copy.final);
    text_free(&copy.block);
    text_free(&copy.ids);
    return copied ? 0 : -1;
}
