#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"

struct unit {
    const char *name;
    uint64_t scale;
};

struct number {
    uint64_t whole;
    double fraction;
    bool too_large;
    const char *unit; /* what follows the digits; NULL if there were none */
};

static struct number read_number(const char *at)
{
    struct number number = {0};
    bool digits = false;
    for (; isdigit((unsigned char)*at); at++, digits = true)
        number.too_large |= __builtin_mul_overflow(number.whole, 10, &number.whole) ||
                            __builtin_add_overflow(number.whole, *at - '0', &number.whole);
    if (*at == '.') {
        double weight = 1;
        for (at++; isdigit((unsigned char)*at); at++, digits = true)
            number.fraction += (*at - '0') * (weight /= 10);
    }
    number.unit = digits ? at + strspn(at, " ") : NULL;
    return number;
}

static bool scale_number(const struct number *number, uint64_t scale, uint64_t *result)
{
    return !number->too_large && !__builtin_mul_overflow(number->whole, scale, result) &&
           !__builtin_add_overflow(*result, llround(number->fraction * (double)scale), result) &&
           *result <= INT64_MAX;
}

int parse_count(const char *string, uint64_t *count, struct error *error)
{
    struct number number = read_number(string);
    if (!number.unit || *number.unit || strchr(string, '.'))
        return error_usage(error, "\"%s\" is not a whole number of 0 or more", string);
    if (!scale_number(&number, 1, count))
        return error_usage(error, "%s is too large", string);
    return 0;
}

int parse_size(const char *string, uint64_t *bytes, struct error *error)
{
    static const struct unit units[] = {
        {"", 1},          {"B", 1},        {"k", 1 << 10},   {"kB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30},
    };
    struct number number = read_number(string);
    for (size_t i = 0; number.unit && i < COUNT_OF(units); i++) {
        if (strcasecmp(number.unit, units[i].name) != 0)
            continue;
        if (!scale_number(&number, units[i].scale, bytes))
            return error_usage(error, "the size %s is too large", string);
        return 0;
    }
    return error_usage(error, "\"%s\" is not a size; write a number and k, M or G, as in 64M",
                       string);
}

int parse_duration(const char *string, int64_t *ns, struct error *error)
{
    /* The micro sign and the Greek letter look the same, and keyboards give either. */
    static const struct unit units[] = {
        {"ns", 1},         {"us", NS_PER_US}, {"\u00b5s", NS_PER_US}, {"\u03bcs", NS_PER_US},
        {"ms", NS_PER_MS}, {"s", NS_PER_S},   {"m", 60 * NS_PER_S},   {"h", 3600 * NS_PER_S},
    };
    struct number number = read_number(string);
    for (size_t i = 0; number.unit && i < COUNT_OF(units); i++) {
        uint64_t result;
        if (strcmp(number.unit, units[i].name) != 0)
            continue;
        if (!scale_number(&number, units[i].scale, &result))
            return error_usage(error, "the duration %s is too long", string);
        *ns = (int64_t)result;
        return 0;
    }
    if (number.unit && !*number.unit)
        return error_usage(error, "the duration %s needs a unit: ns, us, ms, s, m or h", string);
    return error_usage(
        error, "\"%s\" is not a duration; write a number and ns, us, ms, s, m or h, as in 500us",
        string);
}

struct formatted format_count(uint64_t count)
{
    struct formatted result = {{0}};
    char digits[24], *out = result.string;
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

/* Three significant digits in the largest unit that fits, and whole numbers in the smallest. */
static struct formatted format_scaled(double value, const struct unit *units, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fabs(value) >= 0.9995 * (double)units[i + 1].scale)
        i++;
    value /= (double)units[i].scale;

    int decimals = 0;
    if (i > 0 && fabs(value) < 99.95)
        decimals = fabs(value) < 9.995 ? 2 : 1;
    struct formatted result;
    snprintf(result.string, sizeof(result.string), "%.*f %s", decimals, value, units[i].name);
    return result;
}

struct formatted format_size(uint64_t bytes)
{
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    return format_scaled((double)bytes, units, COUNT_OF(units));
}

struct formatted format_duration(double ns)
{
    static const struct unit units[] = {
        {"ns", 1}, {"us", NS_PER_US}, {"ms", NS_PER_MS}, {"s", NS_PER_S}};
    return format_scaled(ns, units, COUNT_OF(units));
}
