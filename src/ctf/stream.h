/* One stream, read from its files in turn: its events, and notices of what is missing between. */
#pragma once

#include "ctf/catalogue.h"
#include "ctf/cursor.h"
#include "ctf/decoder.h"
#include "ctf/window.h"

/* What the streams of one cursor have in common. */
struct stream_settings {
    int64_t begin; /* packets that end before this are passed over */
    size_t read_size;
    bool holds_descriptors;
    bool follows; /* the last file of a stream may still grow */
    uint64_t packet_count;
};

/* The counters and times of the last packet, against which the next shows what was lost. */
struct stream_history {
    bool has_packet;
    bool is_broken; /* damage since then explains a gap in the sequence numbers */
    uint64_t sequence, discarded, packet_bytes;
    int64_t begin, end;
};

struct stream {
    const struct event *event, *events_end; /* the current one, among the decoder's */
    const struct notice *notice;            /* the current item, unless the event is */
    int64_t time;                           /* of the current item */
    int64_t event_time;                     /* of the last event that was decoded */

    size_t index;
    int64_t repeats_until; /* for the cursor: other streams give the items up to then */
    struct stream_settings *settings;
    ARRAY(const struct stream_file *) files;
    size_t next_file;
    const struct stream_file *file; /* NULL between files */
    struct window window;
    uint64_t finished_bytes; /* in earlier files */
    uint64_t zero_tail;      /* the offset from which the file has only zeros */
    uint64_t solid_end;      /* the offset up to which no hole begins */

    bool in_packet, events_wait;
    bool may_repeat, repeated; /* this file may begin with, or did, packets of the one before */
    uint64_t packet_offset;
    uint64_t padding_offset, next_offset; /* where the packet's content ends, and the packet */
    struct stream_history history;

    struct notice notices[4];
    size_t notice_count, next_notice;
    struct text message; /* of the one notice among them that has any */

    struct decoder decoder;
};

int stream_create(struct stream **out, size_t index, struct stream_settings *settings,
                  struct error *error);
void stream_destroy(struct stream *stream);

int stream_advance_slowly(struct stream *stream, struct error *error);

/* Moves to the next item. Returns 1, or 0 if there is none (for now, when following), or -1. */
static inline int stream_advance(struct stream *stream, struct error *error)
{
    if (stream->event + 1 >= stream->events_end)
        return stream_advance_slowly(stream, error);
    stream->time = (++stream->event)->time;
    return 1;
}

/*
 * Gives up the rest of the stream if its packet begins after `end`. One late event is not enough:
 * its time may be corrupt, or the clock may yet be set back.
 */
void stream_stop_if_past(struct stream *stream, int64_t end);

/* For the files that make up this module. Each queues a notice. */
#define STREAM_END INT64_MAX
void stream_went_backwards(struct stream *stream);
void stream_count_losses(struct stream *stream, const struct packet *packet, int64_t begin,
                         int64_t end);
struct notice *stream_remark(struct stream *stream, uint64_t offset, const char *format, ...)
    PRINTF_LIKE(3);
/* Turns a remark into damage, by which events until `end` may be missing. */
void stream_mark_lost(struct stream *stream, struct notice *notice, int64_t end);
