#pragma once

#include <stddef.h>
#include <stdint.h>

/* FNV-1a: small, and good enough for tables that only the program's own names fill. */
static inline uint32_t hash_bytes(uint32_t seed, const void *bytes, size_t size)
{
    uint32_t hash = 2166136261U ^ seed;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return hash ^ hash >> 16;
}
