/* The options of `eosin report`. */
#pragma once

#include "cli/arguments.h"
#include "render/report/report_view.h"

extern const struct option_spec report_options[];

/* What a command line asks for. A zeroed one is empty; free it even after a failure. */
struct report_request {
    struct report_options options; /* all but the takers */
    struct report_view view;
    struct period_set periods;
    struct arguments reading; /* without the report's name; it owns nothing */
    struct arena arena;
};

int report_request_read(struct report_request *request, const struct arguments *arguments,
                        struct error *error);
void report_request_free(struct report_request *request);
