#include "session/session.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "buffer/stamps.h"
#include "session/chunks.h"
#include "session/lane.h"

enum {
    NAME_LENGTH_MAX = 200,
    PATH_LENGTH_MAX = PATH_MAX - 512, /* which leaves room for the folders within */
    ROTATIONS_MAX = 64,               /* that may wait for the output, for a schedule to add one */
    LEAST_ROTATION_US = 1000,
};

int session_check_name(const char *what, const char *name, struct error *error)
{
    if (!name || !*name)
        return error_usage(error, "a %s needs a name", what);
    if (strlen(name) > NAME_LENGTH_MAX)
        return error_usage(error, "a %s's name may have %d bytes at most", what, NAME_LENGTH_MAX);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at == '/' || *at < ' ' || *name == '.')
            return error_usage(error,
                               "\"%s\" cannot name a %s: a name has no / or control character, and "
                               "does not begin with a dot",
                               name, what);
    return 0;
}

static int check_path(const char *path, struct error *error)
{
    if (path && (*path != '/' || strlen(path) > PATH_LENGTH_MAX))
        return error_usage(error, "\"%.200s\" is not an absolute path of at most %d bytes", path,
                           PATH_LENGTH_MAX);
    return 0;
}

static const char *copy_string(struct arena *arena, const char *string)
{
    return string ? arena_string(arena, string) : NULL;
}

static void copy_settings(struct session *session, const struct session_settings *given)
{
    struct arena *arena = &session->arena;
    struct session_settings *settings = &session->settings;
    *settings = *given;
    settings->name = copy_string(arena, given->name);
    settings->output = copy_string(arena, given->mode == SESSION_SNAPSHOT ? NULL : given->output);
    settings->shm_path = copy_string(arena, given->shm_path);
    settings->live_listen = copy_string(arena, given->live_listen);
    settings->flows = string_list_copy(arena, &given->flows);
    settings->rules = string_list_copy(arena, &given->rules);
    if (given->shm_path) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/%s-%s-%09d", given->shm_path, given->name,
                 format_stamp(session->created / NS_PER_S).string,
                 (int)(session->created % NS_PER_S));
        session->mirror = arena_string(arena, path);
    }
}

int session_create(struct session **out, struct session_host *host,
                   const struct session_settings *settings, struct error *error)
{
    if (session_check_name("session", settings->name, error) < 0 ||
        check_path(settings->output, error) < 0 || check_path(settings->shm_path, error) < 0)
        return -1;
    struct session *session = calloc(1, sizeof(*session));
    if (!session)
        return error_no_memory(error);
    session->host = host;
    session->created = (int64_t)clock_ns(CLOCK_REALTIME);
    session->clock_offset = metadata_clock_offset();
    note_log_open(&session->log, host->notes);
    copy_settings(session, settings);

    if (worker_start(&session->worker, host->mailbox, &settings->owner, error) < 0)
        goto fail;
    if (session->arena.failed ||
        (settings->mode == SESSION_SNAPSHOT &&
         !(session->flight = flight_create(host->collector, session->worker)))) {
        error_fill_no_memory(error);
        goto fail;
    }
    *out = session;
    return 0;
fail:
    session_free(session);
    return -1;
}

int session_open(struct session *session, struct chunk_place chunk, struct session_done done,
                 struct error *error)
{
    const struct session_settings *settings = &session->settings;
    struct live_options options = {settings->name, settings->live_listen, settings->owner.uid,
                                   settings->live_timer_us, &session->log.notes};
    if (settings->mode == SESSION_LIVE &&
        live_session_open(&session->live, &session->host->live_servers, &options, error) < 0)
        return -1;
    struct chunk_task *task = chunk_task_create(session, CHUNK_PREPARE, done, error);
    if (!task)
        return -1;
    session->chunk = session->store = chunk;
    chunk_task_start(task);
    return 0;
}

void session_free(struct session *session)
{
    worker_end(session->worker);
    if (session->flight)
        flight_free(session->flight);
    for (size_t i = 0; i < session->channels.count; i++) {
        lanes_remove(session, session->channels.items[i]->lanes);
        free(session->channels.items[i]->history.kinds.items);
    }
    if (session->live)
        live_session_close(session->live);
    file_lanes_free(session);
    tracker_free(&session->tracker);
    free(session->snapshot_output.name);
    free(session->snapshot_output.path);
    note_log_close(&session->log);
    arena_free(&session->arena);
    free(session);
}

