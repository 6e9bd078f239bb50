/* Reads numbers of 1 to 64 bits from any bit position, in either byte order. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    /* A read loads whole words, so this many bytes must be readable after the last real one. */
    READ_SLACK = 8
};

struct number_format {
    uint8_t bits; /* 0 where there is no such plain number */
    bool big_endian, is_signed;
};

/* A signed number is extended to 64 bits. */
static inline uint64_t read_bits(const uint8_t *bytes, uint64_t position,
                                 struct number_format format)
{
    const uint8_t *at = bytes + (size_t)(position / 8);
    unsigned skipped = position % 8, unused = 64 - format.bits;
    uint64_t word;
    memcpy(&word, at, sizeof(word));

    /* Both branches leave the number in the top bits. */
    if (format.big_endian) {
        word = be64toh(word) << skipped;
        if (__builtin_expect(skipped > unused, 0))
            word |= at[8] >> (8 - skipped);
    } else {
        word = le64toh(word) >> skipped;
        if (__builtin_expect(skipped > unused, 0))
            word |= (uint64_t)at[8] << (64 - skipped);
        word <<= unused;
    }
    return format.is_signed ? (uint64_t)((int64_t)word >> unused) : word >> unused;
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t position, uint32_t alignment)
{
    return (position + alignment - 1) & ~(uint64_t)(alignment - 1);
}

static inline uint64_t low_bits_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

/* Returns the first value from `previous` on that ends in these bits: a counter that wraps. */
static inline uint64_t unwrap(uint64_t previous, uint64_t low, uint64_t mask)
{
    return previous + ((low - previous) & mask);
}
