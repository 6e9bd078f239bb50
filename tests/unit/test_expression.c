#include "unit.h"

#include <math.h>

#include "base/text.h"
#include "query/expression.h"

static const struct {
    const char *name;
    struct value value;
} fields[] = {
    {"qty", {VALUE_SIGNED, .signed_integer = 7}},
    {"least", {VALUE_SIGNED, .signed_integer = INT64_MIN}},
    {"most", {VALUE_UNSIGNED, .unsigned_integer = UINT64_MAX}},
    {"oid", {VALUE_UNSIGNED, .unsigned_integer = (UINT64_C(1) << 60) + 1}},
    {"px", {VALUE_REAL, .real = 7.5}},
    {"nan", {VALUE_REAL, .real = NAN}},
    {"sym", {VALUE_STRING, .string = {"EUR/USD and beyond", 7}}},
    {"star", {VALUE_STRING, .string = {"E*", 2}}},
};

static struct value fetch(void *context, size_t reference)
{
    const struct expression *expression = context;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcmp(fields[i].name, expression->references.items[reference].name) == 0)
            return fields[i].value;
    return (struct value){VALUE_ABSENT};
}

static struct expression *parsed(const char *source)
{
    struct expression *expression = NULL;
    struct error error;
    if (expression_parse(&expression, source, &error) < 0) {
        fail_msg("%s", error.message);
        __builtin_trap();
    }
    return expression;
}

static bool holds(const char *source)
{
    struct expression *expression = parsed(source);
    bool result = expression_holds(expression, fetch, expression);
    expression_free(expression);
    return result;
}

static const char *refusal(const char *source)
{
    static struct error error;
    struct expression *expression;
    assert_int_equal(expression_parse(&expression, source, &error), -1);
    assert_int_equal(error.kind, ERROR_USAGE);
    return error.message;
}

TEST(precedence_is_lttngs_with_arithmetic_above_shifts)
{
    assert_true(holds("2 & 2 == 2"));
    assert_true(holds("1 | 6 ^ 3 & 2 << 0 == 5"));
    assert_true(holds("1 + 2 * 3 == qty && 1 << 1 + 1 == 4 && 9 - 4 - 3 == 2"));
    assert_true(holds("1 || 0 && 0"));
    assert_true(holds("1 < 2 == 1 && !qty == 0 && - -qty == +7 && (5 && 2.5) == 1"));
    assert_false(holds("(1 || 0) && 0"));
}

TEST(integers_are_exact_over_both_ranges)
{
    assert_true(holds("oid == 1152921504606846977 && oid != 1152921504606846976"));
    assert_true(holds("most > least && most != -1 && most == 0xffffffffffffffffULL"));
    assert_true(holds("least == -9223372036854775808 && -least == 9223372036854775808"));
    assert_true(holds("most + least == 9223372036854775807 && least / -1 == -least"));
    assert_true(holds("-7 / 2 == -3 && -7 % 2 == -1 && 7 % -2 == 1 && 3 - qty == -4 && 010 == 8"));
    assert_true(holds("most + 1 > most && most * most > 3.4e38 && least - most < least"));
}

TEST(integers_and_reals_compare_without_rounding)
{
    assert_true(holds("oid > 1152921504606846976.0 && most < 18446744073709551616.0"));
    assert_true(holds("qty < px && px > qty && qty == 7.0 && -qty > -px && qty != 7.9"));
    assert_true(holds("0 > -.5 && 0 == -0.0 && px * 2 == 15 && px % 2 == 1.5 && 1e3 == 1000"));
    assert_true(holds("nan != 1 && !(nan < 1) && !(1 >= nan) && !(nan == nan)"));
}

TEST(bitwise_results_equal_either_reading_of_their_bits)
{
    assert_true(holds("~0 == -1 && ~0 == most && ~0 < 0 && ~most == 0 && 1 << 63 == least"));
    assert_true(holds("most & 1 << 63 > 0 && -1 >> 60 == 15 && qty & 3 != 2 && qty & 1 == 1.0"));
}

TEST(a_star_is_a_pattern_only_in_a_literal)
{
    assert_true(holds("sym == \"EUR/USD\" && sym == \"EUR*\" && \"*/*D\" == sym && sym != \"U*\""));
    assert_true(holds("sym != star && star == \"E\\*\" && sym != \"E\\*\" && sym > \"EUR\""));
    assert_true(holds("sym == \u201cEUR/USD\u201d\u00a0&& \"a\\\"\\n\" == \"a\\\"\n\""));
}

