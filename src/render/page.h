/* A report for a terminal: columns, bars and headings, in Unicode or in plain ASCII. */
#pragma once

#include "base/text.h"

enum {
    PAGE_COLUMNS = 100
};

struct page {
    struct text *out;
    bool unicode, color;
};

static inline const char *page_arrow(const struct page *page)
{
    return page->unicode ? "\u2192" : "->";
}

enum ink {
    INK_PLAIN,
    INK_STRONG,
    INK_FAINT,
    INK_BAR,
    INK_WARNING,
};

/* It holds until the next call, or the end of the line. */
void page_ink(const struct page *page, enum ink ink);

/* Drops the blanks before the line's end. */
void page_end_line(const struct page *page);

void page_add_blanks(const struct page *page, size_t count);

/*
 * Text that may come from a trace. Whatever a terminal would obey, or could not show, is escaped.
 * page_add() cuts it short with an ellipsis beyond `most` columns, and returns the columns used.
 */
size_t page_measure(const struct page *page, const char *bytes, size_t length);
size_t page_add(const struct page *page, const char *bytes, size_t length, size_t most);

/* Fills exactly `columns`. */
void page_add_cell(const struct page *page, const char *string, size_t columns);

/*
 * Continues a line that has reached column `indent`, and breaks after any `separator` that would
 * leave the next piece beyond the page. After `most_lines` it ends with an ellipsis.
 */
void page_add_wrapped(const struct page *page, const char *string, const char *separator,
                      size_t indent, size_t most_lines);

/* Adds an empty line, then whole lines that begin with "!". */
void page_add_note(const struct page *page, const char *note);

/* Fills exactly `columns`, with a bar between two fractions of them. Only an empty one is unseen.
 */
void page_add_bar(const struct page *page, double from, double to, size_t columns);
