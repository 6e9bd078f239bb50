/* What an expression is compiled to: a program for a stack of values. Private to this folder. */
#pragma once

#include "query/expression.h"

enum {
    EXPRESSION_STACK = 64
};

enum operation {
    /* These push a value. */
    PUSH_CONSTANT,
    PUSH_REFERENCE,
    /* These jump to `target` if the top value settles the answer, and else drop it. */
    AND_THEN,
    OR_ELSE,
    /* These replace the top value. */
    TRUTH,
    NOT,
    PLUS,
    NEGATE,
    INVERT,
    MATCH,
    /* These replace the top two by one. */
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    ADD,
    SUBTRACT,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    BIT_AND,
    BIT_XOR,
    BIT_OR,
    LESS,
    LESS_OR_EQUAL,
    GREATER,
    GREATER_OR_EQUAL,
    EQUAL,
    UNEQUAL,
    SAME_BITS,
    SHELL_MATCH,
};

struct instruction {
    enum operation operation;
    size_t target;         /* an instruction, or a reference */
    struct value constant; /* a string's bytes are `text` */
    char *text;            /* owned; for MATCH, the pattern */
    struct span span;      /* of a string */
};

/* As expression_holds(), for instructions that leave one truth value. */
bool instructions_hold(const struct expression *expression, size_t begin, size_t end,
                       reference_fetcher *fetch, void *context);

/* Both are absent where the operation has no meaning. */
struct value operate_on_one(enum operation operation, const struct value *operand);
struct value operate_on_two(enum operation operation, const struct value *left,
                            const struct value *right);
