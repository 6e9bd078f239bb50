/*
 * A traced program that does as it is told. Each argument is a command and up to two numbers, such
 * as "emit 1000". The argument "-" reads more from standard input, and answers each with "done".
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct order {
    const char *name;
    void (*obey)(long first, long second);
};

/* Each table ends with an empty entry. */
extern const struct order event_orders[], process_orders[], vandal_orders[];

/* Emits test:event with seq from `first` on. */
void emit(uint32_t worker, uint64_t first, uint64_t count);

#define REQUIRE(condition)                                                                \
    do {                                                                                  \
        if (!(condition)) {                                                               \
            fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition); \
            exit(99);                                                                     \
        }                                                                                 \
    } while (0)

#define ORDER(name) \
    static void name(__attribute__((unused)) long first, __attribute__((unused)) long second)
