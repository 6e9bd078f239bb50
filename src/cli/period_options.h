/* The options of `eosin periods`, most of which come from lttng-analyses. */
#pragma once

#include "cli/arguments.h"
#include "render/period/period_view.h"

extern const struct option_spec period_options[], period_older_options[];
extern const char *const period_shortened_options[];

/* What a command line asks for. A zeroed one is empty; free it even after a failure. */
struct period_request {
    struct period_set set;
    struct period_options options; /* all but the log's taker */
    struct period_view view, page_view;
    struct arguments reading; /* with --timerange and --gmt as reading_open() knows them */
    struct arena arena;
};

int period_request_read(struct period_request *request, const struct arguments *arguments,
                        struct error *error);
void period_request_free(struct period_request *request);

/* The parts that `eosin report` shares. A bound is in microseconds unless it has a unit. */
int period_set_from_options(struct period_set *set, const struct arguments *arguments,
                            struct error *error);
int option_duration_bound(const struct arguments *arguments, const char *name, int64_t *ns,
                          struct error *error);

/* Writes the definition that --period-begin and its companions stand for. */
void period_older_definition(struct text *out, const struct arguments *arguments);
