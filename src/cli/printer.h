/* Events as lines on standard output, and losses on standard error. */
#pragma once

#include "cli/printing.h"
#include "cli/reading.h"
#include "render/event_json.h"
#include "render/event_line.h"

struct printer {
    struct reading reading; /* need not be opened */
    struct event_lines lines;
    struct json_lines json_lines;
    struct text out; /* to be flushed before waiting for more */
    bool as_json;
};

/* Close it even if this fails. */
int printer_open(struct printer *printer, const struct arguments *arguments, struct error *error);
void printer_close(struct printer *printer);

int printer_add(struct printer *printer, const struct item *item, struct error *error);

/* While a source is idle nothing is written, and so no write would fail. */
bool reader_has_left(void);
