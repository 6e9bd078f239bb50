/* Sizes, durations and counts, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* The difference stops at the ends of its range, since a damaged trace may hold any time. */
static inline int64_t time_between(int64_t from, int64_t to)
{
    int64_t difference;
    if (__builtin_sub_overflow(to, from, &difference))
        return to > from ? INT64_MAX : INT64_MIN;
    return difference;
}

/* These take the whole string, and fail with ERROR_USAGE. */
int parse_count(const char *string, uint64_t *count, struct error *error);
int parse_size(const char *string, uint64_t *bytes, struct error *error); /* 4096, 64k, 1.5G */
int parse_duration(const char *string, int64_t *ns, struct error *error); /* 500us, 1.5 s */

/* Returned by value, so that `format_size(n).string` can be an argument of printf(). */
struct formatted {
    char string[32];
};

struct formatted format_count(uint64_t count); /* 1,234,567 */
struct formatted format_size(uint64_t bytes);  /* 1.50 MiB */
struct formatted format_duration(double ns);   /* 12.3 us */
