#include "base/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"

static bool is_number(const char *string)
{
    return !string[strspn(string, "-0123456789.")] && !strchr(string + (*string != '\0'), '-');
}

bool moment_needs_first(const char *string)
{
    return !is_number(string);
}

/* Takes what is left after the seconds: nothing, or a point and up to nine digits. */
static bool take_fraction(const char *at, int64_t *ns)
{
    *ns = 0;
    if (*at == '.')
        for (int64_t weight = NS_PER_S / 10; isdigit((unsigned char)*++at) && weight; weight /= 10)
            *ns += (*at - '0') * weight;
    return !*at;
}

static bool take_number(const char *string, int64_t *ns)
{
    char *end;
    int64_t fraction;
    errno = 0;
    int64_t whole = strtoll(string, &end, 10);
    if (end == string || errno || !take_fraction(end, &fraction))
        return false;
    if (!__builtin_mul_overflow(whole, NS_PER_S, ns))
        return !__builtin_add_overflow(*ns, *string == '-' ? -fraction : fraction, ns);
    *ns = whole;
    return !*end;
}

/* strptime() takes the 31st of any month. */
static bool day_exists(struct tm parts)
{
    int month = parts.tm_mon;
    timegm(&parts);
    return parts.tm_mon == month;
}

static bool take_calendar(const char *string, int64_t first, bool gmt, int64_t *ns)
{
    time_t day = (time_t)(first / NS_PER_S);
    struct tm parts = {0};
    const char *at = strptime(string, "%Y-%m-%d", &parts);
    if (at && !day_exists(parts))
        return false;
    if (at)
        at += *at == ' ' || *at == 'T';
    else if (!(gmt ? gmtime_r(&day, &parts) : localtime_r(&day, &parts)))
        return false;

    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1;
    if (!at || *at)
        at = strptime(at ? at : string, "%H:%M", &parts);
    if (at && *at == ':')
        at = strptime(at + 1, "%S", &parts);
    int64_t fraction;
    return at && take_fraction(at, &fraction) &&
           !__builtin_mul_overflow(gmt ? timegm(&parts) : mktime(&parts), NS_PER_S, ns) &&
           !__builtin_add_overflow(*ns, fraction, ns);
}

int parse_moment(const char *string, int64_t first, bool gmt, int64_t *ns, struct error *error)
{
    int64_t duration;
    if (is_number(string) ? take_number(string, ns) : take_calendar(string, first, gmt, ns))
        return 0;
    if (parse_duration(string + (*string == '+'), &duration, error) == 0 &&
        !__builtin_add_overflow(first, duration, ns))
        return 0;
    return error_usage(error,
                       "\"%s\" is not a time\nwrite +2s (after the first event), 10:15:09.5, "
                       "\"2026-12-25 10:15:09\", or seconds as in 1798187890.25",
                       string);
}
