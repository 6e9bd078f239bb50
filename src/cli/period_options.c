#include "cli/period_options.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/html_report.h"

enum {
    DEFAULT_LIMIT = 10,
    OVERVIEW_LIMIT = 3
};

const struct option_spec period_options[] = {
    {"period", 0, "DEFINITION", "a period to measure; may be repeated"},
    {"period-captures", 0, "LISTS",
     "values to show and to group by, as in 'upd : sym = $evt.sym : ok = $evt.ok'"},
    {"stats", 0, NULL, "the figures of each period, and of each inside its ancestors"},
    {"top", 0, NULL, "list the slowest instances"},
    {"log", 0, NULL, "list every instance"},
    {"freq", 0, NULL, "histograms with bins of equal width"},
    {"group-by", 0, "CAPTURES",
     "repeat the figures for each value of these, as in pkt.venue,upd.sym"},
    {"select", 0, "PERIODS", "show only these"},
    {"aggregate-by", 0, "PERIOD",
     "show what is inside only this one; with --log and --select, for each of its instances"},
    {"order-by", 0, "ORDER", "of the log: time (by beginning; the default), end, or hierarchy"},
    {"limit", 0, "N", "how many of the slowest to list (default 10; 0 for all)"},
    {"min-duration", 0, "US", "leave out shorter instances; in microseconds, or with a unit"},
    {"max-duration", 0, "US", "leave out longer ones"},
    {"min", 0, "US", "as --min-duration, and the histograms begin there"},
    {"max", 0, "US", "as --max-duration, and the histograms end there"},
    {"freq-resolution", 0, "N", "how many bins (default 20)"},
    {"freq-uniform", 0, NULL, "give histograms of one kind the same bins"},
    {"freq-series", 0, NULL,
     "that, and in JSON a table for each period with a column for each group"},
    {"max-open", 0, "N", "how many open instances each period keeps (default 262144)"},
    {"json", 0, NULL, "write JSON, with times in ns"},
    {"timerange", 0, "RANGE", "--begin and --end in one: '[10:15:09, 10:15:12.5]'"},
    {"gmt", 0, NULL, "read and write times in UTC, not in local time"},
    {0},
};

/* Those of lttng-analyses, so that what was unambiguous there stays so. */
const char *const period_shortened_options[] = {
    "aggregate-by",
    "begin",
    "cpu",
    "debug",
    "end",
    "freq",
    "freq-resolution",
    "freq-series",
    "freq-uniform",
    "gmt",
    "group-by",
    "limit",
    "log",
    "max",
    "max-duration",
    "min",
    "min-duration",
    "no-color",
    "no-intersection",
    "no-progress",
    "order-by",
    "period",
    "period-begin",
    "period-begin-key",
    "period-captures",
    "period-end",
    "period-end-key",
    "period-key-value",
    "progress-use-size",
    "refresh",
    "select",
    "skip-validation",
    "stats",
    "timerange",
    "top",
    "version",
    NULL,
};

static int add_older_period(struct period_set *set, const struct arguments *arguments,
                            struct error *error)
{
    if (!option_given(arguments, "period-begin"))
        return error_usage(
            error,
            "no period was given. Describe one, as in\n"
            "  --period 'call : $evt.$name == \"app:call\" :\n"
            "            $evt.$name == \"app:reply\" && $evt.id == $begin.$evt.id'\n"
            "\"eosin info\" lists a trace's events; \"eosin periods --help\" has the grammar.");
    struct text definition = {0};
    period_older_definition(&definition, arguments);
    int result = definition.failed ? error_no_memory(error)
                                   : period_set_add(set, text_string(&definition), error);
    text_free(&definition);
    return result;
}

int period_set_from_options(struct period_set *set, const struct arguments *arguments,
                            struct error *error)
{
    bool is_new_style =
        option_given(arguments, "period") || option_given(arguments, "period-captures");
    for (const struct option_spec *spec = period_older_options; spec->name; spec++)
        if (is_new_style && strncmp(spec->name, "period-", 7) == 0 &&
            option_given(arguments, spec->name))
            return error_usage(error,
                               "--%s cannot be mixed with --period or --period-captures; write "
                               "that period with --period too",
                               spec->name);

