#include "base/digits.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define ZEROS UINT64_C(0x3030303030303030)

/*
 * Returns the eight digits of a number below 10^8, one a byte, the first in the lowest. Each step
 * divides all lanes of the word at once: by 10,000, then by 100, then by 10.
 */
static inline uint64_t spread(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static inline char *store(char *out, uint64_t digits, unsigned count)
{
    uint64_t word = htole64(digits + ZEROS);
    memcpy(out, &word, sizeof(word));
    return out + count;
}

static inline char *up_to_eight(char *out, uint32_t number)
{
    uint64_t digits = spread(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return store(out, digits >> 8 * zeros, 8 - zeros);
}

char *digits_unsigned(char *out, uint64_t number)
{
    if (number < 100000000)
        return up_to_eight(out, (uint32_t)number);
    out = digits_unsigned(out, number / 100000000);
    return store(out, spread((uint32_t)(number % 100000000)), 8);
}

char *digits_signed(char *out, int64_t number)
{
    *out = '-';
    return digits_unsigned(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

char *digits_nine(char *out, uint32_t number)
{
    *out = (char)('0' + number / 100000000);
    return store(out + 1, spread(number % 100000000), 8);
}

char *digits_hexadecimal(char *out, uint64_t number)
{
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *out++ = "0123456789ABCDEF"[number >> shift & 15];
    return out;
}

/* Leaves to printf() what needs an exponent, and what is too near a tie to round with a double. */
char *digits_real(char *out, double number)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    double size = fabs(number);
    unsigned decimals = 0;
    while (decimals < 9 && size * scales[decimals] < 1e5)
        decimals++;
    double scaled = size * scales[decimals];
    uint32_t rounded = scaled >= 1e5 && scaled < 999999 ? (uint32_t)(scaled + 0.5 + 1e-6) : 0;
    if (size != 0 && (!rounded || rounded != (uint32_t)(scaled + 0.5 - 1e-6)))
        return out + snprintf(out, DIGITS_MAX, "%g", number);

    *out = '-';
    out = up_to_eight(out + (signbit(number) != 0), rounded / scales[decimals]);
    uint32_t fraction = rounded % scales[decimals];
    if (!fraction)
        return out;
    *out = '.';
    out = digits_nine(out + 1, fraction * scales[9 - decimals]);
    while (out[-1] == '0')
        out--;
    return out;
}
