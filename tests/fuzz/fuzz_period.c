/*
 * The input is pieces with a NUL between them. One that begins with C is a period's captures; with
 * G, S or A, the list of --group-by, --select or --aggregate-by; and any other, a definition.
 */
#include "fuzz.h"
#include "render/period/period_json.h"
#include "render/period/period_list.h"
#include "render/period/period_text.h"
#include "sample_trace.h"

enum {
    MOST_PERIODS = 6
};

struct report {
    struct text out;
    struct period_list log;
};

static int take_line(void *context, const struct period_record *line, struct error *error)
{
    (void)error;
    struct report *report = context;
    period_list_add(&report->log, line);
    period_json_line(&(struct json){.out = &report->out}, &report->log.results->groups, line);
    return 0;
}

static void check_counts(const struct period_results *results)
{
    for (size_t i = 0; i < results->set->periods.count; i++) {
        const struct period_counts *counts = &results->periods[i].counts;
        require(counts->begun ==
                    counts->complete + counts->open + counts->cut_off + counts->forgotten,
                "an instance began and met no fate");
        require(counts->open <= results->options.max_open, "too many instances are open");
    }
}

static void measure(struct periods *periods, struct report *report, size_t choice)
{
    const struct sample_trace *sample = sample_trace();
    struct page page = {&report->out, .unicode = choice % 2, .color = choice % 2};
    report->log = (struct period_list){&page, periods_results(periods)};

    struct error error;
    require_success(periods_check_names(periods, &sample->classes, &error), &error);
    for (size_t i = 0; i < sample->items.count; i++)
        require_success(periods_offer(periods, &sample->items.items[i], &error), &error);
    require_success(periods_end_log(periods, &error), &error);

    const struct period_results *results = periods_results(periods);
    check_counts(results);
    struct period_view view = {
        .overview = choice % 2,
        .stats = true,
        .freq = choice % 7 < 3,
        .series = choice % 7 == 0,
        .charts = choice % 11 == 0,
        .top = UINT64_MAX,
        .binning = {3, choice % 7 == 0, {INT64_MIN, INT64_MAX}},
    };
    binning_survey(&view.binning, results);
    period_text(&page, results, &view);
    period_json(&(struct json){.out = &report->out}, results, &view);
    period_list_free(&report->log);
    require(!report->out.failed, "out of memory");
    text_free(&report->out);
}

static int read_pieces(struct period_set *set, struct period_options *options, const char *pieces,
                       const char *end, struct error *error)
{
    for (const char *piece = pieces; piece < end; piece += strlen(piece) + 1) {
        if (*piece == 'G')
            options->group_by = piece + 1;
        else if (*piece == 'S')
            options->select = piece + 1;
        else if (*piece == 'A')
            options->aggregate_by = piece + 1;
        else if (*piece != 'C' && set->periods.count < MOST_PERIODS &&
                 period_set_add(set, piece, error) < 0)
            return -1;
    }
    int result = period_set_arrange(set, error);
    for (const char *piece = pieces; result == 0 && piece < end; piece += strlen(piece) + 1)
        if (*piece == 'C')
            result = period_set_add_captures(set, piece + 1, error);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The length chooses the options, so that every byte is free to be text. */
    struct report report = {0};
    struct period_options options = {
        .max_open = size % 4 ? 50 : 2,
        .shortest = size % 5 ? INT64_MIN : 500,
        .longest = INT64_MAX,
        .top = 2,
        .lists_values = true,
        .timelines = size % 11 == 0,
        .take_line = take_line,
        .line_context = &report,
        .order = (enum log_order)(size % 3),
    };
    char *pieces = calloc(size + 1, 1);
    require(pieces, "out of memory");
    memcpy(pieces, data, size);
    struct period_set set = {0};
    struct periods *periods;
    struct error error;
    if (read_pieces(&set, &options, pieces, pieces + size, &error) < 0 ||
        periods_create(&periods, &set, &options, &error) < 0) {
        require(error.kind == ERROR_USAGE, error.message);
    } else {
        measure(periods, &report, size);
        periods_free(periods);
    }
    period_set_free(&set);
    free(pieces);
    return 0;
}
