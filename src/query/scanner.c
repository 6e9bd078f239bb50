#include "query/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum {
    SHOWN_BYTES = 84, /* of a long line, so that the carets stay under it on a terminal */
    SHOWN_AFTER = 16
};

static const char *const double_quotes[] = {"\"", "\u201c", "\u201d", "\u201e"};

/* Returns the length of the one of `choices` that `text` starts with, or 0. */
static size_t starts_with_any(const char *text, const char *const *choices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, choices[i], strlen(choices[i])) == 0)
            return strlen(choices[i]);
    return 0;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

const char *scanner_rest(struct scanner *scanner)
{
    /* The last four come with text pasted from a document, and cannot be seen. */
    static const char *const blanks[] = {" ",      "\t",     "\n",     "\r",
                                         "\u00a0", "\u202f", "\u200b", "\ufeff"};
    size_t length;
    while ((length = starts_with_any(scanner->source + scanner->at, blanks, COUNT_OF(blanks))))
        scanner->at += length;
    return scanner->source + scanner->at;
}

bool scanner_take(struct scanner *scanner, const char *symbol)
{
    size_t length = starts_with_any(scanner_rest(scanner), &symbol, 1);
    scanner->at += length;
    return length > 0;
}

bool scanner_take_word(struct scanner *scanner, const char *word)
{
    return word_length(scanner_rest(scanner)) == strlen(word) && scanner_take(scanner, word);
}

bool scanner_take_name(struct scanner *scanner, struct span *name)
{
    const char *rest = scanner_rest(scanner);
    size_t length = *rest >= '0' && *rest <= '9' ? 0 : word_length(rest);
    *name = span_between(scanner->at, scanner->at + length);
    scanner->at += length;
    return length > 0;
}

bool scanner_at_string(struct scanner *scanner)
{
    return starts_with_any(scanner_rest(scanner), double_quotes, COUNT_OF(double_quotes)) > 0;
}

int scanner_take_string(struct scanner *scanner, struct span *inside)
{
    const char *source = scanner->source;
    size_t opening = starts_with_any(scanner_rest(scanner), double_quotes, COUNT_OF(double_quotes));
    /* Between plain quotes, a typographic one is text. */
    size_t closers = opening == 1 ? 1 : COUNT_OF(double_quotes);

    size_t at = inside->begin = scanner->at + opening;
    for (; source[at]; at += 1 + (source[at] == '\\' && source[at + 1])) {
        size_t closing = starts_with_any(source + at, double_quotes, closers);
        if (closing) {
            inside->end = at;
            scanner->at = at + closing;
            return 0;
        }
    }
    return scanner_fail(scanner, span_between(scanner->at, at), "this string has no closing %s",
                        strstr(source + scanner->at, "\u201d")
                            ? "quote: \u201d is a typographic one; type \" in its place"
                            : "quote; add a \"");
}

char *scanner_copy(struct scanner *scanner, struct span span)
{
    char *copy = strndup(scanner->source + span.begin, span.end - span.begin);
    if (!copy)
        (void)error_no_memory(scanner->error);
    return copy;
}

/* Returns advice for what looks right to a person and is not, or NULL. */
static const char *advice_for(const char *found, size_t length)
{
    static const char single_quote[] = "a string goes between plain double quotes: \"text\"";
    static const char dash[] = "that is a typographic dash; type - in its place";
    static const struct {
        const char *found, *advice;
    } slips[] = {
        {"'", single_quote},
        {"\u2018", single_quote},
        {"\u2019", single_quote},
        {"\u2013", dash},
        {"\u2014", dash},
        {"\u2212", dash},
        {"\u2264", "type <= in its place"},
        {"\u2265", "type >= in its place"},
        {"\u2260", "type != in its place"},
        {"and", "\"and\" is written &&"},
        {"or", "\"or\" is written ||"},
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (strlen(slips[i].found) == length && memcmp(found, slips[i].found, length) == 0)
            return slips[i].advice;
    return *found & 0x80 ? "that character is not ASCII; if it was pasted, type it again" : NULL;
}

void scanner_fill_expected(struct scanner *scanner, const char *what)
{
    const char *found = scanner_rest(scanner);
    size_t length = word_length(found);
    if (!length && *found)
        for (length = 1; continues_character(found[length]);)
            length++;

    struct span span = {scanner->at, scanner->at + length};
    if (length)
        (void)scanner_fail(scanner, span, "expected %s, but found \"%.*s\"", what,
                           (int)(length < SHOWN_BYTES ? length : SHOWN_BYTES), found);
    else
        (void)scanner_fail(scanner, span, "expected %s, but the text ends", what);

    const char *advice = advice_for(found, length);
    if (advice)
        error_add_after(scanner->error, "\n%s.", advice);
}

/* The part of the span's line that is shown. */
static struct span shown_part(const char *source, struct span span)
{
    struct span line = {span.begin, span.begin + strcspn(source + span.begin, "\r\n")};
    while (line.begin > 0 && source[line.begin - 1] != '\n')
        line.begin--;
    if (line.end - line.begin <= SHOWN_BYTES)
        return line;

    size_t end = span.end + SHOWN_AFTER < line.end ? span.end + SHOWN_AFTER : line.end;
    if (end - line.begin > SHOWN_BYTES)
        line.begin = end - SHOWN_BYTES < span.begin ? end - SHOWN_BYTES : span.begin;
    if (line.end - line.begin > SHOWN_BYTES)
        line.end = line.begin + SHOWN_BYTES;
    while (line.begin < span.begin && continues_character(source[line.begin]))
        line.begin++;
    while (line.end > span.begin && continues_character(source[line.end]))
        line.end--;
    return line;
}

void error_add_carets(struct error *error, const char *source, struct span span)
{
    struct span shown = shown_part(source, span);
    char line[SHOWN_BYTES + 1] = "", carets[SHOWN_BYTES + 2] = "";
    size_t columns = 0;

    error->position = span.begin;
    for (size_t at = shown.begin; at < shown.end; at++) {
        line[at - shown.begin] = (unsigned char)source[at] < ' ' ? ' ' : source[at];
        if (at < span.end && !continues_character(source[at]))
            carets[columns++] = at < span.begin ? ' ' : '^';
    }
    if (!strchr(carets, '^'))
        carets[columns] = '^';

    bool cut_before = shown.begin > 0 && source[shown.begin - 1] != '\n';
    bool cut_after = !strchr("\r\n", source[shown.end]);
    error_add_after(error, "\n%s%s%s\n%s%s", cut_before ? "..." : "", line, cut_after ? "..." : "",
                    cut_before ? "   " : "", carets);
}
