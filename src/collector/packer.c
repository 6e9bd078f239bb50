#include "collector/packer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "ctf/trailer.h"

/* The packet's header and its context. */
struct packet_head {
    uint32_t magic;
    uint8_t uuid[UUID_SIZE];
    uint32_t stream_class;
    uint64_t stream;
    uint64_t begin, end, content_bits, packet_bits, sequence, discarded;
};

struct packer *packer_create(unsigned number, const char *name)
{
    struct packer *stream = calloc(1, sizeof(*stream));
    if (stream) {
        stream->number = number;
        stream->packet = 1;
        snprintf(stream->name, sizeof(stream->name), "%s", name);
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

int packer_send(struct packer *stream, const struct schema *schema, struct sink *sink,
                uint64_t *bytes, struct error *error)
{
    struct packet_footer footer = {stream->thread_count, TRAILER_MAGIC};
    uint64_t content = sizeof(struct packet_head) + stream->body.length;
    uint64_t size = content + stream->threads.length + sizeof(footer);
    struct packet_head head = {
        .magic = CTF_PACKET_MAGIC,
        .stream = stream->number,
        .begin = stream->begin,
        .end = stream->end,
        .content_bits = content * 8,
        .packet_bits = size * 8,
        .sequence = stream->sequence,
        .discarded = stream->discarded,
    };
    memcpy(head.uuid, schema->uuid, UUID_SIZE);
    if (stream->threads.failed)
        return error_no_memory(error);

    const struct iovec parts[] = {
        {&head, sizeof(head)},
        {stream->body.data, stream->body.length},
        {stream->threads.data, stream->threads.length},
        {&footer, sizeof(footer)},
    };
    uint32_t checksum = 0;
    for (size_t i = 0; i + 1 < COUNT_OF(parts); i++)
        checksum = crc32c(checksum, parts[i].iov_base, parts[i].iov_len);
    footer.checksum = crc32c(checksum, &footer, offsetof(struct packet_footer, checksum));

    if (sink->put_packet(sink, stream->number, stream->name, parts, COUNT_OF(parts), error) < 0)
        return -1;
    stream->sequence++;
    *bytes += size;
    return 0;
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
