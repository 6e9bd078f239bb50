#include "session/lane.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/pool.h"
#include "session/chunks.h"

enum {
    /* LTTng's, for a channel that is given only the other. */
    SUBBUF_SIZE = 512 << 10,
    SUBBUF_COUNT = 4,

    LEAST_PACKET_SIZE = 256,
    LEAST_FLUSH_NS = NS_PER_MS,
    MIRROR_FILES = 8,
};

/* As much as LTTng would have, which has a ring for each CPU; 0 if that was left to us. */
static uint64_t asked_memory(const struct channel_settings *settings)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    if (settings->memory_size || (!settings->subbuf_size && !settings->subbuf_count))
        return settings->memory_size;
    return (settings->subbuf_size ? settings->subbuf_size : SUBBUF_SIZE) *
           (settings->subbuf_count ? settings->subbuf_count : SUBBUF_COUNT) *
           (uint64_t)(cpus > 0 ? cpus : 1);
}

uint64_t session_channel_memory(const struct session *session,
                                const struct session_channel *channel)
{
    uint64_t asked = asked_memory(&channel->settings);
    if (asked > SIZE_MAX / 4)
        asked = SIZE_MAX / 4;
    if (session->settings.mode == SESSION_SNAPSHOT)
        return asked ? asked : FLIGHT_SIZE_DEFAULT;
    return asked > QUEUE_SIZE_DEFAULT ? asked : QUEUE_SIZE_DEFAULT;
}

/* One file more than make up the size, since the newest is not full. */
static struct file_limits limits_of(const struct session *session,
                                    const struct session_channel *channel, enum lane_kind kind)
{
    if (kind == LANE_OUTPUT)
        return channel->settings.files;
    uint64_t size =
        session->flight ? session_channel_memory(session, channel) : FLIGHT_SIZE_DEFAULT;
    return (struct file_limits){(size + MIRROR_FILES - 1) / MIRROR_FILES, MIRROR_FILES + 1};
}

/* Returns how many bytes a lane's files keep before they are overwritten; 0 if they never are. */
static uint64_t files_kept(const struct session *session, const struct session_channel *channel,
                           enum lane_kind kind)
{
    uint64_t bytes;
    if (kind == LANE_LIVE || (kind == LANE_OUTPUT && session->flight))
        return 0;
    struct file_limits limits = limits_of(session, channel, kind);
    return __builtin_mul_overflow(limits.size, limits.count, &bytes) ? 0 : bytes;
}

static bool has_lane(const struct session *session, enum lane_kind kind)
{
    return kind == LANE_OUTPUT || (kind == LANE_MIRROR && session->settings.shm_path) ||
           (kind == LANE_LIVE && session->settings.mode == SESSION_LIVE);
}

static struct channel_config configure(const struct session *session,
                                       const struct session_channel *channel, enum lane_kind kind)
{
    const struct channel_settings *settings = &channel->settings;
    struct channel_config config = {
        .flows = session->settings.flows,
        .rules = session->settings.rules,
        .clock_offset = session->clock_offset,
        .tracker = &session->tracker,
    };
    if (kind == LANE_LIVE) {
        config.flush_ns = LIVE_FLUSH_NS;
        config.late_events = LATE_MOVED;
        config.only_appends = true;
        return config;
    }

    uint64_t timer = settings->switch_timer_us * NS_PER_US, asked = asked_memory(settings);
    config.writes_ctf2 = session->settings.writes_ctf2;
    config.blocking_us = settings->blocking_us;
    config.flush_ns = timer && timer < LEAST_FLUSH_NS ? LEAST_FLUSH_NS : timer;
    if (kind == LANE_OUTPUT && session->flight) {
        flight_configure(&config, session_channel_memory(session, channel));
        return config;
    }
    /* A quarter, so that files come out nearly full. */
    uint64_t packet = limits_of(session, channel, kind).size / 4;
    if (packet && packet < PACKET_SIZE)
        config.packet_size = packet < LEAST_PACKET_SIZE ? LEAST_PACKET_SIZE : packet;
    if (!session->flight && asked > POOL_SIZE_DEFAULT)
        config.pool_size = pool_size_for(asked);
    config.is_stored = kind == LANE_MIRROR || session->settings.output;
    config.stored_in = kind == LANE_MIRROR ? session->mirror : session->settings.output;
    config.is_spare = kind == LANE_MIRROR && session->settings.output;
    return config;
}

static int copy_rules(struct channel *to, const struct channel *from, struct error *error)
{
    for (size_t i = 0; from && i < from->rules.count; i++) {
        if (channel_add_rule(to, &from->rules.items[i]->given, error) < 0)
            return -1;
        to->rules.items[i]->is_enabled = from->rules.items[i]->is_enabled;
    }
    return 0;
}

int lanes_create(struct session *session, const struct session_channel *channel,
                 const string_list *contexts, struct channel *lanes[LANE_COUNT],
                 struct error *error)
{
    const struct channel *model = channel->lanes[LANE_OUTPUT];
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
        struct channel_config config = configure(session, channel, kind);
        config.contexts = *contexts;
        if (has_lane(session, kind) &&
            (collector_add_channel(session->host->collector, &config, &lanes[kind], error) < 0 ||
             copy_rules(lanes[kind], model, error) < 0)) {
            lanes_remove(session, lanes);
            return -1;
        }
    }
    /* In files of their own, facts outlast the oldest events. */
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
        if (lanes[kind] && files_kept(session, channel, kind))
            lanes[kind]->writer.has_facts_apart = true;
    return 0;
}

