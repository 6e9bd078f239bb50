/*
 * A recording session as LTTng's users know it: channels with their rules and contexts, which are
 * started, stopped, rotated and so on together, and all of which may change while it runs.
 *
 * Only the collector's thread calls these. All that touches the output is done by the session's own
 * worker, as its owner; a call that needs that takes a `session_done`, which is called later, once,
 * unless the call itself fails. A zeroed one is not called.
 */
#pragma once

#include "output/sink.h"
#include "session/figures.h"
#include "session/note_log.h"
#include "snapshot/flight.h"
#include "wire/live.h"

struct session;

/* What a collector's sessions share. */
struct session_host {
    struct collector *collector;
    struct mailbox *mailbox;
    struct live_servers live_servers;
    const struct notes *notes; /* any thread may call it */
    /* May be NULL. `path` is NULL as a rotation begins, and the chunk's once that is complete. */
    void (*on_rotation)(struct session_host *host, struct session *session, const char *path);
};

struct session_outcome {
    struct session *session;
    const char *path;                       /* of a chunk or a snapshot; else NULL */
    uint64_t events, bytes;                 /* of a snapshot */
    const struct error *error;              /* NULL if all went well */
    const struct snapshot_result *snapshot; /* or NULL */
};

struct session_done {
    void (*call)(void *context, const struct session_outcome *outcome);
    void *context;
};

enum session_mode {
    SESSION_LOCAL,
    SESSION_SNAPSHOT,
    SESSION_LIVE,
};

struct session_settings {
    const char *name;
    enum session_mode mode;
    const char *output, *shm_path, *live_listen; /* each may be NULL */
    uint32_t live_timer_us;
    bool writes_ctf2;
    bool is_flat; /* its one channel's trace is the output itself, or the snapshot */
    string_list flows, rules;
    struct owner owner;
};

struct channel_settings {
    const char *name;
    bool is_enabled, overwrites;
    uint32_t blocking_us;
    uint64_t subbuf_size, subbuf_count, switch_timer_us; /* 0 for the defaults */
    uint64_t memory_size; /* in place of what the first two of those come to; or 0 */
    struct file_limits files;
};

struct snapshot_output {
    char *name, *path; /* NULL if there is none */
    uint64_t max_size;
    uint64_t number; /* that ends one snapshot's name; 0 for the session's own count */
};

/* The ways out of a channel. Each is a channel of the collector, and all have the same rules. */
enum lane_kind {
    LANE_OUTPUT, /* files, or a snapshot session's memory */
    LANE_MIRROR, /* the latest events, under `shm_path` */
    LANE_LIVE,
    LANE_COUNT
};

struct session_channel {
    struct channel_settings settings;
    string_list contexts;
    struct channel *lanes[LANE_COUNT]; /* NULL for those that the session lacks, never the first */
    unsigned generation; /* 0 until it has begun. Adding a context begins another trace. */
    struct channel_history history;
    uint64_t refreshed[LANE_COUNT]; /* each lane's bytes when its facts were last replayed */
};

/* Where the chunk that is being written is. A daemon that restarts hands it back. */
struct chunk_place {
    unsigned claim; /* its folder in the output: 1 is "ust", 2 is "ust-2"; 0 if there is none yet */
    uint64_t number;
    int64_t began; /* seconds since 1970 */
};

struct session {
    struct session_host *host;
    struct arena arena;
    struct session_settings settings;
    int64_t created, clock_offset; /* ns since 1970; see metadata_clock_offset() */
    struct note_log log;
    bool is_open, is_active, has_run;

    ARRAY(struct session_channel *) channels;
    struct tracker tracker;
    struct worker *worker;
    struct file_lane *newest_lane; /* of all that it has had */
    const char *mirror;            /* the folder under `shm_path` */
    struct live_session *live;

    struct chunk_place chunk, store; /* the second is the worker's, and may be ahead */
    bool was_resumed, made_output, chunk_is_used;
    uint64_t chunk_first_byte; /* of those that its channels have encoded */
    uint64_t timer_began;      /* CLOCK_MONOTONIC */
    uint64_t rotation_timer_us, rotation_size;
    size_t rotations_under_way;

