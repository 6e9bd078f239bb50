#include "ctf/window.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checksum.h"

enum {
    /* A packet of up to this many usual reads is checked and decoded without reading it twice. */
    CHECKED_AT_ONCE = 32,
    HEAD_MAX_BYTES = 8 << 20,
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void window_open(struct window *window, const char *path, uint64_t file_size, size_t usual_size,
                 bool holds_descriptor)
{
    *window = (struct window){path, file_size, usual_size, holds_descriptor, .descriptor = -1};
}

static void close_descriptor(struct window *window)
{
    if (window->descriptor >= 0)
        close(window->descriptor);
    window->descriptor = -1;
}

void window_close(struct window *window)
{
    if (window->path)
        close_descriptor(window);
    free(window->buffer);
    *window = (struct window){0};
}

static int fill(struct window *window, size_t size, struct error *error)
{
    if (window->descriptor < 0 &&
        (window->descriptor = open(window->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return error_from_errno(error, "cannot open %s", window->path);
    int result = 0;
    while (result == 0 && window->size < size) {
        ssize_t count = pread(window->descriptor, window->buffer + window->size,
                              size - window->size, (off_t)(window->offset + window->size));
        if (count > 0)
            window->size += (size_t)count;
        else if (count == 0)
            result = error_fail(error, "%s became shorter while it was being read", window->path);
        else if (errno != EINTR)
            result = error_from_errno(error, "cannot read %s", window->path);
    }
    if (!window->holds_descriptor)
        close_descriptor(window);
    return result;
}

static int slide(struct window *window, uint64_t offset, size_t size, struct error *error)
{
    size_t kept = 0;
    if (window->buffer && offset >= window->offset && offset < window->offset + window->size) {
        kept = (size_t)(window->offset + window->size - offset);
        memmove(window->buffer, window->buffer + window->size - kept, kept);
    }
    window->offset = offset;
    window->size = kept;
    if (size + READ_SLACK > window->capacity) {
        uint8_t *larger = realloc(window->buffer, size + READ_SLACK);
        if (!larger)
            return error_no_memory(error);
        window->buffer = larger;
        window->capacity = size + READ_SLACK;
    }
    if (fill(window, size, error) < 0)
        return -1;
    memset(window->buffer + window->size, 0, READ_SLACK);
    return 0;
}

int window_read(struct window *window, uint64_t offset, size_t wanted, struct window_bytes *out,
                struct error *error)
{
    offset = least(offset, window->file_size);
    uint64_t left = window->file_size - offset;
    if (!window->buffer || offset < window->offset ||
        offset + least(wanted, left) > window->offset + window->size) {
        size_t size = wanted > window->usual_size ? wanted : window->usual_size;
        if (slide(window, offset, (size_t)least(size, left), error) < 0)
            return -1;
    }
    size_t before = (size_t)(offset - window->offset);
    *out = (struct window_bytes){window->buffer + before, window->size - before};
    return 0;
}

int window_pass_to_hole(struct window *window, uint64_t *offset, uint64_t end, struct error *error)
{
    static const uint8_t zeros[256];
    const size_t step = sizeof(zeros) / 2;
    struct window_bytes part;
    if (window_read(window, *offset, 4 * sizeof(zeros), &part, error) < 0)
        return -1;
    size_t size = (size_t)least(part.size, end - *offset);
    for (size_t probe = 0; probe + sizeof(uint64_t) <= size; probe += step) {
        if (memcmp(part.bytes + probe, zeros, sizeof(uint64_t)) != 0)
            continue;
        size_t start = probe;
        while (start && !part.bytes[start - 1])
            start--;
        if (size - start >= sizeof(zeros) &&
            memcmp(part.bytes + start, zeros, sizeof(zeros)) == 0) {
            *offset += start;
            return start == 0;
        }
    }
    /* One may begin in the last bytes, and go on past those in hand. */
    *offset += size > 2 * sizeof(zeros) ? size - sizeof(zeros) : size;
    return 0;
}

int window_find_zero_tail(struct window *window, uint64_t *offset, struct error *error)
{
    size_t step = 4096;
    for (*offset = window->file_size; *offset > 0; step = window->usual_size) {
        struct window_bytes part;
        size_t size = (size_t)least(*offset, step);
        if (window_read(window, *offset - size, size, &part, error) < 0)
            return -1;
        for (; size > 0; size--, --*offset)
            if (part.bytes[size - 1])
                return 0;
    }
    return 0;
}

/* It asks for the checksum's own bytes too, so that the window need not slide for them. */
static int sum_packet(struct window *window, uint64_t begin, uint64_t end, uint32_t *checksum,
                      struct error *error)
{
    *checksum = 0;
    for (end -= sizeof(*checksum); begin < end;) {
        struct window_bytes part;
        size_t size = (size_t)least(end - begin, (uint64_t)window->usual_size * CHECKED_AT_ONCE);
        if (window_read(window, begin, size + sizeof(*checksum), &part, error) < 0)
            return -1;
        *checksum = crc32c(*checksum, part.bytes, size);
        begin += size;
    }
    return 0;
}

enum packet_verdict window_trailer(struct window *window, struct packet *packet, uint64_t offset,
                                   struct error *error)
{
    const size_t footer_size = sizeof(struct packet_footer);
    uint64_t size = packet->packet_bits / 8, padding = size - (packet->content_bits + 7) / 8;
    struct window_bytes tail;
    uint32_t checksum;
    if (size < footer_size)
        return PACKET_GOOD;
    size_t tail_size = padding < footer_size ? footer_size : (size_t)least(padding, HEAD_MAX_BYTES);
    if (sum_packet(window, offset, offset + size, &checksum, error) < 0 ||
        window_read(window, offset + size - tail_size, tail_size, &tail, error) < 0)
        return PACKET_FAILED;

    struct packet_footer footer = packet_read_footer(packet, tail.bytes + tail_size - footer_size);
    /* Another tool that rewrites a trace keeps its env, but not its trailers. */
    if (footer.magic != TRAILER_MAGIC && padding < footer_size)
        return PACKET_GOOD;
    if (footer.magic == TRAILER_MAGIC && footer.checksum == checksum)
        return packet_set_threads(packet, tail.bytes, tail_size - footer_size, error);
    error_fill(error, ERROR_DAMAGED, 0,
               "a packet's checksum does not match its contents, so its events are left out");
    return PACKET_DAMAGED;
}

enum packet_verdict window_packet(struct window *window, const struct trace *trace, uint64_t offset,
                                  struct packet **out, struct error *error)
{
    struct window_bytes head = {0};
    for (;;) {
        if (window_read(window, offset, 2 * head.size + 128, &head, error) < 0)
            return PACKET_FAILED;
        enum packet_verdict verdict = packet_open(out, trace, head.bytes, head.size, error);
        if (verdict != PACKET_SHORT || offset + head.size >= window->file_size)
            return verdict;
        if (head.size >= HEAD_MAX_BYTES) {
            error_fill(error, ERROR_DAMAGED, 0, "a packet's header is over the limit of %d MiB",
                       HEAD_MAX_BYTES >> 20);
            return PACKET_DAMAGED;
        }
    }
}

int window_find_packet(struct window *window, const struct trace *trace, uint64_t *offset,
                       uint64_t end, struct packet **out, struct error *error)
{
    if (!trace->magic)
        return 0;
    uint32_t magic =
        trace->magic->format.big_endian ? htobe32(CTF_PACKET_MAGIC) : htole32(CTF_PACKET_MAGIC);
    for (uint64_t at = *offset; at < end && at + sizeof(magic) <= window->file_size;) {
        struct window_bytes part;
        if (window_read(window, at, sizeof(magic), &part, error) < 0)
            return -1;
        size_t starts = (size_t)least(part.size - sizeof(magic) + 1, end - at);
        const uint8_t *hit = memmem(part.bytes, starts + sizeof(magic) - 1, &magic, sizeof(magic));
        at += hit ? (size_t)(hit - part.bytes) : starts;
        if (!hit)
            continue;
        enum packet_verdict verdict = window_packet(window, trace, at, out, error);
        if (verdict == PACKET_FAILED)
            return -1;
        if (verdict == PACKET_GOOD) {
            *offset = at;
            return 1;
        }
        at++;
    }
    return 0;
}