void lanes_remove(struct session *session, struct channel *lanes[LANE_COUNT])
{
    struct outlet *feed = lanes[LANE_LIVE] ? lanes[LANE_LIVE]->writer.outlet : NULL;
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
        collector_remove_channel(session->host->collector, lanes[kind]);
        lanes[kind] = NULL;
    }
    if (feed)
        live_feed_close(feed);
}

static enum when_full when_full(const struct channel_settings *settings)
{
    if (settings->blocking_us == BLOCK_FOR_EVER)
        return DROP_NOTHING;
    return settings->overwrites ? DROP_OLDEST : DROP_NEWEST;
}

static int begin_files(struct session *session, const struct session_channel *channel,
                       struct channel *source, enum lane_kind kind, const char *path,
                       struct error *error)
{
    struct file_lane *lane = arena_allocate(&session->arena, sizeof(*lane));
    if (!lane || !(path = arena_string(&session->arena, path)))
        return error_no_memory(error);
    *lane = (struct file_lane){session->newest_lane, channel, kind, path,
                               limits_of(session, channel, kind)};
    lane->framer = framer_create(folder_sink_create(path, lane->limits), &session->log.notes);
    size_t memory = session->flight ? QUEUE_SIZE_DEFAULT : session_channel_memory(session, channel);
    if (!lane->framer || !(lane->queue = queue_create(session->worker, &lane->framer->outlet,
                                                      memory, when_full(&channel->settings)))) {
        framer_free(lane->framer);
        return error_no_memory(error);
    }
    for (struct file_lane *other = lane->older; other; other = other->older)
        other->is_replaced |= other->channel == channel && other->kind == kind;
    session->newest_lane = lane;
    return channel_begin(source, &lane->queue->outlet, error);
}

static void take_nothing(__attribute__((unused)) struct outlet *outlet,
                         __attribute__((unused)) const struct parcel *parcel)
{
}

static int begin_output(struct session *session, const struct session_channel *channel,
                        struct channel *source, const char *name, struct error *error)
{
    static struct outlet nowhere = {take_nothing};
    const struct session_settings *settings = &session->settings;
    char path[PATH_MAX] = "";
    if (session->flight) {
        if (!settings->is_flat)
            snprintf(path, sizeof(path), USER_FOLDER "/%s", name);
        const struct channel *before = channel->lanes[LANE_OUTPUT];
        return flight_attach(session->flight, source, path,
                             session_channel_memory(session, channel),
                             before == source ? NULL : before, error);
    }
    if (!settings->output)
        return channel_begin(source, &nowhere, error);
    snprintf(path, sizeof(path), "%s/%s/%s", settings->output,
             chunk_folder(session->chunk.claim).string, name);
    return begin_files(session, channel, source, LANE_OUTPUT,
                       settings->is_flat ? settings->output : path, error);
}

int lanes_begin(struct session *session, struct session_channel *channel,
                struct channel *lanes[LANE_COUNT], struct error *error)
{
    char name[NAME_MAX + 1], path[PATH_MAX];
    snprintf(name, sizeof(name), channel->generation ? "%s@%u" : "%s", channel->settings.name,
             channel->generation + 1);

    /* One that has an outlet was begun by an attempt that failed further on. */
    struct channel *live = lanes[LANE_LIVE], *mirror = lanes[LANE_MIRROR];
    if (live && !live->writer.outlet) {
        struct outlet *feed = live_feed_open(session->live, name);
        if (!feed)
            return error_no_memory(error);
        if (channel_begin(live, feed, error) < 0)
            return -1;
    }
    if (mirror && !mirror->writer.outlet) {
        snprintf(path, sizeof(path), "%s/%s", session->mirror, name);
        if (begin_files(session, channel, mirror, LANE_MIRROR, path, error) < 0)
            return -1;
    }
    if (begin_output(session, channel, lanes[LANE_OUTPUT], name, error) < 0)
        return -1;
    channel->generation++;
    return 0;
}

static size_t gather(struct channel *list[LANE_COUNT], struct channel *const lanes[LANE_COUNT])
{
    size_t count = 0;
    for (enum lane_kind kind = 0; lanes && kind < LANE_COUNT; kind++)
        if (lanes[kind])
            list[count++] = lanes[kind];
    return count;
}

void lanes_switch(struct session *session, struct channel *const off[LANE_COUNT],
                  struct channel *const on[LANE_COUNT])
{
    struct channel *offs[LANE_COUNT], *ons[LANE_COUNT];
    size_t off_count = gather(offs, off), on_count = gather(ons, on);
    struct error error;
    if (collector_switch(session->host->collector, offs, off_count, ons, on_count, &error) < 0)
        note(&session->log.notes, "%s", error.message);
}

void lanes_refresh_facts(struct session *session, struct session_channel *channel)
{
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
        struct channel *lane = channel->lanes[kind];
        uint64_t kept = lane ? files_kept(session, channel, kind) : 0;
        if (kept && lane->writer.counts.bytes - channel->refreshed[kind] >= kept / 2) {
            collector_replay(session->host->collector, lane);
            channel->refreshed[kind] = lane->writer.counts.bytes;
        }
    }
}

void file_lanes_free(struct session *session)
{
    for (struct file_lane *lane = session->newest_lane; lane; lane = lane->older) {
        queue_free(lane->queue);
        framer_free(lane->framer);
    }
}