    struct flight *flight;
    struct snapshot_output snapshot_output;
    uint64_t snapshots, snapshots_asked;

    uint64_t last_sample;
};

/* Checks and copies the settings, and touches no file. Channels and the like may then be added. */
int session_create(struct session **out, struct session_host *host,
                   const struct session_settings *settings, struct error *error);

/*
 * Makes the output ready; the session may be started once that is done. If `chunk` is from an
 * earlier daemon, that chunk is archived and the session goes on in a new one.
 */
int session_open(struct session *session, struct chunk_place chunk, struct session_done done,
                 struct error *error);

/* Only for one that has not been opened, or whose opening has failed. */
void session_free(struct session *session);

enum session_ending {
    END_FOR_GOOD,
    END_FOR_NOW, /* its chunk and its mirror stay, for it to be opened again */
};

/* Stops it, and frees it just after `done`. Nothing else may be called meanwhile but figures. */
int session_end(struct session *session, enum session_ending ending, struct session_done done,
                struct error *error);

/* A trouble that does not stop these is added to its log. Neither minds a repeat. */
int session_start(struct session *session, struct error *error);
/* The outcome has an error if events could not be written at some time. */
int session_stop(struct session *session, struct session_done done, struct error *error);

/* Call it after each pass. Returns in how many nanoseconds it is to be called again at the latest.
 */
int64_t session_step(struct session *session);

/* Marks a loss of unknown size, from a CLOCK_MONOTONIC time to now, in each channel that is on. */
void session_mark_gap(struct session *session, uint64_t since);

/* Notes the names in its rules that fit nothing that the collector has met. */
void session_review(const struct session *session, const struct notes *notes);

int session_rotate(struct session *session, struct session_done done, struct error *error);
/* 0 is never. */
int session_schedule_rotation(struct session *session, uint64_t timer_us, uint64_t size,
                              struct error *error);
int session_clear(struct session *session, struct session_done done, struct error *error);

/* Measures the time of day again, for all that the session has recorded in this chunk. */
void session_regenerate_metadata(struct session *session);
void session_replay_facts(struct session *session);

/* Channels. Each change is in force when the call returns. */

struct session_channel *session_find_channel(const struct session *session, const char *name);
int session_add_channel(struct session *session, const struct channel_settings *settings,
                        struct session_channel **out, struct error *error);
int session_enable_channel(struct session *session, struct session_channel *channel, bool enable,
                           struct error *error);

/* Enables an equal rule if there is one, and then returns 1 if that was enabled already. */
int session_add_rule(struct session *session, struct session_channel *channel,
                     const struct event_rule *rule, struct error *error);
/* By its place among the rules of the channel's first lane. */
void session_disable_rule(struct session *session, struct session_channel *channel, size_t index);

int session_add_context(struct session *session, struct session_channel *channel, const char *name,
                        struct error *error);

/* Takes the values over. */
void session_track(struct session *session, enum tracked_attribute attribute,
                   struct tracked tracked);

/* How much memory a channel has for events that wait for the output, or for a snapshot. */
uint64_t session_channel_memory(const struct session *session,
                                const struct session_channel *channel);

/* Snapshots. */

/* Copies it. With no path, the session has none. */
int session_set_snapshot_output(struct session *session, const struct snapshot_output *output,
                                struct error *error);

/* Takes one of the present. What `output` leaves NULL or 0 is as in the session's own. */
int session_snapshot(struct session *session, const struct snapshot_output *output,
                     struct session_done done, struct error *error);

/* For any span, with the request's own path and `done`. It fails if there is nothing to take. */
int session_request_snapshot(struct session *session, const struct snapshot_request *request,
                             struct error *error);

/* Fails unless the name will do as that of a folder. `what` is "session" or the like. */
int session_check_name(const char *what, const char *name, struct error *error);
