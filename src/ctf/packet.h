/* A packet's head, which is its header and its context, and its trailer, decoded from memory. */
#pragma once

#include "ctf/record.h"
#include "ctf/trace.h"
#include "ctf/trailer.h"

struct packet_thread {
    uint64_t vtid;
    struct value facts[THREAD_FACT_COUNT];
};

/* It has its own copy of the head, and is shared by the copies of its events. */
struct packet {
    size_t references;
    const struct stream_plan *plan;
    struct record record;
    size_t stream;   /* these two are for the packet's user to set */
    uint64_t number; /* differs from that of every other packet that the user reads */

    unsigned roles; /* which of the following the head has */
    uint64_t instance, packet_bits, content_bits;
    uint64_t begin, end, discarded, sequence;
    uint64_t begin_mask, end_mask, discarded_mask, sequence_mask; /* these counters may wrap */

    /* A copy of the trailer's list of threads, and a hash table that is made when first needed. */
    struct text thread_list;
    struct packet_thread *threads;
    uint32_t *thread_slots; /* each is an index into `threads` plus 1, or 0 */
    size_t thread_mask;
};

enum packet_verdict {
    PACKET_FAILED = -1, /* memory is short */
    PACKET_GOOD,
    PACKET_SHORT,   /* the head goes on after these bytes */
    PACKET_FOREIGN, /* neither the magic number nor the UUID is this trace's */
    PACKET_DAMAGED,
};

/*
 * Decodes the head at `bytes`, after which READ_SLACK more bytes must be readable. Gives a packet
 * with one reference if it is good, and otherwise fills the error with the cause.
 */
enum packet_verdict packet_open(struct packet **out, const struct trace *trace,
                                const uint8_t *bytes, size_t size, struct error *error);
void packet_release(struct packet *packet);

/* `bytes` are a packet's last; READ_SLACK more must be readable. */
struct packet_footer packet_read_footer(const struct packet *packet, const uint8_t *bytes);

/* Copies what lies between the content and the footer. */
int packet_set_threads(struct packet *packet, const void *list, size_t size, struct error *error);

/* Gives what the trailer says of the event's thread. Failing that, the env has the hostname. */
void event_fact(const struct event *event, enum thread_fact fact, struct value *value);
