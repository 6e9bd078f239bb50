/*
 * The one error type. A function that can fail takes a `struct error *` last, fills it, and
 * returns -1. The caller owns the struct, which holds no other memory.
 */
#pragma once

#include <errno.h>
#include <stddef.h>

/* The values are the command's exit statuses. */
enum error_kind {
    ERROR_FAILED = 1,  /* the work could not be done */
    ERROR_USAGE = 2,   /* the user asked for something that makes no sense */
    ERROR_DAMAGED = 3, /* the input is damaged */
};

struct error {
    enum error_kind kind;
    int system_code;    /* the errno behind it, or 0 */
    size_t position;    /* of the mistake in a source text, if the message has carets; else 0 */
    char message[2048]; /* the thing, the cause and the remedy; may have several lines */
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* `system_code`, unless 0, adds ": " and its description to the message. */
void error_fill(struct error *error, enum error_kind kind, int system_code, const char *format, ...)
    PRINTF_LIKE(4);
/* Its `system_code` is ENOMEM, by which a caller tells it from a fault of the input. */
void error_fill_no_memory(struct error *error);
void error_add_before(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_add_after(struct error *error, const char *format, ...) PRINTF_LIKE(2);

static inline int error_result(void)
{
    return -1;
}

/* Each of these is -1. They are macros so that compilers and analysers can see that. */
#define error_set(error, kind, ...) (error_fill(error, kind, 0, __VA_ARGS__), error_result())
#define error_fail(error, ...) error_set(error, ERROR_FAILED, __VA_ARGS__)
#define error_usage(error, ...) error_set(error, ERROR_USAGE, __VA_ARGS__)
#define error_no_memory(error) (error_fill_no_memory(error), error_result())
#define error_from_errno(error, ...) \
    (error_fill(error, ERROR_FAILED, errno, __VA_ARGS__), error_result())
#define error_prefix(error, ...) (error_add_before(error, __VA_ARGS__), error_result())
#define error_append(error, ...) (error_add_after(error, __VA_ARGS__), error_result())
