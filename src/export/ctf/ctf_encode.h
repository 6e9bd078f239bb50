/* Stores fields that were read as their shapes say. Alignment counts from the first bit stored. */
#pragma once

#include "ctf/record.h"
#include "export/ctf/ctf_shape.h"

/* A zeroed one is empty. The unused bits of its last byte are zeros. */
struct bit_text {
    struct text bytes;
    uint64_t bits;
};

void bit_text_align(struct bit_text *out, unsigned alignment);

/* Bytes and numbers begin at the next whole byte. A number has 8 to 64 bits, in whole bytes. */
static inline void bit_text_add_bytes(struct bit_text *out, const void *bytes, size_t size)
{
    text_add_bytes(&out->bytes, bytes, size);
    out->bits = 8 * (uint64_t)out->bytes.length;
}

static inline void store_number(char *at, uint64_t number, unsigned bits, bool big_endian)
{
    uint64_t word = big_endian ? htobe64(number << (64 - bits)) : htole64(number);
    memcpy(at, &word, bits / 8);
}

static inline void bit_text_add_number(struct bit_text *out, uint64_t number, unsigned bits,
                                       bool big_endian)
{
    char *room = text_room(&out->bytes, sizeof(number));
    if (!room)
        return;
    store_number(room, number, bits, big_endian);
    out->bytes.length += bits / 8;
    out->bits = 8 * (uint64_t)out->bytes.length;
}

/* `node` may be NULL. */
void ctf_encode(struct bit_text *out, const struct view *view, const struct node *node,
                const struct shape *shape);
