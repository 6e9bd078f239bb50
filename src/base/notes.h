/* How a module tells its owner of trouble that does not stop it, from whichever thread meets it. */
#pragma once

#include "base/error.h"

struct notes {
    void (*take)(void *context, const char *message);
    void *context;
};

/* Formats a message, and passes it on. */
#define note(notes, ...)                                  \
    do {                                                  \
        struct error note_;                               \
        error_fill(&note_, ERROR_FAILED, 0, __VA_ARGS__); \
        (notes)->take((notes)->context, note_.message);   \
    } while (0)