/* Switches every lane of the enabled channels at one moment. */
static int switch_all(struct session *session, bool on, struct error *error)
{
    struct channel **lanes = calloc(session->channels.count * LANE_COUNT + 1, sizeof(void *));
    if (!lanes)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < session->channels.count; i++)
        for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
            if (session->channels.items[i]->settings.is_enabled &&
                session->channels.items[i]->lanes[kind])
                lanes[count++] = session->channels.items[i]->lanes[kind];

    if (collector_switch(session->host->collector, lanes, on ? 0 : count, lanes, on ? count : 0,
                         error) < 0)
        note(&session->log.notes, "%s", error->message);
    free(lanes);
    session->is_active = on;
    return 0;
}

int session_start(struct session *session, struct error *error)
{
    if (session->is_active)
        return 0;
    for (size_t i = 0; i < session->channels.count; i++) {
        struct session_channel *channel = session->channels.items[i];
        if (channel->settings.is_enabled && !channel->generation &&
            lanes_begin(session, channel, channel->lanes, error) < 0)
            return -1;
        memset(channel->history.samples, 0, sizeof(channel->history.samples));
    }
    if (switch_all(session, true, error) < 0)
        return -1;
    if (!session->chunk_is_used)
        session->chunk.began = time(NULL);
    session->timer_began = clock_ns(CLOCK_MONOTONIC);
    session->has_run = session->chunk_is_used = true;
    session->last_sample = 0;
    return 0;
}

static int stop_for(struct session *session, enum chunk_work work, struct session_done done,
                    struct error *error)
{
    if (session->is_active && switch_all(session, false, error) < 0)
        return -1;
    struct chunk_task *task = chunk_task_create(session, work, done, error);
    if (!task)
        return -1;
    if (session->flight)
        flight_settle(session->flight);
    chunk_task_start(task);
    return 0;
}

int session_stop(struct session *session, struct session_done done, struct error *error)
{
    return stop_for(session, CHUNK_FLUSH, done, error);
}

int session_end(struct session *session, enum session_ending ending, struct session_done done,
                struct error *error)
{
    return stop_for(session, ending == END_FOR_GOOD ? CHUNK_FINISH : CHUNK_LEAVE, done, error);
}

static int check_rotation(const struct session *session, struct error *error)
{
    const struct session_settings *settings = &session->settings;
    if (settings->mode == SESSION_SNAPSHOT)
        return error_fail(error,
                          "session \"%s\" is a snapshot session, which has no chunks to rotate\n"
                          "\"eosin snapshot record\" writes what it holds.",
                          settings->name);
    if (!settings->output || settings->is_flat)
        return error_fail(error, "session \"%s\" has no output folder for chunks", settings->name);
    return 0;
}

static uint64_t bytes_encoded(const struct session *session)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < session->channels.count; i++)
        bytes += session->channels.items[i]->history.counts.bytes +
                 channel_bytes(session->channels.items[i]->lanes[LANE_OUTPUT]);
    return bytes;
}

/* Call it just after a flush. Facts do not count towards a size, or they might exceed it alone. */
static void begin_chunk(struct session *session)
{
    session->chunk_is_used = session->is_active;
    for (size_t i = 0; i < session->channels.count; i++)
        for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
            if (session->channels.items[i]->lanes[kind])
                ledger_begin_chunk(session->channels.items[i]->lanes[kind]);
    for (size_t i = 0; !session->flight && i < session->channels.count; i++)
        collector_replay(session->host->collector, session->channels.items[i]->lanes[LANE_OUTPUT]);
    session->chunk_first_byte = bytes_encoded(session);
}

static void flush_lanes(struct session *session)
{
    for (size_t i = 0; i < session->channels.count; i++) {
        for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
            struct channel *lane = session->channels.items[i]->lanes[kind];
            if (lane && lane->state == CHANNEL_ON)
                trace_writer_flush(&lane->writer, session->host->collector->drained);
        }
    }
}

