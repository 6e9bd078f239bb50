#include "collector/field_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"

enum {
    DEPTH_MAX = 32
};

static bool is_word_character(char character)
{
    unsigned char byte = (unsigned char)character;
    return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

static bool piece_is(struct piece piece, const char *word)
{
    size_t length = (size_t)(piece.end - piece.begin);
    return length == strlen(word) && memcmp(piece.begin, word, length) == 0;
}

static bool is_quote(const char *at, const char *end)
{
    return at < end && (*at == '"' || *at == '\'');
}

static const char *skip_word(const char *at, const char *end)
{
    /* A number may hold points, and C++'s digit separators. */
    bool number = isdigit((unsigned char)*at);
    while (at < end && (is_word_character(*at) || (number && (*at == '.' || *at == '\''))))
        at++;
    return at;
}

/* Takes a word, a number, a quoted literal with its prefix and suffix, or one character. */
static struct piece next_token(struct piece *text)
{
    const char *at = text->begin, *end = text->end;
    while (at < end && isspace((unsigned char)*at))
        at++;
    struct piece token = {at, at};
    if (at < end && is_word_character(*at))
        at = skip_word(at, end);
    if (is_quote(at, end)) {
        char quote = *at++;
        while (at < end && *at != quote)
            at += *at == '\\' && at + 1 < end ? 2 : 1;
        if (at < end && ++at < end)
            at = skip_word(at, end);
    } else if (at == token.begin && at < end) {
        at++;
    }
    text->begin = token.end = at;
    return token;
}

static struct piece peek_token(struct piece text)
{
    return next_token(&text);
}

/* With `text` just after an opening bracket, takes what is inside and moves past the closing one.
 */
static struct piece take_inside(struct piece *text, const char *opening, const char *closing)
{
    struct piece inside = *text;
    for (int depth = 1; text->begin < text->end;) {
        struct piece token = next_token(text);
        depth += piece_is(token, opening) - piece_is(token, closing);
        if (depth == 0)
            return (struct piece){inside.begin, token.begin};
    }
    return inside;
}

struct piece piece_next(struct piece *list)
{
    struct piece first = *list;
    while (list->begin < list->end) {
        struct piece token = next_token(list);
        if (piece_is(token, "("))
            take_inside(list, "(", ")");
        else if (piece_is(token, ","))
            return (struct piece){first.begin, token.begin};
    }
    return first;
}

static bool is_identifier(struct piece token)
{
    static const char *const literals[] = {"true", "false", "NULL", "nullptr"};
    for (size_t i = 0; i < COUNT_OF(literals); i++)
        if (piece_is(token, literals[i]))
            return false;
    return token.begin < token.end && is_word_character(*token.begin) &&
           !isdigit((unsigned char)*token.begin) && skip_word(token.begin, token.end) == token.end;
}

/* Which argument a wrapper is named after, from 1; or 0. C's come expanded from a user's macro. */
static int wrapped_argument(struct piece word)
{
    static const struct {
        const char *word;
        int argument;
    } wrappers[] = {
        {"eosin_hex", 1},   {"eosin_text", 1},       {"eosin_bytes", 1},
        {"eosin_array", 1}, {"eosin_enum", 2},       {"eosin_enum_of", 2},
        {"static_cast", 1}, {"reinterpret_cast", 1}, {"EOSIN_WRAPPER_", 2},
    };
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (piece_is(word, wrappers[i].word))
            return wrappers[i].argument;
    return 0;
}

/* Moves past `<...>` if that follows a name at once and a call or `::` follows it. */
static void skip_template_arguments(struct piece *text)
{
    if (text->begin == text->end || *text->begin != '<')
        return;
    struct piece rest = {text->begin + 1, text->end};
    take_inside(&rest, "<", ">");
    if (rest.begin < rest.end && (*rest.begin == '(' || *rest.begin == ':'))
        *text = rest;
}

static bool is_cast(struct piece inside, struct piece rest)
{
    struct piece next = peek_token(rest), first = peek_token(inside);
    return next.begin < next.end && is_identifier(first) && !wrapped_argument(first) &&
           (is_word_character(*next.begin) || is_quote(next.begin, next.end) || *next.begin == '(');
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX */
static struct piece last_identifier(struct piece text, int depth)
{
    struct piece found = {0};
    bool after_operand = false; /* so a parenthesis opens a call */

    while (depth < DEPTH_MAX && text.begin < text.end) {
        struct piece token = next_token(&text);
        if (piece_is(token, "[") || piece_is(token, "{")) {
            take_inside(&text, *token.begin == '[' ? "[" : "{", *token.begin == '[' ? "]" : "}");
            after_operand = true;
        } else if (piece_is(token, "(")) {
            struct piece inside = take_inside(&text, "(", ")");
            if (after_operand && wrapped_argument(found)) {
                struct piece argument = piece_next(&inside);
                found = last_identifier(
                    wrapped_argument(found) == 1 ? argument : piece_next(&inside), depth + 1);
            } else if (!after_operand && !is_cast(inside, text)) {
                struct piece inner = last_identifier(inside, depth + 1);
                found = inner.begin ? inner : found;
                after_operand = true;
            }
        } else if ((after_operand = is_identifier(token))) {
            found = token;
            skip_template_arguments(&text);
        }
    }
    return found;
}

void field_name_of(char name[FIELD_NAME_SIZE], struct piece field)
{
    struct piece rest = field;
    if (piece_is(next_token(&rest), "(")) {
        struct piece inside = take_inside(&rest, "(", ")"), list = inside;
        struct piece given = piece_next(&list);
        if (given.end != inside.end)
            field = given;
    }
    struct piece word = last_identifier(field, 0);

    /* Room stays for _NAME_32_length_32. CTF's names are ASCII. */
    size_t length = 0;
    for (; word.begin < word.end && length < FIELD_NAME_SIZE - 20; word.begin++)
        name[length++] = isalnum((unsigned char)*word.begin) ? *word.begin : '_';
    name[length] = '\0';
}