TEST(what_has_no_value_makes_the_whole_false)
{
    assert_false(holds("!(missing == 1)"));
    assert_false(holds("sym != qty"));
    assert_false(holds("qty != \"a*\""));
    assert_false(holds("!(qty / 0)"));
    assert_false(holds("!(px % 0)"));
    assert_false(holds("1 << 64 || 1"));
    assert_false(holds("px & 1 || 1"));
    assert_true(holds("qty == 7 || 1 / 0"));
}

TEST(references_have_scope_path_use_and_place)
{
    struct expression *expression =
        parsed("a.b[3] > $ctx.perf:thread:page-fault-1 || $app.p:u == \"x\" || $ctx.vtid-c");
    const struct reference *found = expression->references.items;
    assert_int_equal(expression->references.count, 5);
    assert_int_equal(found[0].span.end, 6);
    assert_string_equal(found[0].path.items[0].member, "b");
    assert_int_equal(found[0].path.items[1].index, 3);
    assert_int_equal(found[1].scope, REFERENCE_CONTEXT);
    assert_string_equal(found[1].name, "perf:thread:page-fault");
    assert_string_equal(found[1].stored_name, "perf_thread_page_fault");
    assert_string_equal(found[2].stored_name, "_app_p_u");
    assert_int_equal(found[2].use, USED_AS_STRING);
    assert_string_equal(found[3].name, "vtid");
    assert_int_equal(found[4].use, USED_AS_NUMBER);
    expression_free(expression);
}

TEST(mistakes_get_carets_and_advice)
{
    assert_string_equal(refusal("\"\u00e9\" == a and b"),
                        "expected an operator, but found \"and\"\n"
                        "\"\u00e9\" == a and b\n"
                        "         ^^^\n"
                        "\"and\" is written &&.");
    assert_non_null(strstr(refusal("a >"), "the text ends\na >\n   ^"));
    assert_non_null(strstr(refusal("a = 1"), "write =="));
    assert_non_null(strstr(refusal("a == \u2018x\u2019"), "plain double quotes"));
    assert_non_null(strstr(refusal("a == \"x\u201d"), "typographic"));
    assert_non_null(strstr(refusal("a > \u22121"), "typographic dash"));
    assert_non_null(strstr(refusal("a > 10us"), "not a number"));
    assert_non_null(strstr(refusal("a > 09"), "not a number"));
    assert_non_null(strstr(refusal("a > 18446744073709551616"), "64 bits"));
    assert_non_null(strstr(refusal("1 == \"x\""), "only be compared with another"));
    assert_non_null(strstr(refusal("a & 1.5"), "need integers"));
    assert_non_null(strstr(refusal("a[-1]"), "an index"));
    assert_non_null(strstr(refusal("$cxt.vtid"), "$ctx.NAME"));
}

TEST(nesting_is_bounded_and_length_is_not)
{
    static const char *const pieces[] = {"(", "!", "1+(", "qty == 0 || "};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct text source = {0};
        for (int repeat = 0; repeat < 20000; repeat++)
            text_add(&source, pieces[i]);
        text_add(&source, "1");
        if (i + 1 < COUNT_OF(pieces))
            assert_non_null(strstr(refusal(text_string(&source)), "nested too deeply"));
        else
            assert_true(holds(text_string(&source)));
        text_free(&source);
    }
}

TEST(an_unknown_field_is_shown_with_the_nearest)
{
    struct expression *expression = parsed("1 < udp");
    struct suggestion known = {.nearest.wanted = "udp"};
    struct error error;
    suggestion_offer(&known, "oid");
    suggestion_offer(&known, "upd");
    suggestion_offer(&known, "oid");
    reference_unknown(expression->references.items, expression->source, "md:new", &known, &error);
    assert_string_equal(error.message, "md:new has no field \"udp\"\n1 < udp\n    ^^^\n"
                                       "did you mean \"upd\"? Its fields are oid, upd.");
    expression_free(expression);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precedence_is_lttngs_with_arithmetic_above_shifts),
        cmocka_unit_test(integers_are_exact_over_both_ranges),
        cmocka_unit_test(integers_and_reals_compare_without_rounding),
        cmocka_unit_test(bitwise_results_equal_either_reading_of_their_bits),
        cmocka_unit_test(a_star_is_a_pattern_only_in_a_literal),
        cmocka_unit_test(what_has_no_value_makes_the_whole_false),
        cmocka_unit_test(references_have_scope_path_use_and_place),
        cmocka_unit_test(mistakes_get_carets_and_advice),
        cmocka_unit_test(nesting_is_bounded_and_length_is_not),
        cmocka_unit_test(an_unknown_field_is_shown_with_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
