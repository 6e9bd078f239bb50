#include "render/time_text.h"

#include <string.h>
#include <time.h>

#include "base/digits.h"
#include "base/units.h"

char *time_text_seconds(char *out, int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    *out = '-';
    out = digits_unsigned(out + (ns < 0), size / NS_PER_S);
    *out = '.';
    return digits_nine(out + 1, (uint32_t)(size % NS_PER_S));
}

static void make_prefix(struct time_style *style, int64_t second)
{
    time_t whole = (time_t)second;
    struct tm parts;
    style->second = second;
    if (!style->seconds && whole == second &&
        (style->gmt ? gmtime_r(&whole, &parts) : localtime_r(&whole, &parts))) {
        style->length =
            (unsigned)strftime(style->prefix, sizeof(style->prefix),
                               style->date ? "%Y-%m-%d %H:%M:%S." : "%H:%M:%S.", &parts);
        return;
    }
    style->length = (unsigned)(digits_signed(style->prefix, second) - style->prefix);
    style->prefix[style->length++] = '.';
}

char *time_text(char *out, struct time_style *style, int64_t ns)
{
    if (ns < 0)
        return time_text_seconds(out, ns);
    if (!style->length || style->second != ns / NS_PER_S)
        make_prefix(style, ns / NS_PER_S);
    memcpy(out, style->prefix, sizeof(style->prefix));
    return digits_nine(out + style->length, (uint32_t)(ns - style->second * NS_PER_S));
}

void time_text_add(struct text *out, struct time_style *style, int64_t ns)
{
    char *room = text_room(out, TIME_TEXT_MAX);
    if (room)
        out->length += (size_t)(time_text(room, style, ns) - room);
}
