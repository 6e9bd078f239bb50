#include "base/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

char *digits_large(char *out, uint64_t number)
{
    out = digits_unsigned(out, number / 100000000);
    return digits_store(out, digits_spread((uint32_t)(number % 100000000)), 8);
}

char *digits_hexadecimal(char *out, uint64_t number)
{
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *out++ = "0123456789ABCDEF"[number >> shift & 15];
    return out;
}

static char *put_decimal(char *out, double sign, uint32_t whole, uint32_t billionths)
{
    *out = '-';
    out = digits_unsigned(out + (signbit(sign) != 0), whole);
    if (!billionths)
        return out;
    *out = '.';
    out = digits_nine(out + 1, billionths);
    while (out[-1] == '0')
        out--;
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

    return put_decimal(out, number, rounded / scales[decimals],
                       rounded % scales[decimals] * scales[9 - decimals]);
}

/* Division rounds correctly, so a quotient that equals the number is what a reader will get. */
char *digits_short_real(char *out, double number)
{
    double size = fabs(number);
    if (!(size >= 1e-4 && size < 1e9))
        return NULL;
    uint64_t millionths = (uint64_t)(size * 1e6 + 0.25);
    double read_back = (double)millionths / 1e6;
    if (read_back != size)
        return NULL;
    return put_decimal(out, number, (uint32_t)(millionths / 1000000),
                       (uint32_t)(millionths % 1000000) * 1000);
}

char *digits_exact_real(char *out, double number)
{
    char *end = isnan(number) ? mempcpy(out, "nan", 3) : digits_short_real(out, number);
    for (int precision = 15; !end; precision++) {
        int length = snprintf(out, DIGITS_MAX, "%.*g", precision, number);
        if (precision == 17 || strtod(out, NULL) == number)
            end = out + length;
    }
    return end;
}