/* The chunk ends at the present, or else where the collector has got to. */
static int rotate(struct session *session, bool at_present, struct session_done done,
                  struct error *error)
{
    if (check_rotation(session, error) < 0)
        return -1;
    if (!session->chunk_is_used)
        return error_fail(error,
                          "session \"%s\" has not been started%s, so there is nothing to rotate",
                          session->settings.name, session->has_run ? " since its last chunk" : "");
    struct chunk_task *task = chunk_task_create(session, CHUNK_ROTATE, done, error);
    if (!task)
        return -1;
    if (session->is_active && at_present)
        collector_sync(session->host->collector);
    else
        flush_lanes(session);
    chunk_task_start(task);
    begin_chunk(session);
    if (session->host->on_rotation)
        session->host->on_rotation(session->host, session, NULL);
    return 0;
}

int session_rotate(struct session *session, struct session_done done, struct error *error)
{
    return rotate(session, true, done, error);
}

int session_schedule_rotation(struct session *session, uint64_t timer_us, uint64_t size,
                              struct error *error)
{
    if ((timer_us || size) && check_rotation(session, error) < 0)
        return -1;
    if (timer_us && timer_us < LEAST_ROTATION_US)
        return error_usage(error, "a rotation's period must be 1 ms or more");
    if (timer_us != session->rotation_timer_us)
        session->timer_began = clock_ns(CLOCK_MONOTONIC);
    session->rotation_timer_us = timer_us;
    session->rotation_size = size;
    return 0;
}

int session_clear(struct session *session, struct session_done done, struct error *error)
{
    struct chunk_task *task = chunk_task_create(session, CHUNK_CLEAR, done, error);
    if (!task)
        return -1;
    if (session->is_active)
        collector_sync(session->host->collector);
    chunk_task_start(task);
    if (session->flight)
        flight_clear(session->flight);
    for (size_t i = 0; i < session->channels.count; i++)
        figures_forget(session->channels.items[i]);
    for (const struct file_lane *lane = session->newest_lane; lane; lane = lane->older)
        lane->queue->dropped = 0;
    begin_chunk(session);
    return 0;
}

/* Each channel gets an equal part of what is left, and so on until nothing is. */
static void set_pauses(struct session *session)
{
    uint64_t used = bytes_encoded(session) - session->chunk_first_byte;
    for (size_t i = 0; i < session->channels.count; i++) {
        struct channel *lane = session->channels.items[i]->lanes[LANE_OUTPUT];
        uint64_t part = (session->rotation_size - used) / session->channels.count;
        lane->pause_at = used < session->rotation_size ? channel_bytes(lane) + 1 + part : 0;
    }
}

/* Returns the nanoseconds until the timer is due. */
static int64_t follow_schedule(struct session *session, uint64_t now)
{
    uint64_t period = session->rotation_timer_us * NS_PER_US, began = session->timer_began;
    bool is_time = period && now - began >= period;
    bool is_full = session->rotation_size &&
                   bytes_encoded(session) - session->chunk_first_byte >= session->rotation_size;
    struct error error;
    if ((is_time || is_full) && session->rotations_under_way < ROTATIONS_MAX &&
        rotate(session, !is_full, (struct session_done){0}, &error) < 0)
        note(&session->log.notes, "%s", error.message);
    set_pauses(session);

    /* The timer keeps its beat, whatever else rotates the session. */
    session->timer_began = is_time ? now - (now - began) % period : began;
    return period ? (int64_t)(session->timer_began + period - now) : INT64_MAX;
}

int64_t session_step(struct session *session)
{
    struct collector *collector = session->host->collector;
    if (session->flight)
        flight_step(session->flight);
    /* A viewer shows nothing until it knows how far every trace has got. */
    for (size_t i = 0; session->live && i < session->channels.count; i++) {
        struct channel *lane = session->channels.items[i]->lanes[LANE_LIVE];
        if (lane->state == CHANNEL_OFF && session->channels.items[i]->generation &&
            collector->drained - lane->last_flush >= LIVE_FLUSH_NS) {
            trace_writer_flush(&lane->writer, collector->drained);
            lane->last_flush = collector->drained;
        }
    }
    if (!session->is_active)
        return INT64_MAX;
    for (const struct file_lane *lane = session->newest_lane; lane; lane = lane->older)
        if (!lane->is_replaced && framer_counts(lane->framer).is_failing)
            ledger_note_failure(collector);

    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - session->last_sample >= RATE_SAMPLE_NS) {
        for (size_t i = 0; i < session->channels.count; i++) {
            figures_sample(session, session->channels.items[i], now);
            lanes_refresh_facts(session, session->channels.items[i]);
        }
        session->last_sample = now;
    }
    return follow_schedule(session, now);
}
