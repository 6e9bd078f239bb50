/* Counts a trace's events by the thread, or else the process, that emitted them. */
#pragma once

#include "ctf/cursor.h"
#include "ctf/packet.h"

enum {
    SUMMARY_MAX_THREADS = 1 << 18,
    SUMMARY_NAME_SIZE = 32,
    NO_ID = -1,
};

struct summary_thread {
    const char *host; /* "" if it is not known; equal names are one pointer */
    uint64_t pid_ns;  /* 0 if it is not known */
    int64_t pid, tid; /* either may be NO_ID */
    char name[SUMMARY_NAME_SIZE];
    uint64_t events;
};

/* Fields that tell who emitted an event of one class. */
struct thread_fields {
    struct field id; /* that of the thread, failing which of the process */
    struct field tid, pid, pid_ns, name, host;
    bool is_known; /* from these fields, or from the env of a trace of one process */
};

/* A zeroed one is empty. */
struct summary_threads {
    ARRAY(struct summary_thread) list;
    ARRAY(char *) hosts;
    uint64_t unlisted_events; /* of the threads past the limit */

    ARRAY(uint32_t) table; /* hashed; each is an index into the list plus 1, or 0 */
    /* Within a packet an id means one thread, so most events need only that one field read. */
    struct recent_thread {
        uint64_t packet, id;
        size_t index;
    } recent[1024];
};

void thread_fields_find(struct thread_fields *fields, const struct event_class *class);

/* These return false if memory is short. */
bool summary_threads_count_slowly(struct summary_threads *threads,
                                  const struct thread_fields *fields, const struct event *event,
                                  uint64_t id);
bool summary_threads_add_host(struct summary_threads *threads, const char *name, size_t length,
                              const char **host);

static inline struct recent_thread *summary_threads_recent(struct summary_threads *threads,
                                                           const struct event *event, uint64_t id)
{
    return &threads->recent[(id + 67 * event->packet->stream) % COUNT_OF(threads->recent)];
}

static inline bool summary_threads_count(struct summary_threads *threads,
                                         const struct thread_fields *fields,
                                         const struct event *event)
{
    struct value id = {0};
    field_read(&fields->id, event, &id);
    const struct recent_thread *recent =
        summary_threads_recent(threads, event, id.unsigned_integer);
    if (recent->packet != event->packet->number || recent->id != id.unsigned_integer)
        return summary_threads_count_slowly(threads, fields, event, id.unsigned_integer);
    threads->list.items[recent->index].events++;
    return true;
}

/* Ends the counting, and sorts the list by host, namespace, process and thread. */
void summary_threads_sort(struct summary_threads *threads);
void summary_threads_free(struct summary_threads *threads);

static inline bool same_process(const struct summary_thread *a, const struct summary_thread *b)
{
    return a->host == b->host && a->pid_ns == b->pid_ns && a->pid == b->pid;
}
