#include "snapshot/flight.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "ctf/metadata.h"
#include "snapshot/ring.h"
#include "snapshot/snapshot.h"

enum {
    /* A ring makes room a packet at a time. */
    PACKETS_IN_RING = 64,
    PACKET_SIZE_MIN = 512,
    PACKET_SIZE_MAX = 64 << 10,

    NICENESS = 10,
    ORDERS_MAX = 1024,
    PINNED_MIN = 64 << 20,
};

/* A request, until its `done` has been called. */
struct order {
    struct job job;
    struct flight *flight;
    struct snapshot snapshot;
    bool is_taken;
    uint64_t size;         /* of the parcels that it refers to */
    uint64_t freed_before; /* by the rings, when it was taken */
};

struct flight {
    struct collector *collector;
    struct worker *worker;
    ARRAY(struct ring *) rings;
    ARRAY(struct order *) orders;
};

struct flight *flight_create(struct collector *collector, struct worker *worker)
{
    struct flight *flight = malloc(sizeof(*flight));
    if (flight)
        *flight = (struct flight){collector, worker};
    return flight;
}

void flight_free(struct flight *flight)
{
    if (!flight)
        return;
    for (size_t i = 0; i < flight->rings.count; i++)
        ring_free(flight->rings.items[i]);
    free(flight->rings.items);
    free(flight->orders.items);
    free(flight);
}

void flight_configure(struct channel_config *config, uint64_t size)
{
    uint64_t packet = size / PACKETS_IN_RING;
    config->packet_size = packet < PACKET_SIZE_MIN   ? PACKET_SIZE_MIN
                          : packet > PACKET_SIZE_MAX ? PACKET_SIZE_MAX
                                                     : (size_t)packet;
    config->late_events = LATE_TO_OTHER_STREAMS;
    config->has_facts_last = true;
    config->is_stored = false;
}

static struct ring *find_ring(const struct flight *flight, const struct channel *channel)
{
    for (size_t i = 0; i < flight->rings.count; i++)
        if (flight->rings.items[i]->channel == channel)
            return flight->rings.items[i];
    return NULL;
}

/* A snapshot has to parse the metadata, which not every build can. That is best known at once. */
static int begin_inlet(struct ring_inlet *inlet, struct channel *channel, struct error *error)
{
    struct schema *schema;
    if (channel_begin(channel, &inlet->outlet, error) < 0)
        return -1;
    if (!inlet->metadata)
        return error_no_memory(error);
    if (metadata_parse(&schema, inlet->metadata->body, inlet->metadata->body_size, error) < 0)
        return error_prefix(error, "cannot take snapshots: ");
    schema_destroy(schema);
    return 0;
}

static int begin_channel(struct ring *ring, struct channel *channel, const char *folder,
                         struct error *error)
{
    char *copy = strdup(folder);
    struct ring_inlet *inlet = copy ? ring_add_inlet(ring) : NULL;
    if ((inlet ? begin_inlet(inlet, channel, error) : error_no_memory(error)) < 0) {
        if (inlet)
            ring_remove_inlet(ring);
        channel->writer.outlet = NULL;
        free(copy);
        return -1;
    }
    free(ring->folder);
    ring->folder = copy;
    ring->channel = channel;
    return 0;
}

int flight_attach(struct flight *flight, struct channel *channel, const char *folder, uint64_t size,
                  const struct channel *replaced, struct error *error)
{
    struct ring *old = find_ring(flight, replaced), *ring = old;
    if (!old &&
        (!array_reserve(&flight->rings, flight->rings.count + 1) || !(ring = ring_create())))
        return error_no_memory(error);
    if (begin_channel(ring, channel, folder, error) < 0) {
        if (!old)
            ring_free(ring);
        return -1;
    }
    ring->limit = size;
    if (!old)
        flight->rings.items[flight->rings.count++] = ring;
    return 0;
}

uint64_t flight_overwritten(const struct flight *flight, const struct channel *channel)
{
    const struct ring *ring = find_ring(flight, channel);
    return ring ? ring->overwritten : 0;
}

