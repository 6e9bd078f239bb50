/*
 * Walks the fields of a macro call: a list of the event's name and then its fields.
 *
 * `e` is always empty. Pasting it to an argument passes that on unexpanded, so that a field whose
 * macro expands to a comma expression is not taken for (name, expression), and so that an error
 * quotes the field as it was written.
 */
#ifndef EOSIN_EACH_H
#define EOSIN_EACH_H

/* clang-format off */
#define EOSIN_PASTE_(a, b) a##b
#define EOSIN_JOIN_(a, b) EOSIN_PASTE_(a, b)
#define EOSIN_FIRST_(first, ...) first
#define EOSIN_PICK_SECOND_(first, second, ...) second
#define EOSIN_SECOND_(...) EOSIN_PICK_SECOND_(__VA_ARGS__)

#define EOSIN_PICK_49TH_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, \
    a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
    a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, picked, ...) \
    picked

/* The number of fields. 33 stands for too many. */
#define EOSIN_COUNT_(e, ...) EOSIN_PICK_49TH_(e##__VA_ARGS__, 33, 33, 33, 33, 33, 33, 33, \
    33, 33, 33, 33, 33, 33, 33, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, \
    17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

/* A field's expression, without the name if it is (name, expression). */
#define EOSIN_EXPRESSION_(e, field) \
    EOSIN_JOIN_(EOSIN_UNNAME_, EOSIN_SECOND_(EOSIN_IS_NAMED_ e##field, 0, ~))(e##field)
#define EOSIN_IS_NAMED_(...) ~, EOSIN_PICK_49TH_(__VA_ARGS__, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, \
    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, \
    1, 1, 1, 1, 1, 1, 0, ~),
#define EOSIN_UNNAME_0(field) EOSIN_ONE_EXPRESSION_(field)
#define EOSIN_UNNAME_1(field) EOSIN_DROP_NAME_ field
#define EOSIN_ONE_EXPRESSION_(expression) expression
#define EOSIN_DROP_NAME_(name, ...) __VA_ARGS__

#define EOSIN_CHECK_COUNT_(assertion, e, ...) \
    assertion(EOSIN_COUNT_(e, e##__VA_ARGS__) <= 32, "eosin: an event has at most 32 fields");

/* Expands m(n, e, field) for each field in order. `n` counts down to 1. */
#define EOSIN_EACH_(m, e, ...) \
    EOSIN_JOIN_(EOSIN_EACH_, EOSIN_COUNT_(e, e##__VA_ARGS__))(m, e, e##__VA_ARGS__)
#define EOSIN_EACH_0(m, e, done)
#define EOSIN_EACH_1(m, e, done, a) m(1, e, e##a)
#define EOSIN_EACH_2(m, e, done, a, ...) m(2, e, e##a) EOSIN_EACH_1(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_3(m, e, done, a, ...) m(3, e, e##a) EOSIN_EACH_2(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_4(m, e, done, a, ...) m(4, e, e##a) EOSIN_EACH_3(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_5(m, e, done, a, ...) m(5, e, e##a) EOSIN_EACH_4(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_6(m, e, done, a, ...) m(6, e, e##a) EOSIN_EACH_5(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_7(m, e, done, a, ...) m(7, e, e##a) EOSIN_EACH_6(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_8(m, e, done, a, ...) m(8, e, e##a) EOSIN_EACH_7(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_9(m, e, done, a, ...) m(9, e, e##a) EOSIN_EACH_8(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_10(m, e, done, a, ...) m(10, e, e##a) EOSIN_EACH_9(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_11(m, e, done, a, ...) m(11, e, e##a) EOSIN_EACH_10(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_12(m, e, done, a, ...) m(12, e, e##a) EOSIN_EACH_11(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_13(m, e, done, a, ...) m(13, e, e##a) EOSIN_EACH_12(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_14(m, e, done, a, ...) m(14, e, e##a) EOSIN_EACH_13(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_15(m, e, done, a, ...) m(15, e, e##a) EOSIN_EACH_14(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_16(m, e, done, a, ...) m(16, e, e##a) EOSIN_EACH_15(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_17(m, e, done, a, ...) m(17, e, e##a) EOSIN_EACH_16(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_18(m, e, done, a, ...) m(18, e, e##a) EOSIN_EACH_17(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_19(m, e, done, a, ...) m(19, e, e##a) EOSIN_EACH_18(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_20(m, e, done, a, ...) m(20, e, e##a) EOSIN_EACH_19(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_21(m, e, done, a, ...) m(21, e, e##a) EOSIN_EACH_20(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_22(m, e, done, a, ...) m(22, e, e##a) EOSIN_EACH_21(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_23(m, e, done, a, ...) m(23, e, e##a) EOSIN_EACH_22(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_24(m, e, done, a, ...) m(24, e, e##a) EOSIN_EACH_23(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_25(m, e, done, a, ...) m(25, e, e##a) EOSIN_EACH_24(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_26(m, e, done, a, ...) m(26, e, e##a) EOSIN_EACH_25(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_27(m, e, done, a, ...) m(27, e, e##a) EOSIN_EACH_26(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_28(m, e, done, a, ...) m(28, e, e##a) EOSIN_EACH_27(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_29(m, e, done, a, ...) m(29, e, e##a) EOSIN_EACH_28(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_30(m, e, done, a, ...) m(30, e, e##a) EOSIN_EACH_29(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_31(m, e, done, a, ...) m(31, e, e##a) EOSIN_EACH_30(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_32(m, e, done, a, ...) m(32, e, e##a) EOSIN_EACH_31(m, e, ~, e##__VA_ARGS__)
#define EOSIN_EACH_33(m, e, ...)
/* clang-format on */

#endif
