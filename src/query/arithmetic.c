/*
 * The operators. An integer is exact from -2^63 to 2^64 - 1, whichever type it came in; a result
 * outside that range becomes a real.
 */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "query/expression.h"
#include "query/instruction.h"
#include "query/shell_pattern.h"

#define TWO_TO_THE_64 18446744073709551616.0

enum order {
    BELOW,
    SAME,
    ABOVE,
    UNORDERED /* NaN */
};

#define ORDER_OF(left, right) ((enum order)(SAME + ((left) > (right)) - ((left) < (right))))

static const struct value absent = {.kind = VALUE_ABSENT};

static bool is_integer(const struct value *value)
{
    return value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED;
}

static bool is_number(const struct value *value)
{
    return is_integer(value) || value->kind == VALUE_REAL;
}

static bool is_negative(const struct value *integer)
{
    return integer->kind == VALUE_SIGNED && integer->signed_integer < 0;
}

static uint64_t magnitude(const struct value *integer)
{
    return is_negative(integer) ? -integer->unsigned_integer : integer->unsigned_integer;
}

static double as_real(const struct value *number)
{
    if (number->kind == VALUE_REAL)
        return number->real;
    return is_negative(number) ? (double)number->signed_integer : (double)number->unsigned_integer;
}

static struct value from_real(double real)
{
    return (struct value){.kind = VALUE_REAL, .real = real};
}

static struct value from_bits(bool negative, uint64_t bits)
{
    return (struct value){.kind = negative ? VALUE_SIGNED : VALUE_UNSIGNED,
                          .unsigned_integer = bits};
}

static struct value from_truth(bool truth)
{
    return from_bits(false, truth);
}

static struct value from_magnitude(bool negative, uint64_t size)
{
    if (negative && size > UINT64_C(1) << 63)
        return from_real(-(double)size);
    return from_bits(negative, negative ? -size : size);
}

static enum order reversed(enum order order)
{
    return order == UNORDERED ? order : (enum order)(ABOVE - order);
}

/* Neither is converted to the other's type, which would round. */
static enum order compare_with_real(const struct value *integer, double real)
{
    if (isnan(real))
        return UNORDERED;
    bool negative = is_negative(integer);
    if (negative != (real < 0))
        return negative ? BELOW : ABOVE;

    double size = fabs(real);
    enum order order = size >= TWO_TO_THE_64 ? BELOW : ORDER_OF(magnitude(integer), (uint64_t)size);
    if (order == SAME && size > floor(size))
        order = BELOW;
    return negative ? reversed(order) : order;
}

static enum order compare_numbers(const struct value *left, const struct value *right)
{
    if (is_integer(left) && is_integer(right)) {
        if (is_negative(left) != is_negative(right))
            return is_negative(left) ? BELOW : ABOVE;
        return ORDER_OF(left->unsigned_integer, right->unsigned_integer);
    }
    if (is_integer(left))
        return compare_with_real(left, right->real);
    if (is_integer(right))
        return reversed(compare_with_real(right, left->real));
    return isunordered(left->real, right->real) ? UNORDERED : ORDER_OF(left->real, right->real);
}

static enum order compare_strings(const struct value *left, const struct value *right)
{
    size_t left_length = left->string.length, right_length = right->string.length;
    size_t common = left_length < right_length ? left_length : right_length;
    int difference = common ? memcmp(left->string.bytes, right->string.bytes, common) : 0;
    return difference ? ORDER_OF(difference, 0) : ORDER_OF(left_length, right_length);
}

static struct value compare(enum operation operation, const struct value *left,
                            const struct value *right)
{
    static const unsigned char holds_for[] = {
        [LESS] = 1 << BELOW,    [LESS_OR_EQUAL] = 1 << BELOW | 1 << SAME,
        [GREATER] = 1 << ABOVE, [GREATER_OR_EQUAL] = 1 << ABOVE | 1 << SAME,
        [EQUAL] = 1 << SAME,    [UNEQUAL] = 1 << BELOW | 1 << ABOVE | 1 << UNORDERED,
    };
    if (is_number(left) && is_number(right))
        return from_truth(holds_for[operation] >> compare_numbers(left, right) & 1);
    if (left->kind == VALUE_STRING && right->kind == VALUE_STRING)
        return from_truth(holds_for[operation] >> compare_strings(left, right) & 1);
    return absent;
}

