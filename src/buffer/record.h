/* Loads from a record, whose fields are in the machine's byte order and not aligned. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include <eosin/abi.h>

#define DEFINE_LOAD(name, type)             \
    static inline type name(const void *at) \
    {                                       \
        type value;                         \
        memcpy(&value, at, sizeof(value));  \
        return value;                       \
    }
DEFINE_LOAD(load_u8, uint8_t)
DEFINE_LOAD(load_u16, uint16_t)
DEFINE_LOAD(load_u32, uint32_t)
DEFINE_LOAD(load_u64, uint64_t)
DEFINE_LOAD(load_float, float)
DEFINE_LOAD(load_double, double)
#undef DEFINE_LOAD

/* Cuts an integer to its type's size, and widens it again with its sign if it has one. */
static inline uint64_t widen_integer(uint64_t bits, unsigned type)
{
    uint64_t top = 1ULL << ((type & EOSIN_TYPE_SIZE) * 8 - 1);
    uint64_t sign = (type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_SIGNED ? top : 0;
    return ((bits & (top - 1 + top)) ^ sign) - sign;
}

static inline uint64_t load_integer(const void *at, unsigned type)
{
    switch (type & EOSIN_TYPE_SIZE) {
    case 1:
        return widen_integer(load_u8(at), type);
    case 2:
        return widen_integer(load_u16(at), type);
    case 4:
        return widen_integer(load_u32(at), type);
    default:
        return load_u64(at);
    }
}

static inline double load_real(const void *at, unsigned type)
{
    return (type & EOSIN_TYPE_SIZE) == sizeof(float) ? load_float(at) : load_double(at);
}

static inline bool is_string_type(unsigned type)
{
    return (type & (EOSIN_TYPE_CLASS | EOSIN_TYPE_SIZE)) == EOSIN_TYPE_STRING;
}