void flight_await_verdicts(struct flight *flight, uint64_t judged, uint64_t most)
{
    for (size_t i = 0; i < flight->rings.count; i++)
        ring_set_judged(flight->rings.items[i], judged, most);
}

void flight_clear(struct flight *flight)
{
    collector_sync(flight->collector);
    for (size_t i = 0; i < flight->rings.count; i++)
        ring_clear(flight->rings.items[i]);
}

static uint64_t freed_in_all(const struct flight *flight)
{
    uint64_t freed = 0;
    for (size_t i = 0; i < flight->rings.count; i++)
        freed += flight->rings.items[i]->freed;
    return freed;
}

/* Snapshots share their parcels with the rings and with each other, so there are two bounds. */
static bool pins_too_much(const struct flight *flight)
{
    uint64_t freed = freed_in_all(flight), sizes = 0, freed_since = 0, limit = PINNED_MIN;
    for (size_t i = 0; i < flight->orders.count; i++) {
        const struct order *order = flight->orders.items[i];
        sizes += order->size;
        if (order->is_taken && freed - order->freed_before > freed_since)
            freed_since = freed - order->freed_before;
    }
    for (size_t i = 0; i < flight->rings.count; i++)
        limit += flight->rings.items[i]->limit;
    return sizes > limit && freed_since > limit;
}

/* A replaced channel has other metadata, and so a folder of its own. */
static char *name_folder(const struct ring *ring, unsigned age)
{
    char *folder;
    if (!age)
        return strdup(ring->folder);
    return asprintf(&folder, "%s%searlier-%u", ring->folder, ring->folder[0] ? "-" : "", age) < 0
               ? NULL
               : folder;
}

static void take_ring(struct order *order, size_t index)
{
    struct collector *collector = order->flight->collector;
    struct ring *ring = order->flight->rings.items[index];
    struct snapshot *snapshot = &order->snapshot;
    uint64_t end = snapshot->request.end ? snapshot->request.end : UINT64_MAX;

    /* The facts of processes that have just left belong in the ring. */
    if (ring->channel->state == CHANNEL_ON)
        trace_writer_flush(&ring->channel->writer, collector->drained);

    unsigned age = 0;
    for (struct ring_inlet *inlet = ring->inlets; inlet; inlet = inlet->older, age++) {
        struct excerpt excerpt = {name_folder(ring, age), index, .is_optional = age > 0};
        excerpt.reached = end < collector->drained ? end : collector->drained;
        ring_lend(inlet, snapshot->request.begin, end, &excerpt);
        if (!age) {
            inlet->facts_to = &excerpt;
            collector_replay(collector, ring->channel);
            inlet->facts_to = NULL;
        }
        excerpt.metadata = inlet->metadata ? parcel_keep(inlet->metadata) : NULL;
        order->size += excerpt.size;
        if (!excerpt.folder || !excerpt.metadata || !array_push(&snapshot->excerpts, excerpt)) {
            excerpt_free(&excerpt);
            snapshot->lacks_memory = true;
        }
    }
}

static void take(struct order *order)
{
    struct flight *flight = order->flight;
    for (size_t i = 0; i < flight->rings.count; i++)
        take_ring(order, i);
    order->is_taken = true;
    order->freed_before = freed_in_all(flight);
    worker_add(flight->worker, &order->job);
}

/* Has the rings keep the beginnings of the snapshots that wait for their ends. */
static void hold_beginnings(struct flight *flight)
{
    uint64_t since = UINT64_MAX;
    for (size_t i = 0; i < flight->orders.count; i++) {
        const struct order *order = flight->orders.items[i];
        uint64_t begin = order->snapshot.request.begin;
        if (!order->is_taken && begin && begin < since)
            since = begin;
    }
    for (size_t i = 0; i < flight->rings.count; i++) {
        flight->rings.items[i]->wanted_since = since;
        ring_trim(flight->rings.items[i]);
    }
}

/* A snapshot can wait for a processor, and a collector cannot. On Linux this is the thread's. */
static void give_way(void)
{
    static _Thread_local bool has_given_way;
    if (!has_given_way)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    has_given_way = true;
}