static int sort_rank(const struct value *value)
{
    if (!is_number(value))
        return value->kind == VALUE_STRING ? 3 : 0;
    return value->kind == VALUE_REAL && isnan(value->real) ? 2 : 1;
}

int value_order(const struct value *left, const struct value *right)
{
    int rank = sort_rank(left);
    if (rank != sort_rank(right) || rank % 2 == 0)
        return rank - sort_rank(right);
    return (int)(rank == 1 ? compare_numbers(left, right) : compare_strings(left, right)) - SAME;
}

static struct value calculate_reals(enum operation operation, double left, double right)
{
    switch (operation) {
    case ADD:
        return from_real(left + right);
    case SUBTRACT:
        return from_real(left - right);
    case MULTIPLY:
        return from_real(left * right);
    default:
        if (right == 0)
            return absent;
        return from_real(operation == DIVIDE ? left / right : fmod(left, right));
    }
}

static struct value calculate(enum operation operation, const struct value *left,
                              const struct value *right)
{
    if (!is_number(left) || !is_number(right))
        return absent;
    if (is_integer(left) && is_integer(right)) {
        uint64_t a = magnitude(left), b = magnitude(right), result;
        bool negative = is_negative(left);
        bool opposed = negative != (is_negative(right) != (operation == SUBTRACT));
        bool is_sum = operation == ADD || operation == SUBTRACT;

        if (is_sum && opposed)
            return a >= b ? from_magnitude(negative, a - b) : from_magnitude(!negative, b - a);
        if (is_sum && !__builtin_add_overflow(a, b, &result))
            return from_magnitude(negative, result);
        if (operation == MULTIPLY && !__builtin_mul_overflow(a, b, &result))
            return from_magnitude(opposed, result);
        if (operation == DIVIDE && b)
            return from_magnitude(opposed, a / b);
        if (operation == REMAINDER && b)
            return from_magnitude(negative, a % b);
    }
    return calculate_reals(operation, as_real(left), as_real(right));
}

/* On 64 bits of two's complement. A result is negative only if its operands' signs make it so. */
static struct value combine_bits(enum operation operation, const struct value *left,
                                 const struct value *right)
{
    if (!is_integer(left) || !is_integer(right))
        return absent;
    uint64_t a = left->unsigned_integer, b = right->unsigned_integer;
    switch (operation) {
    case BIT_AND:
        return from_bits(is_negative(left) && is_negative(right), a & b);
    case BIT_OR:
        return from_bits(is_negative(left) || is_negative(right), a | b);
    case BIT_XOR:
        return from_bits(is_negative(left) != is_negative(right), a ^ b);
    case SAME_BITS:
        return from_truth(a == b);
    default:
        if (b > 63)
            return absent;
        return from_bits(is_negative(left), operation == SHIFT_LEFT ? a << b : a >> b);
    }
}

struct value operate_on_one(enum operation operation, const struct value *operand)
{
    if (!is_number(operand))
        return absent;
    bool real = operand->kind == VALUE_REAL;
    switch (operation) {
    case TRUTH:
    case NOT:
        return from_truth((real ? operand->real == 0 : !operand->unsigned_integer) ==
                          (operation == NOT));
    case NEGATE:
        return real ? from_real(-operand->real)
                    : from_magnitude(!is_negative(operand), magnitude(operand));
    case INVERT:
        return real ? absent : from_bits(true, ~operand->unsigned_integer);
    default:
        return *operand;
    }
}

struct value operate_on_two(enum operation operation, const struct value *left,
                            const struct value *right)
{
    if (operation == SAME_BITS && !(is_integer(left) && is_integer(right)))
        operation = EQUAL;
    if (operation >= LESS && operation <= UNEQUAL)
        return compare(operation, left, right);
    if (operation == SHELL_MATCH)
        return from_truth(shell_pattern_matches(right, left));
    if (operation <= SUBTRACT)
        return calculate(operation, left, right);
    return combine_bits(operation, left, right);
}
