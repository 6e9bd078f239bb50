#include "render/page.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "base/utf8.h"

/* One character of the input, as it is shown. */
struct glyph {
    char shown[12];
    size_t taken, columns;
};

struct point_range {
    uint32_t first, last;
};

static bool is_among(uint32_t point, const struct point_range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (point >= ranges[i].first && point <= ranges[i].last)
            return true;
    return false;
}

static struct glyph next_glyph(const struct page *page, const char *bytes, size_t length)
{
    /* Controls, and the marks that hide or reorder text. */
    static const struct point_range unsafe[] = {{0x80, 0x9f},     {0x61c, 0x61c},
                                                {0x200b, 0x200f}, {0x2028, 0x202e},
                                                {0x2060, 0x2069}, {0xfeff, 0xfeff}};
    /* East Asian scripts and pictographs. */
    static const struct point_range wide[] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},
                                              {0xac00, 0xd7a3},   {0xff00, 0xff60},
                                              {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    unsigned char byte = (unsigned char)*bytes;
    if (byte >= ' ' && byte < 0x7f)
        return (struct glyph){{*bytes}, 1, 1};

    uint32_t point;
    struct glyph glyph = {.taken = utf8_decode(bytes, length, &point)};
    if (!glyph.taken) {
        glyph.taken = 1;
        glyph.columns = (size_t)snprintf(glyph.shown, sizeof(glyph.shown), "\\x%02x", byte);
    } else if (!page->unicode || is_among(point, unsafe, COUNT_OF(unsafe))) {
        glyph.columns = (size_t)snprintf(glyph.shown, sizeof(glyph.shown),
                                         point > 0xffff ? "\\U%08" PRIx32 : "\\u%04" PRIx32, point);
    } else {
        memcpy(glyph.shown, bytes, glyph.taken);
        glyph.columns = 1 + is_among(point, wide, COUNT_OF(wide));
    }
    return glyph;
}

void page_ink(const struct page *page, enum ink ink)
{
    static const char *const codes[] = {
        [INK_PLAIN] = "\033[m",   [INK_STRONG] = "\033[0;1m",   [INK_FAINT] = "\033[0;2m",
        [INK_BAR] = "\033[0;35m", [INK_WARNING] = "\033[0;33m",
    };
    if (page->color)
        text_add(page->out, codes[ink]);
}

void page_end_line(const struct page *page)
{
    struct text *out = page->out;
    while (out->length && out->data[out->length - 1] == ' ')
        out->length--;
    page_ink(page, INK_PLAIN);
    text_add_char(out, '\n');
}

void page_add_blanks(const struct page *page, size_t count)
{
    text_format(page->out, "%*s", (int)count, "");
}

size_t page_measure(const struct page *page, const char *bytes, size_t length)
{
    size_t columns = 0;
    for (size_t at = 0; at < length;) {
        struct glyph glyph = next_glyph(page, bytes + at, length - at);
        at += glyph.taken;
        columns += glyph.columns;
    }
    return columns;
}

/* Adds what fits in `most` columns. `taken` says how much of the input that was. */
static struct glyph add_fitting(const struct page *page, const char *bytes, size_t length,
                                size_t most)
{
    struct glyph all = {0};
    while (all.taken < length) {
        struct glyph glyph = next_glyph(page, bytes + all.taken, length - all.taken);
        if (all.columns + glyph.columns > most)
            break;
        text_add(page->out, glyph.shown);
        all.taken += glyph.taken;
        all.columns += glyph.columns;
    }
    return all;
}

static size_t add_cut_short(const struct page *page, const char *bytes, size_t length, size_t most)
{
    size_t ellipsis = page->unicode ? 1 : 3;
    size_t columns =
        add_fitting(page, bytes, length, most > ellipsis ? most - ellipsis : 0).columns;
    text_add(page->out, page->unicode ? "\u2026" : "...");
    return columns + ellipsis;
}

size_t page_add(const struct page *page, const char *bytes, size_t length, size_t most)
{
    if (page_measure(page, bytes, length) > most)
        return add_cut_short(page, bytes, length, most);
    return add_fitting(page, bytes, length, most).columns;
}

void page_add_cell(const struct page *page, const char *string, size_t columns)
{
    size_t used = page_add(page, string, strlen(string), columns);
    page_add_blanks(page, used < columns ? columns - used : 0);
}

/* Returns the length of the most whole pieces that fit, each with its separator. */
static size_t pieces_that_fit(const struct page *page, const char *string, const char *separator,
                              size_t room)
{
    size_t fitting = 0;
    for (const char *found; (found = strstr(string + fitting, separator));) {
        size_t end = (size_t)(found - string) + strlen(separator);
        if (page_measure(page, string, end) > room)
            break;
        fitting = end;
    }
    return fitting;
}

void page_add_wrapped(const struct page *page, const char *string, const char *separator,
                      size_t indent, size_t most_lines)
{
    size_t room = PAGE_COLUMNS - indent, length = strlen(string);
    for (size_t line = 1; line < most_lines && page_measure(page, string, length) > room; line++) {
        size_t whole = pieces_that_fit(page, string, separator, room);
        size_t taken = add_fitting(page, string, whole ? whole : length, room).taken;
        string += taken;
        length -= taken;
        while (page->out->length && page->out->data[page->out->length - 1] == ' ')
            page->out->length--;
        text_add_char(page->out, '\n');
        page_add_blanks(page, indent);
    }
    page_add(page, string, length, room);
}

void page_add_note(const struct page *page, const char *note)
{
    page_end_line(page);
    page_ink(page, INK_WARNING);
    text_add(page->out, "  ! ");
    page_add_wrapped(page, note, " ", 4, SIZE_MAX);
    page_end_line(page);
}

static size_t steps_for(double fraction, size_t steps)
{
    return (size_t)lround(fmin(fmax(fraction, 0), 1) * (double)steps);
}

void page_add_bar(const struct page *page, double from, double to, size_t columns)
{
    static const char *const eighths[] = {"\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    size_t used = steps_for(from, columns * 8) / 8;
    used -= used == columns;
    page_add_blanks(page, used);

    size_t left = to > from ? steps_for(to - from, columns * 8) : 0;
    left += to > from && !left;
    page_ink(page, INK_BAR);
    for (size_t first = used; left && used < columns; used++) {
        size_t part = left < 8 ? left : 8;
        if (page->unicode)
            text_add(page->out, eighths[part - 1]);
        else if (part >= 4)
            text_add_char(page->out, '#');
        else
            text_add_char(page->out, used == first ? '|' : ' ');
        left -= part;
    }
    page_ink(page, INK_PLAIN);
    page_add_blanks(page, columns - used);
}