    const char *value;
    for (size_t at = 0; (value = option_next(arguments, "period", &at));)
        if (period_set_add(set, value, error) < 0)
            return -1;
    if ((!set->periods.count && add_older_period(set, arguments, error) < 0) ||
        period_set_arrange(set, error) < 0)
        return -1;
    for (size_t at = 0; (value = option_next(arguments, "period-captures", &at));)
        if (period_set_add_captures(set, value, error) < 0)
            return -1;
    return 0;
}

/* Returns the values of a repeated option as one list, or NULL if there is nothing in it. */
static const char *joined(struct period_request *request, const struct arguments *arguments,
                          const char *name)
{
    struct text list = {0};
    const char *value;
    for (size_t at = 0; (value = option_next(arguments, name, &at));)
        text_format(&list, "%s%s", list.length ? "," : "", value);
    value = list.length ? arena_string(&request->arena, text_string(&list)) : NULL;
    request->arena.failed |= list.failed;
    text_free(&list);
    return value;
}

/* A bound between two nanoseconds is moved inward, so that it admits the same durations. */
int option_duration_bound(const struct arguments *arguments, const char *name, int64_t *ns,
                          struct error *error)
{
    const char *value = option_value(arguments, name);
    if (!value)
        return 0;
    char *end;
    double exact = strtod(value, &end) * NS_PER_US;
    if (*end || end == value || isnan(exact))
        return option_duration(arguments, name, ns, error);
    if (fabs(exact - round(exact)) > 1e-4)
        exact = strncmp(name, "min", 3) == 0 ? ceil(exact) : floor(exact);
    *ns = llround(fmax(fmin(exact, 0x1p62), -0x1p62));
    return 0;
}

static int read_durations(struct period_request *request, const struct arguments *arguments,
                          struct error *error)
{
    struct period_options *options = &request->options;
    struct bin_range *fixed = &request->view.binning.fixed;
    options->shortest = fixed->low = INT64_MIN;
    options->longest = fixed->high = INT64_MAX;
    if (option_duration_bound(arguments, "min-duration", &options->shortest, error) < 0 ||
        option_duration_bound(arguments, "max-duration", &options->longest, error) < 0 ||
        option_duration_bound(arguments, "min", &fixed->low, error) < 0 ||
        option_duration_bound(arguments, "max", &fixed->high, error) < 0)
        return -1;
    options->shortest = fixed->low > options->shortest ? fixed->low : options->shortest;
    options->longest = fixed->high < options->longest ? fixed->high : options->longest;
    return 0;
}

static int read_order(enum log_order *order, const char *value, struct error *error)
{
    static const char *const names[] = {
        [LOG_BY_BEGIN] = "time", [LOG_BY_END] = "end", [LOG_BY_HIERARCHY] = "hierarchy"};
    struct suggestion known = {.nearest.wanted = value};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *order = (enum log_order)i;
        if (!value || strcmp(value, names[i]) == 0)
            return 0;
        suggestion_offer(&known, names[i]);
    }
    (void)error_usage(error, "--order-by: there is no order \"%s\"", value);
    error_add_suggestion(error, &known, "The orders are");
    return -1;
}

static int read_views(struct period_request *request, const struct arguments *arguments,
                      struct error *error)
{
    struct period_view *view = &request->view;
    bool top = option_given(arguments, "top");
    view->series = option_given(arguments, "freq-series");
    view->binning.is_uniform = view->series || option_given(arguments, "freq-uniform");
    view->freq = view->binning.is_uniform || option_given(arguments, "freq");
    view->stats = option_given(arguments, "stats");
    view->gmt = option_given(arguments, "gmt");
    view->overview = !top && !view->stats && !view->freq && !option_given(arguments, "log") &&
                     !option_given(arguments, "json");

