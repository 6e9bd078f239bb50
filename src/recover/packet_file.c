#include "recover/packet_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/files.h"
#include "ctf/bits.h"
#include "ctf/trailer.h"

enum {
    PACKET_BYTES_MAX = 256 << 20, /* twice the largest event */
    SEARCH_BYTES = 16 << 10,
};

bool packet_source_head(const struct packet_source *source, uint64_t offset,
                        struct packet_head *head)
{
    return offset + sizeof(*head) <= source->size &&
           pread(source->fd, head, sizeof(*head), (off_t)offset) == sizeof(*head) &&
           head->magic == CTF_PACKET_MAGIC && !memcmp(head->uuid, source->uuid, UUID_SIZE) &&
           (head->content_bits | head->packet_bits) % 8 == 0 && head->begin <= head->end &&
           head->content_bits / 8 >= sizeof(*head) && head->packet_bits / 8 <= PACKET_BYTES_MAX &&
           head->content_bits / 8 + sizeof(struct packet_footer) <= head->packet_bits / 8;
}

uint64_t packet_source_find(const struct packet_source *source, uint64_t offset)
{
    static const uint32_t magic = CTF_PACKET_MAGIC;
    char bytes[SEARCH_BYTES + sizeof(magic) - 1];
    struct packet_head head;
    for (ssize_t size; offset < source->size &&
                       (size = pread(source->fd, bytes, sizeof(bytes), (off_t)offset)) > 0;
         offset += SEARCH_BYTES)
        for (char *at = bytes;
             (at = memmem(at, (size_t)(bytes + size - at), &magic, sizeof(magic))); at++)
            if (packet_source_head(source, offset + (uint64_t)(at - bytes), &head))
                return offset + (uint64_t)(at - bytes);
    return source->size;
}

int packet_source_load(struct packet_source *source, uint64_t offset, size_t size,
                       struct error *error)
{
    source->bytes.length = 0;
    char *room = text_room(&source->bytes, size + READ_SLACK);
    if (!room)
        return error_no_memory(error);
    errno = ENODATA;
    if (pread(source->fd, room, size, (off_t)offset) != (ssize_t)size)
        return error_from_errno(error, "cannot read %s", source->path);
    memset(room + size, 0, READ_SLACK);
    source->bytes.length = size;
    return 0;
}

bool packet_source_is_intact(const struct packet_source *source)
{
    struct packet_footer footer;
    const struct text *bytes = &source->bytes;
    memcpy(&footer, bytes->data + bytes->length - sizeof(footer), sizeof(footer));
    return footer.magic == TRAILER_MAGIC &&
           footer.checksum == crc32c(0, bytes->data, bytes->length - sizeof(footer.checksum));
}

static int put(struct packet_target *target, const struct iovec *parts, int count,
               struct error *error)
{
    if (target->fd < 0)
        target->fd = open(target->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (target->fd < 0 || !write_parts_at(target->fd, parts, count, target->size))
        return error_from_errno(error, "cannot write %s", target->path);
    for (int i = 0; i < count; i++)
        target->size += (off_t)parts[i].iov_len;
    return 0;
}

int packet_target_copy(struct packet_target *target, const struct text *packet, struct error *error)
{
    return put(target, &(struct iovec){packet->data, packet->length}, 1, error);
}

int packet_target_add(struct packet_target *target, const struct parcel *parcel,
                      const struct packet_head *numbers, struct error *error)
{
    struct packet_head head = parcel_head(parcel, numbers->uuid);
    head.stream = numbers->stream;
    head.sequence = numbers->sequence;
    head.discarded = numbers->discarded;
    struct packet_footer footer = {parcel->thread_count, TRAILER_MAGIC};
    footer.checksum = crc32c(crc32c(0, &head, sizeof(head)), parcel->body, parcel->body_size);
    footer.checksum = crc32c(footer.checksum, parcel->threads, parcel->threads_size);
    footer.checksum = crc32c(footer.checksum, &footer, offsetof(struct packet_footer, checksum));
    return put(target,
               (struct iovec[]){{&head, sizeof(head)},
                                {(void *)parcel->body, parcel->body_size},
                                {(void *)parcel->threads, parcel->threads_size},
                                {&footer, sizeof(footer)}},
               4, error);
}

int packet_target_close(struct packet_target *target, int result, struct error *error)
{
    if (target->fd >= 0 && close(target->fd) < 0 && result == 0)
        result = error_from_errno(error, "cannot write %s", target->path);
    target->fd = -1;
    return result;
}