static void run_order(struct job *job)
{
    give_way();
    snapshot_write(&((struct order *)job)->snapshot);
}

static void free_order(struct order *order)
{
    arena_free(&order->snapshot.arena);
    free(order);
}

/* `done` comes last, since it may free the flight. */
static void finish_order(struct job *job)
{
    struct order *order = (struct order *)job;
    struct flight *flight = order->flight;
    size_t kept = 0;
    for (size_t i = 0; i < flight->orders.count; i++)
        if (flight->orders.items[i] != order)
            flight->orders.items[kept++] = flight->orders.items[i];
    flight->orders.count = kept;
    order->snapshot.request.done(order->snapshot.request.context, &order->snapshot.result);
    free_order(order);
}

static bool copy_request(struct snapshot *snapshot, const struct snapshot_request *request)
{
    struct arena *arena = &snapshot->arena;
    struct schema_env *env = arena_allocate(arena, (request->env_count + 1) * sizeof(*env));
    char *path = arena_string(arena, request->path);
    for (size_t i = 0; env && i < request->env_count; i++) {
        env[i] =
            (struct schema_env){arena_string(arena, request->env[i].name), request->env[i].value};
        if (env[i].value.kind == VALUE_STRING)
            env[i].value.string.bytes = arena_string(arena, env[i].value.string.bytes);
    }
    for (size_t length = path ? strlen(path) : 0; length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    snapshot->request = *request;
    snapshot->request.path = path;
    snapshot->request.env = env;
    return !arena->failed;
}

int flight_check_room(const struct flight *flight, struct error *error)
{
    if (flight->orders.count < ORDERS_MAX && !pins_too_much(flight))
        return 0;
    return error_fail(error,
                      "%zu earlier snapshots are still waiting to be written\n"
                      "take fewer or smaller ones, or write them to a faster disk.",
                      flight->orders.count);
}

int flight_request(struct flight *flight, const struct snapshot_request *request,
                   struct error *error)
{
    if (flight_check_room(flight, error) < 0)
        return -1;
    struct order *order = malloc(sizeof(*order));
    if (!order)
        return error_no_memory(error);
    *order = (struct order){{run_order, finish_order}, flight};
    if (!copy_request(&order->snapshot, request) || !array_push(&flight->orders, order)) {
        free_order(order);
        return error_no_memory(error);
    }
    if (!request->end)
        collector_sync(flight->collector);
    if (!request->end || request->end <= flight->collector->drained)
        take(order);
    hold_beginnings(flight);
    return 0;
}

/* Whether some ring will soon have to overwrite events from that time. */
static bool is_at_risk(const struct flight *flight, uint64_t begin)
{
    for (size_t i = 0; begin && i < flight->rings.count; i++) {
        const struct ring *ring = flight->rings.items[i];
        if (ring_surplus(ring) > ring->limit / 2 && ring->wanted_since == begin)
            return true;
    }
    return false;
}

void flight_step(struct flight *flight)
{
    for (size_t i = 0; i < flight->orders.count; i++) {
        struct order *order = flight->orders.items[i];
        const struct snapshot_request *request = &order->snapshot.request;
        if (order->is_taken)
            continue;
        bool is_due = request->end <= flight->collector->drained;
        if (is_due || is_at_risk(flight, request->begin)) {
            order->snapshot.result.is_short = !is_due;
            take(order);
            hold_beginnings(flight);
        }
    }
}

void flight_settle_for(struct flight *flight, const void *asker)
{
    bool has_synced = false;
    for (size_t i = 0; i < flight->orders.count; i++) {
        struct order *order = flight->orders.items[i];
        if (order->is_taken || (asker && order->snapshot.request.asker != asker))
            continue;
        if (!has_synced)
            collector_sync(flight->collector);
        has_synced = true;
        take(order);
    }
    hold_beginnings(flight);
}

void flight_settle(struct flight *flight)
{
    flight_settle_for(flight, NULL);
}

bool flight_is_busy(const struct flight *flight)
{
    return flight->orders.count > 0;
}
