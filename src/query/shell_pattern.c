#include "query/shell_pattern.h"

#include <string.h>

#include "base/utf8.h"

struct rest {
    const char *at, *end;
};

static struct rest whole(const struct value *string)
{
    const char *bytes = string->string.length ? string->string.bytes : "";
    return (struct rest){bytes, bytes + string->string.length};
}

/* A byte that is not UTF-8 is a character of its own, beyond those of Unicode. */
static uint32_t take_character(struct rest *rest)
{
    uint32_t point = (unsigned char)*rest->at;
    size_t length =
        point < 0x80 ? 1 : utf8_decode(rest->at, (size_t)(rest->end - rest->at), &point);
    if (!length)
        return 0x110000U + (unsigned char)*rest->at++;
    rest->at += length;
    return point;
}

static bool set_has(struct rest set, uint32_t character)
{
    while (set.at < set.end) {
        uint32_t low = take_character(&set), high = low;
        if (set.end - set.at > 1 && *set.at == '-') {
            set.at++;
            high = take_character(&set);
        }
        if (character >= low && character <= high)
            return true;
    }
    return false;
}

/* Takes the part of the pattern that stands for one character. */
static bool take_if_fitting(struct rest *pattern, uint32_t character)
{
    uint32_t first = take_character(pattern);
    if (first != '[')
        return first == '?' || first == character;

    bool negated = pattern->at < pattern->end && *pattern->at == '!';
    const char *members = pattern->at + negated, *close = NULL;
    if (members < pattern->end) /* the first member may be a "]" */
        close = memchr(members + 1, ']', (size_t)(pattern->end - members - 1));
    if (!close)
        return character == '[';
    pattern->at = close + 1;
    return set_has((struct rest){members, close}, character) != negated;
}

bool shell_pattern_matches(const struct value *pattern, const struct value *subject)
{
    if (pattern->kind != VALUE_STRING || subject->kind != VALUE_STRING)
        return false;

    /* Going back to the last star is enough, as it can take in whatever an earlier one could. */
    struct rest wanted = whole(pattern), text = whole(subject), retried = text;
    const char *after_star = NULL;
    for (;;) {
        if (wanted.at < wanted.end && *wanted.at == '*') {
            after_star = ++wanted.at;
            retried = text;
        } else if (text.at == text.end) {
            return wanted.at == wanted.end;
        } else if (wanted.at == wanted.end || !take_if_fitting(&wanted, take_character(&text))) {
            if (!after_star)
                return false;
            take_character(&retried);
            text = retried;
            wanted.at = after_star;
        }
    }
}
