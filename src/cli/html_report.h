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
 * Writes the page, or leaves what was at `path` as it was, and says where it is. `report` is one
 * JSON object, with "flows" or "periods". The page also tells what was read, how, and of any
 * damage.
 */
int html_report_write(const char *path, const struct reading *reading, const struct text *report,
                      struct error *error);
