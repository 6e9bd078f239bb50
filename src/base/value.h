/* One scalar or string, as a field holds it and an expression computes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_kind {
    VALUE_ABSENT, /* no such field, an index out of bounds, or not a scalar or string */
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_REAL,
    VALUE_STRING,
};

struct value {
    enum value_kind kind;
    union {
        int64_t signed_integer;
        uint64_t unsigned_integer;
        double real;
        struct {
            const char *bytes; /* borrowed, and with no NUL after it */
            size_t length;
        } string;
    };
};

/* `value` may be NULL. */
static inline int64_t value_integer_or(const struct value *value, int64_t fallback)
{
    bool is_integer = value && (value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED);
    return is_integer ? value->signed_integer : fallback;
}
