#include "ctf/tsdl_lexer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"
#include "ctf/metadata.h"

/* Returns 0 past the end. */
static unsigned char peek(const struct lexer *lexer, size_t offset)
{
    return offset < lexer->length ? (unsigned char)lexer->source[offset] : 0;
}

static size_t broken(struct lexer *lexer, const char *why)
{
    lexer->token.kind = TOKEN_BROKEN;
    lexer->token.string = why;
    return lexer->token.offset;
}

/* Returns the offset of the next token, which is that of a comment if it is never closed. */
static size_t skip_blanks(const struct lexer *lexer, size_t at)
{
    for (;;) {
        while (isspace(peek(lexer, at)))
            at++;
        unsigned char second = peek(lexer, at) == '/' ? peek(lexer, at + 1) : 0;
        if (second != '/' && second != '*')
            return at;
        const char *closer = second == '*' ? "*/" : "\n";
        const char *end =
            memmem(lexer->source + at + 2, lexer->length - at - 2, closer, strlen(closer));
        if (!end)
            return second == '*' ? at : lexer->length;
        at = (size_t)(end - lexer->source) + strlen(closer);
    }
}

static unsigned digit_value(unsigned char character)
{
    if (isdigit(character))
        return character - '0';
    return isxdigit(character) ? (unsigned)tolower(character) - 'a' + 10 : 99;
}

static size_t scan_number(struct lexer *lexer, size_t at)
{
    uint64_t *number = &lexer->token.number;
    unsigned base = peek(lexer, at) == '0' ? 8 : 10;
    if (base == 8 && tolower(peek(lexer, at + 1)) == 'x') {
        base = 16;
        at += 2;
    }
    for (; digit_value(peek(lexer, at)) < base; at++)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(peek(lexer, at)), number))
            return broken(lexer, "this number needs more than 64 bits");
    while (tolower(peek(lexer, at)) == 'u' || tolower(peek(lexer, at)) == 'l')
        at++;
    return isalnum(peek(lexer, at)) ? broken(lexer, "this is not a number") : at;
}

/* `*at` is just after a backslash. */
static char scan_escape(const struct lexer *lexer, size_t *at)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    unsigned char first = peek(lexer, *at);
    unsigned base = first == 'x' ? 16 : 8, code = 0;
    if (base == 8 && digit_value(first) >= 8) {
        const char *letter = first ? strchr(letters, first) : NULL;
        ++*at;
        return (char)(letter ? meanings[letter - letters] : first);
    }
    *at += base == 16;
    for (int left = base == 16 ? 2 : 3; left && digit_value(peek(lexer, *at)) < base; left--)
        code = code * base + digit_value(peek(lexer, (*at)++));
    return (char)code;
}

/* Takes the rest of a \uXXXX or \UXXXXXXXX, if that is what follows the backslash. */
static bool scan_universal_name(const struct lexer *lexer, size_t *at, uint32_t *point)
{
    size_t end = *at + (peek(lexer, *at) == 'u' ? 5 : 9);
    if (tolower(peek(lexer, *at)) != 'u')
        return false;
    *point = 0;
    for (size_t i = *at + 1; i < end; i++) {
        if (!isxdigit(peek(lexer, i)))
            return false;
        *point = *point << 4 | digit_value(peek(lexer, i));
    }
    *at = end;
    return true;
}

/* A character constant is the number of its first character. */
static size_t scan_quoted(struct lexer *lexer, size_t at)
{
    unsigned char quote = peek(lexer, at++);
    size_t end = at;
    while (end < lexer->length && peek(lexer, end) != quote)
        end += 1 + (peek(lexer, end) == '\\');
    if (end >= lexer->length)
        return broken(lexer, "this string is never closed");
    char *string = arena_allocate(lexer->arena, end - at + 1), *out = string;
    if (!string)
        return broken(lexer, "out of memory");
    while (at < end) {
        char character = lexer->source[at++];
        uint32_t point;
        if (character == '\\' && scan_universal_name(lexer, &at, &point))
            out += utf8_encode(out, point);
        else
            *out++ = (char)(character == '\\' ? scan_escape(lexer, &at) : character);
    }
    lexer->token.kind = quote == '"' ? TOKEN_STRING : TOKEN_NUMBER;
    lexer->token.string = string;
    lexer->token.number = (unsigned char)string[0];
    return end + 1;
}

static size_t scan(struct lexer *lexer, size_t at)
{
    unsigned char first = peek(lexer, at), second = peek(lexer, at + 1);
    if (at >= lexer->length)
        return at;
    if (first == '"' || first == '\'')
        return scan_quoted(lexer, at);
    if (first == 'L' && (second == '"' || second == '\''))
        return scan_quoted(lexer, at + 1);
    if (isdigit(first)) {
        lexer->token.kind = TOKEN_NUMBER;
        return scan_number(lexer, at);
    }
    if (isalpha(first) || first == '_') {
        lexer->token.kind = TOKEN_NAME;
        while (isalnum(peek(lexer, at)) || peek(lexer, at) == '_')
            at++;
        return at;
    }
    if (first == '/' && second == '*')
        return broken(lexer, "this comment is never closed");
    if (!ispunct(first))
        return broken(lexer, "this is not text; is the file really a trace's metadata?");
    lexer->token.kind = TOKEN_SYMBOL;
    if (first == '.' && second == '.' && peek(lexer, at + 2) == '.')
        return at + 3;
    return at + 1 + ((first == ':' && second == '=') || (first == '-' && second == '>'));
}

void lexer_advance(struct lexer *lexer)
{
    size_t at = skip_blanks(lexer, lexer->token.offset + lexer->token.length);
    lexer->token = (struct token){.offset = at};
    lexer->token.length = scan(lexer, at) - at;
}

bool lexer_at(const struct lexer *lexer, const char *spelling)
{
    const struct token *token = &lexer->token;
    const char *source = lexer->source + token->offset;
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_SYMBOL) && *source == *spelling &&
           strncmp(spelling, source, token->length) == 0 && !spelling[token->length];
}

bool lexer_take(struct lexer *lexer, const char *spelling)
{
    if (!lexer_at(lexer, spelling))
        return false;
    lexer_advance(lexer);
    return true;
}

int lexer_expect(struct lexer *lexer, const char *spelling)
{
    if (lexer_take(lexer, spelling))
        return 0;
    char quoted[16];
    snprintf(quoted, sizeof(quoted), "\"%s\"", spelling);
    return lexer_expected(lexer, quoted);
}

int lexer_take_name(struct lexer *lexer, const char **name)
{
    const struct token *token = &lexer->token;
    if (token->kind != TOKEN_NAME)
        return lexer_expected(lexer, "a name");
    *name = arena_string_bytes(lexer->arena, lexer->source + token->offset, token->length);
    lexer_advance(lexer);
    return *name ? 0 : error_no_memory(lexer->error);
}

void lexer_fill_expected(struct lexer *lexer, const char *what)
{
    const struct token *token = &lexer->token;
    if (token->kind == TOKEN_BROKEN)
        (void)lexer_fail(lexer, token->offset, "%s", token->string);
    else if (token->kind == TOKEN_END)
        (void)lexer_fail(lexer, token->offset, "the text ends where %s should follow", what);
    else
        (void)lexer_fail(lexer, token->offset, "expected %s, not \"%.*s\"", what,
                         token->length < 40 ? (int)token->length : 40,
                         lexer->source + token->offset);
}
