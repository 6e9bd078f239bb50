#include "base/glob.h"

#include <string.h>

bool glob_match_bytes(const char *pattern, const char *subject, size_t length)
{
    /* Only the latest star is ever retried, which bounds the work by the product of the lengths. */
    const char *after_star = NULL;
    size_t star_end = 0;

    for (size_t at = 0; at < length;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = at;
            continue;
        }
        const char *literal = pattern + (pattern[0] == '\\' && pattern[1]);
        if (*literal && *literal == subject[at]) {
            pattern = literal + 1;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++star_end;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool glob_match(const char *pattern, const char *subject)
{
    return glob_match_bytes(pattern, subject, strlen(subject));
}
