#include "base/checksum.h"

#include <string.h>

#define POLYNOMIAL 0x82f63b78U

static uint32_t byte_table[256];

static uint32_t times_x(uint32_t remainder)
{
    return remainder >> 1 ^ (remainder & 1 ? POLYNOMIAL : 0);
}

__attribute__((constructor)) static void fill_byte_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        byte_table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            byte_table[byte] = times_x(byte_table[byte]);
    }
}

static uint32_t by_table(uint32_t crc, const unsigned char *at, size_t size)
{
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ byte_table[(crc ^ at[i]) & 0xff];
    return crc;
}

#ifdef __x86_64__
enum {
    STRIPE = 4096
};

/* x to the power of a stripe's bits: multiplying by it moves a remainder past one stripe. */
static uint32_t past_stripe = 1U << 31;

__attribute__((constructor)) static void find_past_stripe(void)
{
    for (int bit = 0; bit < STRIPE * 8; bit++)
        past_stripe = times_x(past_stripe);
}

static uint32_t skip_stripe(uint32_t crc)
{
    uint32_t product = 0;
    for (uint32_t bit = 1U << 31; bit; bit >>= 1, crc = times_x(crc))
        product ^= past_stripe & bit ? crc : 0;
    return product;
}

__attribute__((target("sse4.2"))) static inline uint64_t add_word(uint64_t crc,
                                                                  const unsigned char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof(word));
    return __builtin_ia32_crc32di(crc, word);
}

/* The instruction takes three cycles but can start every cycle, so three stripes run at once. */
__attribute__((target("sse4.2"))) static uint32_t
by_instruction(uint32_t crc, const unsigned char *at, size_t size)
{
    for (; size >= 3 * STRIPE; size -= 3 * STRIPE, at += 3 * STRIPE) {
        uint64_t first = crc, second = 0, third = 0;
        for (size_t i = 0; i < STRIPE; i += 8) {
            first = add_word(first, at + i);
            second = add_word(second, at + STRIPE + i);
            third = add_word(third, at + 2 * STRIPE + i);
        }
        crc = skip_stripe(skip_stripe((uint32_t)first) ^ (uint32_t)second) ^ (uint32_t)third;
    }
    for (; size >= 8; size -= 8, at += 8)
        crc = (uint32_t)add_word(crc, at);
    return by_table(crc, at, size);
}
#endif

uint32_t crc32c(uint32_t crc, const void *bytes, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return ~by_instruction(~crc, bytes, size);
#endif
    return ~by_table(~crc, bytes, size);
}
