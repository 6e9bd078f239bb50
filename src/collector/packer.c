#include "collector/packer.h"

#include <stdlib.h>

#include "ctf/bits.h"

struct packer *packer_create(unsigned number)
{
    struct packer *stream = calloc(1, sizeof(*stream));
    if (stream) {
        stream->number = number;
        stream->packet = 1;
    }
    return stream;
}

void packer_free(struct packer *stream)
{
    if (!stream)
        return;
    text_free(&stream->threads);
    text_free(&stream->body);
    free(stream);
}

void packer_add_thread(struct packer *stream, const struct thread *thread)
{
    const struct identity *process = thread->process;
    const uint64_t *pid_namespace = &process->namespaces[NAMESPACE_PID];
    *packer_slot(stream, thread->tid) =
        (struct thread_slot){thread->tid, thread->digest, (uint32_t)*pid_namespace, stream->packet};
    stream->thread_count++;
    text_add_bytes(&stream->threads, &thread->tid, sizeof(thread->tid));
    text_add_bytes(&stream->threads, &process->pid, sizeof(process->pid));
    text_add_bytes(&stream->threads, pid_namespace, sizeof(*pid_namespace));
    text_add_bytes(&stream->threads, thread->name, strlen(thread->name) + 1);
    text_add_bytes(&stream->threads, process->hostname, strlen(process->hostname) + 1);
}

bool packer_wrap(struct packer *stream, struct parcel *parcel)
{
    bool has_memory = text_room(&stream->body, READ_SLACK) && !stream->threads.failed;
    *parcel = (struct parcel){
        PARCEL_EVENTS,
        .begin = stream->begin,
        .end = stream->end,
        .stream = stream->number,
        .events = stream->events,
        .replays = stream->replays,
        .thread_count = stream->thread_count,
        .body = stream->body.data,
        .threads = stream->threads.data,
        .body_size = stream->body.length,
        .threads_size = stream->threads.length,
    };
    return has_memory;
}

void packer_empty(struct packer *stream)
{
    stream->events = stream->replays = stream->thread_count = 0;
    stream->threads.length = stream->body.length = 0;
    stream->threads.failed = stream->body.failed = false;
    if (++stream->packet == 0) {
        memset(stream->slots, 0, sizeof(stream->slots));
        stream->packet = 1;
    }
}