    uint64_t bins = DEFAULT_BINS, limit = view->overview ? OVERVIEW_LIMIT : DEFAULT_LIMIT,
             page_limit = HTML_DEFAULT_TOP;
    if (option_count(arguments, "freq-resolution", &bins, error) < 0 ||
        option_count(arguments, "limit", &limit, error) < 0 ||
        option_count(arguments, "limit", &page_limit, error) < 0)
        return -1;
    if (bins < 1 || bins > MOST_BINS)
        return error_usage(error, "--freq-resolution: give from 1 to %d bins", MOST_BINS);
    view->binning.count = (size_t)bins;
    if (top || view->overview)
        view->top = limit ? limit : UINT64_MAX;
    request->page_view = (struct period_view){
        .charts = true, .top = page_limit ? page_limit : UINT64_MAX, .gmt = view->gmt};

    const char *page = option_value(arguments, "html");
    request->options.top = page ? request->page_view.top : view->top;
    request->options.timelines = page != NULL;
    request->options.lists_values = view->freq;
    return page ? html_report_check(page, error) : 0;
}

static const char *trimmed(struct arena *arena, const char *begin, const char *end)
{
    begin += strspn(begin, " ");
    while (end > begin && end[-1] == ' ')
        end--;
    return arena_string_bytes(arena, begin, (size_t)(end - begin));
}

static bool add_option(struct arguments *arguments, const struct option_spec *spec,
                       const char *value)
{
    return value && array_push(&arguments->options, (struct given_option){spec, value});
}

/* The last of an option counts, so what is added here overrides --begin and --end. */
static int translate_times(struct period_request *request, const struct arguments *arguments,
                           struct error *error)
{
    static const struct option_spec begin = {"begin"}, end = {"end"}, gmt = {"clock-gmt"};
    struct arguments *reading = &request->reading;
    *reading = (struct arguments){.operands = arguments->operands,
                                  .operand_count = arguments->operand_count};
    bool added = !request->view.gmt || add_option(reading, &gmt, "");
    for (size_t i = 0; added && i < arguments->options.count; i++)
        added = array_push(&reading->options, arguments->options.items[i]);
    if (!added)
        return error_no_memory(error);

    const char *range = option_value(arguments, "timerange");
    if (!range)
        return 0;
    const char *comma = strchr(range, ','), *close = strrchr(range, ']');
    if (*range != '[' || !comma || !close || close[1])
        return error_usage(
            error, "--timerange: \"%s\" is not a range; write '[10:15:09, 10:15:12.5]'", range);
    if (!add_option(reading, &begin, trimmed(&request->arena, range + 1, comma)) ||
        !add_option(reading, &end, trimmed(&request->arena, comma + 1, close)))
        return error_no_memory(error);
    return 0;
}

int period_request_read(struct period_request *request, const struct arguments *arguments,
                        struct error *error)
{
    struct period_options *options = &request->options;
    if (option_given(arguments, "refresh"))
        return error_usage(error, "--refresh cannot be used with periods; choose a span with "
                                  "--begin and --end, or see latency over time with --html");
    options->max_open = PERIOD_DEFAULT_MAX_OPEN;
    options->select = joined(request, arguments, "select");
    options->aggregate_by = joined(request, arguments, "aggregate-by");
    options->group_by = joined(request, arguments, "group-by");
    if (period_set_from_options(&request->set, arguments, error) < 0 ||
        read_durations(request, arguments, error) < 0 ||
        read_views(request, arguments, error) < 0 ||
        read_order(&options->order, option_value(arguments, "order-by"), error) < 0 ||
        option_count(arguments, "max-open", &options->max_open, error) < 0 ||
        translate_times(request, arguments, error) < 0)
        return -1;
    if (!options->max_open)
        return error_usage(error,
                           "--max-open: with room for no instance, none could end; give 1 or more");
    return request->arena.failed ? error_no_memory(error) : 0;
}

void period_request_free(struct period_request *request)
{
    period_set_free(&request->set);
    arguments_free(&request->reading);
    arena_free(&request->arena);
}
