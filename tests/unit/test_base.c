#include "unit.h"

#include <math.h>

#include "base/array.h"
#include "base/checksum.h"
#include "base/glob.h"
#include "base/json.h"
#include "base/nearest.h"
#include "base/units.h"

TEST(a_star_matches_anything_unless_escaped)
{
    assert_true(glob_match("md:*", "md:packet"));
    assert_true(glob_match("*a*b", "aabab"));
    assert_true(glob_match("**", ""));
    assert_true(glob_match("a\\*", "a*"));
    assert_false(glob_match("a\\*", "ab"));
    assert_false(glob_match("md:p", "md:packet"));
    assert_false(glob_match("*a*b", "aaba"));
}

TEST(durations_need_a_unit_and_are_exact)
{
    struct error error;
    int64_t ns = 0;
    assert_int_equal(parse_duration("1.5ms", &ns, &error), 0);
    assert_int_equal(ns, 1500000);
    assert_int_equal(parse_duration("7 \u00b5s", &ns, &error), 0);
    assert_int_equal(ns, 7000);
    assert_int_equal(parse_duration("9007199254740993ns", &ns, &error), 0);
    assert_int_equal(ns, 9007199254740993);
    assert_int_equal(parse_duration("10", &ns, &error), -1);
    assert_non_null(strstr(error.message, "needs a unit"));
    assert_int_equal(parse_duration("9999999999h", &ns, &error), -1);
    assert_int_equal(parse_duration("-1s", &ns, &error), -1);
}

TEST(sizes_are_powers_of_1024)
{
    struct error error;
    uint64_t bytes = 0;
    assert_int_equal(parse_size("1.5M", &bytes, &error), 0);
    assert_int_equal(bytes, 3 << 19);
    assert_int_equal(parse_size("12 parsecs", &bytes, &error), -1);
    assert_int_equal(error.kind, ERROR_USAGE);
}

TEST(figures_have_three_digits)
{
    assert_string_equal(format_duration(999).string, "999 ns");
    assert_string_equal(format_duration(12345).string, "12.3 us");
    assert_string_equal(format_duration(999900).string, "1.00 ms");
    assert_string_equal(format_size(3 << 19).string, "1.50 MiB");
    assert_string_equal(format_count(UINT64_MAX).string, "18,446,744,073,709,551,615");
}

TEST(swapped_letters_are_nearer_than_other_names)
{
    static const char *const names[] = {"uid", "upd", "md:packet"};
    struct nearest swapped = {.wanted = "udp"}, bare = {.wanted = "packet"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        nearest_offer(&swapped, names[i]);
        nearest_offer(&bare, names[i]);
    }
    assert_string_equal(swapped.best, "upd");
    assert_string_equal(bare.best, "md:packet");
}

TEST(json_is_valid_whatever_the_bytes)
{
    struct text text = {0};
    struct json json = {.out = &text};
    json_begin_object(&json, NULL);
    json_string(&json, "s", "\"\x1b\xff\xc3\xa9\xed\xa0\x80");
    json_begin_array(&json, "a");
    json_real(&json, NULL, 0.1);
    json_real(&json, NULL, -INFINITY);
    json_unsigned(&json, NULL, UINT64_MAX);
    json_end_array(&json);
    json_end_object(&json);
    assert_string_equal(text_string(&text),
                        "{\"s\": \"\\\"\\u001b\\ufffd\xc3\xa9\\ufffd\\ufffd\\ufffd\", "
                        "\"a\": [0.1, \"-inf\", 18446744073709551615]}");
    text_free(&text);
}

TEST(the_checksum_is_the_same_whole_or_byte_by_byte)
{
    assert_int_equal(crc32c(0, "123456789", 9), 0xe3069283);

    static unsigned char bytes[40001];
    uint32_t stepwise = 0;
    for (size_t i = 0; i < sizeof(bytes); i++) {
        bytes[i] = (unsigned char)(i * i >> 3);
        stepwise = crc32c(stepwise, &bytes[i], 1);
    }
    assert_int_equal(crc32c(0, bytes, sizeof(bytes)), stepwise);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_star_matches_anything_unless_escaped),
        cmocka_unit_test(durations_need_a_unit_and_are_exact),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(figures_have_three_digits),
        cmocka_unit_test(swapped_letters_are_nearer_than_other_names),
        cmocka_unit_test(json_is_valid_whatever_the_bytes),
        cmocka_unit_test(the_checksum_is_the_same_whole_or_byte_by_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
