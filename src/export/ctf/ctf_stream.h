/* Writes one stream file of a CTF export, a packet at a time, as ctf/framing.h lays it out. */
#pragma once

#include "ctf/packet.h"
#include "export/ctf/ctf_encode.h"
#include "export/ctf/ctf_trace.h"

struct ctf_stream {
    const struct ctf_trace *trace;
    const struct ctf_stream_class *class;
    const char *name;
    uint64_t instance;
    uint64_t sequence, discarded; /* for the next packet that is sent */
    uint64_t begin, end;          /* in cycles; `end` stays after a packet is sent */
    bool has_packets;

    /* What packets take from the one that was read: its own fields and its threads. */
    uint64_t adopted; /* that packet's number */
    struct bit_text context;
    struct text threads;

    struct bit_text packet; /* empty between packets */
};

/* The name and the instance are changed if the trace has them already. No file is made yet. */
int ctf_stream_init(struct ctf_stream *stream, struct ctf_trace *trace,
                    const struct ctf_stream_class *class, const char *name, uint64_t instance,
                    struct error *error);
void ctf_stream_free(struct ctf_stream *stream);

/* Ends the packet in hand, if what the old packet says of its events is different. */
int ctf_stream_adopt(struct ctf_stream *stream, const struct packet *old, struct error *error);

/* `cycles` must not be less than `end`. The packet is sent once it has `packet_size` bytes. */
int ctf_stream_add(struct ctf_stream *stream, const struct event *event, uint64_t cycles,
                   size_t packet_size, struct error *error);

/* Sends the packet in hand, if there is one. */
int ctf_stream_flush(struct ctf_stream *stream, struct error *error);

/* Sends a packet with no events. Times before `end` are moved up to it. */
int ctf_stream_mark(struct ctf_stream *stream, uint64_t begin, uint64_t end, struct error *error);
