/* The tokens of TSDL, the language of CTF 1.8 metadata. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME, /* keywords too */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
    TOKEN_BROKEN, /* `string` says why; nothing follows it */
};

struct token {
    enum token_kind kind;
    size_t offset, length; /* in the source */
    uint64_t number;
    const char *string; /* without its quotes and escapes, in the arena */
};

/* Fill in the first four members, and call lexer_advance() for the first token. */
struct lexer {
    const char *source;
    size_t length;
    struct arena *arena;
    struct error *error;
    struct token token; /* the next one */
};

void lexer_advance(struct lexer *lexer);

/* `spelling` is that of a name or a symbol. */
bool lexer_at(const struct lexer *lexer, const char *spelling);
bool lexer_take(struct lexer *lexer, const char *spelling);
int lexer_expect(struct lexer *lexer, const char *spelling);

/* Gives a copy, in the arena. */
int lexer_take_name(struct lexer *lexer, const char **name);

/* These fill the error, with the line and column, and are -1. */
#define lexer_fail(lexer, offset, ...)                         \
    (error_fill((lexer)->error, ERROR_FAILED, 0, __VA_ARGS__), \
     metadata_add_place((lexer)->error, (lexer)->source, offset), error_result())
#define lexer_expected(lexer, what) (lexer_fill_expected(lexer, what), error_result())
void lexer_fill_expected(struct lexer *lexer, const char *what);
