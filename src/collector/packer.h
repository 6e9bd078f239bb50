/*
 * One stream of a recording, and the packet that is being filled for it. metadata.c describes the
 * same bytes to readers.
 *
 * An event carries only its vtid. The packet's trailer lists who each vtid is, so a vtid means one
 * thread within a packet.
 */
#pragma once

#include "base/text.h"
#include "collector/metadata.h"
#include "output/parcel.h"

enum {
    PACKET_THREADS_MAX = 2048,
    THREAD_SLOTS = 2 * PACKET_THREADS_MAX
};

struct thread_slot {
    uint32_t tid, digest, pid_namespace;
    uint32_t packet; /* the slot is in use if this is the stream's */
};

struct packer {
    unsigned number;

    /* The packet being filled. `end` stays when it is sent: time never goes back in a stream. */
    uint64_t begin, end;
    uint32_t events, replays, thread_count, packet;
    struct text threads, body;
    struct thread_slot slots[THREAD_SLOTS];
};

struct packer *packer_create(unsigned number);
void packer_free(struct packer *stream);

/* Returns the slot of that tid in the packet, or the free one where it would go. */
static inline struct thread_slot *packer_slot(struct packer *stream, uint32_t tid)
{
    struct thread_slot *slot = &stream->slots[tid % THREAD_SLOTS];
    while (slot->packet == stream->packet && slot->tid != tid)
        slot = slot + 1 < stream->slots + THREAD_SLOTS ? slot + 1 : stream->slots;
    return slot;
}

/* Whether the packet's trailer lists this very thread. */
static inline bool packer_has_thread(struct packer *stream, const struct thread *thread)
{
    const struct thread_slot *slot = packer_slot(stream, thread->tid);
    return slot->packet == stream->packet && slot->digest == thread->digest &&
           slot->pid_namespace == (uint32_t)thread->process->namespaces[NAMESPACE_PID];
}

/* The packet must have room for another thread, and none with that tid. */
void packer_add_thread(struct packer *stream, const struct thread *thread);

enum {
    EVENT_HEAD_MAX = 13 + 4
};

/* Writes an event's header and vtid at `at`, and returns their end. */
static inline char *packer_put_head(struct packer *stream, char *at, uint32_t id, uint64_t time,
                                    uint32_t tid)
{
    if (stream->events++ == 0)
        stream->begin = stream->end = time;
    uint64_t gap = time - stream->end;
    stream->end = time;

    if (__builtin_expect(id < ID_WIDE && gap >> COMPACT_TIME_BITS == 0, 1)) {
        uint32_t low = (uint32_t)time & ((1U << COMPACT_TIME_BITS) - 1);
        uint32_t both = HOST_IS_BIG_ENDIAN ? id << COMPACT_TIME_BITS | low : low << 8 | id;
        at = mempcpy(at, &both, sizeof(both));
    } else if (id <= UINT16_MAX && gap <= UINT32_MAX) {
        *at++ = (char)ID_WIDE;
        at = mempcpy(at, &(uint16_t){(uint16_t)id}, sizeof(uint16_t));
        at = mempcpy(at, &(uint32_t){(uint32_t)time}, sizeof(uint32_t));
    } else {
        *at++ = (char)ID_EXTENDED;
        at = mempcpy(at, &id, sizeof(id));
        at = mempcpy(at, &time, sizeof(time));
    }
    return mempcpy(at, &tid, sizeof(tid));
}

/* Lends the packet's contents, until packer_empty(). False if memory has run short for them. */
bool packer_wrap(struct packer *stream, struct parcel *parcel);
void packer_empty(struct packer *stream);
