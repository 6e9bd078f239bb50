/* --html FILE: a command's JSON report, inside a page that draws it and needs nothing else. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "cli/reading.h"

enum {
    HTML_DEFAULT_TOP = 10 /* how many of the slowest a page lists, unless the user says */
};

extern const struct option_spec html_options[];

/* Fails if it is plain already that no page can be written: call it before the long work. */
int html_report_check(const char *path, struct error *error);

/*
 * Flushes `out` to standard output. Unless `path` is NULL it then writes the page, or leaves what
 * was there as it was, and says where it is. `document` is one JSON object, with "flows" or
 * "periods". The page also tells what was read, how, and of any damage.
 */
int report_with_page(struct text *out, const char *path, const struct reading *reading,
                     const struct text *document, struct error *error);
