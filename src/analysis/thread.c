#include "analysis/thread.h"

#include <string.h>

enum context {
    VTID,
    TID,
    PID_NAMESPACE,
    HOST
};

static const struct reference contexts[THREAD_CONTEXTS] = {
    [VTID] = {REFERENCE_CONTEXT, .stored_name = "vtid"},
    [TID] = {REFERENCE_CONTEXT, .stored_name = "tid"},
    [PID_NAMESPACE] = {REFERENCE_CONTEXT, .stored_name = "pid_ns"},
    [HOST] = {REFERENCE_CONTEXT, .stored_name = "hostname"},
};

static bool read_context(struct thread_reader *reader, enum context context,
                         const struct event *event, struct value *value)
{
    reader->contexts[context].reference = &contexts[context];
    return field_reader_read(&reader->contexts[context], event, value) != NULL;
}

bool thread_read_id(struct thread_reader *reader, const struct event *event, struct value *id)
{
    return read_context(reader, VTID, event, id) &&
           (id->kind != VALUE_ABSENT || read_context(reader, TID, event, id));
}

int thread_read_key(struct thread_reader *reader, const struct event *event, struct key *key)
{
    struct value id, namespace, host;
    if (!thread_read_id(reader, event, &id))
        return -1;
    if (id.kind == VALUE_ABSENT)
        return 0;
    if (!read_context(reader, PID_NAMESPACE, event, &namespace) ||
        !read_context(reader, HOST, event, &host))
        return -1;
    if (host.kind == VALUE_ABSENT)
        host = (struct value){VALUE_UNSIGNED, .unsigned_integer = (uintptr_t)event->class->schema};
    key_clear(key);
    return key_add(key, &id) && key_add(key, &namespace) && key_add(key, &host) ? 1 : -1;
}

/* `otherwise` is the answer when either value is absent. */
static bool agree(const struct value pair[2], bool otherwise)
{
    if (pair[0].kind == VALUE_ABSENT || pair[1].kind == VALUE_ABSENT)
        return otherwise;
    if (pair[0].kind != VALUE_STRING && pair[1].kind != VALUE_STRING)
        return pair[0].unsigned_integer == pair[1].unsigned_integer;
    return pair[0].kind == pair[1].kind && pair[0].string.length == pair[1].string.length &&
           (!pair[0].string.length ||
            memcmp(pair[0].string.bytes, pair[1].string.bytes, pair[0].string.length) == 0);
}

int thread_is_same(struct thread_reader *reader, const struct event *one, const struct event *other)
{
    struct value ids[2], namespaces[2], hosts[2];
    for (size_t i = 0; i < 2; i++) {
        const struct event *event = i ? other : one;
        if (!thread_read_id(reader, event, &ids[i]) ||
            !read_context(reader, PID_NAMESPACE, event, &namespaces[i]) ||
            !read_context(reader, HOST, event, &hosts[i]))
            return -1;
    }
    return agree(ids, event_stream(one) == event_stream(other)) && agree(namespaces, true) &&
           agree(hosts, one->class->schema == other->class->schema);
}

void thread_reader_free(struct thread_reader *reader)
{
    for (size_t i = 0; i < THREAD_CONTEXTS; i++)
        field_reader_free(&reader->contexts[i]);
}
