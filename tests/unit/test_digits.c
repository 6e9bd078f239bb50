#include "unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "base/digits.h"

static char ours[DIGITS_MAX], theirs[DIGITS_MAX];

#define assert_as_printf(function, format, number)        \
    do {                                                  \
        *function(ours, number) = '\0';                   \
        snprintf(theirs, sizeof(theirs), format, number); \
        assert_string_equal(ours, theirs);                \
    } while (0)

static uint64_t scramble(uint64_t seed)
{
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    return (seed ^ seed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static void check_integer(uint64_t number)
{
    assert_as_printf(digits_unsigned, "%" PRIu64, number);
    assert_as_printf(digits_signed, "%" PRId64, (int64_t)-number);
    assert_as_printf(digits_hexadecimal, "%" PRIX64, number);
    assert_as_printf(digits_nine, "%09" PRIu32, (uint32_t)(number % 1000000000));
}

TEST(integers_are_written_as_printf_writes_them)
{
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        check_integer(power - 1);
        check_integer(power);
    }
    check_integer(UINT64_MAX);
    check_integer(UINT64_C(1) << 63);
    for (uint64_t i = 0; i < 100000; i++)
        check_integer(scramble(i) >> i % 64);
}

TEST(reals_are_written_as_printf_writes_them)
{
    static const double edges[] = {0,         -0.0,     1,        0.0001,    0.00009999996,
                                   99999.95,  999999.4, 999999.5, 100000.5,  100001.5,
                                   9.9999996, 1e300,    5e-324,   -INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        assert_as_printf(digits_real, "%g", edges[i]);
    for (uint64_t i = 0; i < 200000; i++) {
        double number = (double)(scramble(i) % 20000000) / pow(10, (double)(i % 13));
        assert_as_printf(digits_real, "%g", i % 2 ? number : -number);
    }
}

TEST(a_short_real_is_exact_or_declined)
{
    assert_null(digits_short_real(ours, 0.1 + 0.2));
    assert_null(digits_short_real(ours, NAN));
    for (uint64_t i = 0; i < 100000; i++) {
        double price = (double)(100 + (scramble(i) >> (15 + i % 40))) / 1e6;
        assert_as_printf(digits_short_real, "%.15g", i % 2 ? price : -price);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_written_as_printf_writes_them),
        cmocka_unit_test(reals_are_written_as_printf_writes_them),
        cmocka_unit_test(a_short_real_is_exact_or_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
