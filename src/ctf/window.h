/*
 * A stream's file, seen through a buffer that slides over it. Reading costs little more than a
 * mapping would, keeps memory flat, and survives a file that shrinks meanwhile.
 */
#pragma once

#include "ctf/packet.h"

struct window {
    const char *path; /* NULL while it is closed */
    uint64_t file_size;
    size_t usual_size;     /* of a read */
    bool holds_descriptor; /* else the file is opened for each read: descriptors are limited */
    int descriptor;

    uint8_t *buffer;
    size_t capacity;
    uint64_t offset; /* in the file, of the buffer's first byte */
    size_t size;
};

/* READ_SLACK more are readable. They stay valid until the window is next used. */
struct window_bytes {
    const uint8_t *bytes;
    size_t size;
};

/* It borrows the path, and touches the file only when bytes are asked for. */
void window_open(struct window *window, const char *path, uint64_t file_size, size_t usual_size,
                 bool holds_descriptor);
void window_close(struct window *window);

/* Gives at least `wanted` bytes from `offset` on, or else all that the file has. */
int window_read(struct window *window, uint64_t offset, size_t wanted, struct window_bytes *out,
                struct error *error);

/* Gives the offset from which the file holds nothing but zeros. */
int window_find_zero_tail(struct window *window, uint64_t *offset, struct error *error);

/*
 * A hole is a long run of zeros, as a crash leaves where a block was never written. Returns 1 if
 * one begins at `*offset` and fits before `end`; or 0, having moved `*offset` over some bytes at
 * which none does; or -1.
 */
int window_pass_to_hole(struct window *window, uint64_t *offset, uint64_t end, struct error *error);

/* Verifies the checksum of a whole packet of Eosin's, and gives the packet its list of threads. */
enum packet_verdict window_trailer(struct window *window, struct packet *packet, uint64_t offset,
                                   struct error *error);

/* As packet_open(). PACKET_SHORT means that the file ends inside the head. */
enum packet_verdict window_packet(struct window *window, const struct trace *trace, uint64_t offset,
                                  struct packet **out, struct error *error);

/*
 * Looks for the first good head that begins at or after `*offset` and before `end`, by the magic
 * number. Returns 1 with the packet and its offset, 0 if there is none, or -1.
 */
int window_find_packet(struct window *window, const struct trace *trace, uint64_t *offset,
                       uint64_t end, struct packet **out, struct error *error);
