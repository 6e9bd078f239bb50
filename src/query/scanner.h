/*
 * Reads the text that people type: filters, and the definitions that contain them. Each language's
 * parser asks for what it expects next, so there is no common list of tokens. Blanks are skipped
 * before everything. The scanner borrows its source.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* A place in a source text, in bytes. */
struct span {
    size_t begin, end;
};

/* Start with `{.source = text, .error = error}`. */
struct scanner {
    const char *source;
    size_t at;
    struct error *error;
};

/* Skips blanks, and returns the rest of the source. */
const char *scanner_rest(struct scanner *scanner);

/* These move past what they are asked for, if it comes next. */
bool scanner_take(struct scanner *scanner, const char *symbol);
bool scanner_take_word(struct scanner *scanner, const char *word);
bool scanner_take_name(struct scanner *scanner, struct span *name); /* a C identifier */

/* Typographic double quotes serve as well as plain ones. */
bool scanner_at_string(struct scanner *scanner);

/* `inside` is what stands between the quotes, with its backslashes. */
int scanner_take_string(struct scanner *scanner, struct span *inside);

/* Returns a copy that the caller frees, or NULL with the error set. */
char *scanner_copy(struct scanner *scanner, struct span span);

/* Fails with "expected WHAT", and points at what stands there instead. */
#define scanner_expected(scanner, what) (scanner_fill_expected(scanner, what), error_result())
void scanner_fill_expected(struct scanner *scanner, const char *what);

/* Fails with a usage error: the message, then the source with carets under the span. */
#define error_at(error, source, span, ...)                                                  \
    (error_fill(error, ERROR_USAGE, 0, __VA_ARGS__), error_add_carets(error, source, span), \
     error_result())
#define scanner_fail(scanner, span, ...) \
    error_at((scanner)->error, (scanner)->source, span, __VA_ARGS__)
void error_add_carets(struct error *error, const char *source, struct span span);

static inline struct span span_between(size_t begin, size_t end)
{
    return (struct span){begin, end};
}
