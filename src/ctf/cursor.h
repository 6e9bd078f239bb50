/*
 * The events of any number of CTF traces, merged by time, with word of whatever is missing.
 *
 * Equal times keep their stream's order. Time goes backwards only in a damaged stream, and a notice
 * then says so. Memory does not grow with the length of a trace.
 */
#pragma once

#include "base/error.h"
#include "ctf/event.h"
#include "ctf/field.h"

enum notice_kind {
    NOTICE_LOST_EVENTS,  /* the tracer discarded `count` events */
    NOTICE_LOST_PACKETS, /* `count` whole packets are missing */
    NOTICE_DAMAGE,       /* the input is damaged; the cursor goes on where it can */
    NOTICE_REMARK,       /* something odd, which cost nothing */
};

/*
 * A notice that has `is_loss` set says that events may be missing between `begin` and `end`. It
 * arrives after every event earlier than `begin`, and before every event later than `begin`. So an
 * analysis that has reached time T already knows of every loss that began before T, and of its end.
 * Losses come in order of `begin`; they may overlap.
 */
struct notice {
    enum notice_kind kind;
    bool is_loss;        /* always for lost events and packets, and for most damage */
    bool is_upper_bound; /* `count` may include events that a filter would have rejected */
    bool has_time;       /* false without a clock; `begin` and `end` are then 0 */
    uint64_t count;      /* 0 if it is not known */
    int64_t begin, end;  /* INT64_MIN and INT64_MAX stand for a stream's start and end */
    const char *path;    /* of the stream's file; lasts as long as the cursor */
    const char *message; /* of damage or a remark: the file, the offset and the cause */

    /* Only a loss is sure to have these. */
    size_t stream; /* as event_stream() numbers it */
    const struct trace *trace;
    const struct packet *packet; /* the stream's latest good one, or NULL */
};

/* One of the two is set. It is valid until the next call of cursor_next(). */
struct item {
    const struct event *event;
    const struct notice *notice;
};

struct cursor;

/* Each path is a folder, which is searched for traces, or a trace's `metadata` file. */
int cursor_open(struct cursor **out, const char *const *paths, size_t path_count,
                struct error *error);
void cursor_close(struct cursor *cursor);

/* Keeps only events from `begin` to `end`, both included. Call it before cursor_next(). */
void cursor_set_range(struct cursor *cursor, int64_t begin, int64_t end);
int64_t cursor_range_begin(const struct cursor *cursor);

/* Returns 1 with the next item, 0 at the end, or -1. Damage is an item, not a failure. */
int cursor_next(struct cursor *cursor, struct item *item, struct error *error);

/*
 * For an analysis to which the order between streams does not matter. The event that was just given
 * is followed in memory by more of its packet: this passes over them, and returns their number.
 */
size_t cursor_take_following(struct cursor *cursor);

/*
 * For traces that are still being written. What is incomplete is then not damage, but is left for
 * later: after cursor_next() has returned 0, cursor_refresh() takes in what has been written since,
 * which may include new classes. Events are in order of time only between two refreshes.
 */
int cursor_open_growing(struct cursor **out, const char *const *paths, size_t path_count,
                        struct error *error);
int cursor_refresh(struct cursor *cursor, struct error *error);
bool cursor_is_past_range(const struct cursor *cursor);

/* Every class that the metadata declares, whether or not it has events. */
size_t cursor_class_count(const struct cursor *cursor);
const struct event_class *cursor_class(const struct cursor *cursor, size_t index);

/* One for each trace, in the order of their paths. */
size_t cursor_schema_count(const struct cursor *cursor);
const struct schema *cursor_schema(const struct cursor *cursor, size_t index);
const struct trace *cursor_trace(const struct cursor *cursor, size_t index);

/* Of the trace's first folder, and of the stream's first file. */
const char *cursor_trace_path(const struct cursor *cursor, size_t index);
const char *cursor_stream_path(const struct cursor *cursor, size_t stream);

/* Returns the entry from the first trace whose env has it, or NULL. A string has a NUL after it. */
const struct value *cursor_env(const struct cursor *cursor, const char *name);

/* The most snapshots that it has of any one channel. What several hold is given only once. */
size_t cursor_snapshot_count(const struct cursor *cursor);

struct cursor_totals {
    size_t streams;
    uint64_t bytes, bytes_read; /* of the stream files */
};

struct cursor_totals cursor_totals(const struct cursor *cursor);

/* What the streams' packets say of the time that they cover, as far as they have been read. */
struct coverage {
    /* In all streams. Eosin's own come and go as they are needed, so they narrow nothing. */
    int64_t common_begin, common_end;
    bool begins_after_range;
};

struct coverage cursor_coverage(const struct cursor *cursor);
