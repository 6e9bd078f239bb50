/* Numbers as text, several times faster than printf(). Each returns the end of what it wrote. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX = 32 /* room for any of these, which may scribble past their result */
};

/* Upper case, with no prefix. */
char *digits_hexadecimal(char *out, uint64_t number);
/* As "%g". */
char *digits_real(char *out, double number);
/* As "%.15g", for a number that six decimals give exactly, such as a price. Else returns NULL. */
char *digits_short_real(char *out, double number);
/* Digits enough to read back the same double; or "nan", "inf" or "-inf". */
char *digits_exact_real(char *out, double number);
/* The part of digits_unsigned() for more than eight digits. */
char *digits_large(char *out, uint64_t number);

/*
 * Returns the eight digits of a number below 10^8, one a byte, the first in the lowest. Each step
 * divides all lanes of the word at once: by 10,000, then by 100, then by 10.
 */
static inline uint64_t digits_spread(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static inline char *digits_store(char *out, uint64_t digits, unsigned count)
{
    uint64_t word = htole64(digits + UINT64_C(0x3030303030303030));
    memcpy(out, &word, sizeof(word));
    return out + count;
}

static inline char *digits_unsigned(char *out, uint64_t number)
{
    if (number < 10) {
        *out = (char)('0' + number);
        return out + 1;
    }
    if (number >= 100000000)
        return digits_large(out, number);
    uint64_t digits = digits_spread((uint32_t)number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    return digits_store(out, digits >> 8 * zeros, 8 - zeros);
}

static inline char *digits_signed(char *out, int64_t number)
{
    if (number >= 0)
        return digits_unsigned(out, (uint64_t)number);
    *out = '-';
    return digits_unsigned(out + 1, -(uint64_t)number);
}

/* Nine digits of a number below 10^9, with zeros in front. */
static inline char *digits_nine(char *out, uint32_t number)
{
    *out = (char)('0' + number / 100000000);
    return digits_store(out + 1, digits_spread(number % 100000000), 8);
}
