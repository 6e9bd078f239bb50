#include "cli/report_options.h"

#include <stdlib.h>

#include "analysis/kernel/kernel_event.h"
#include "cli/period_options.h"
#include "query/suggestion.h"

enum {
    DEFAULT_LIMIT = 10
};

const struct option_spec report_options[] = {
    {"stats", 0, NULL, "tables with percentiles (the default)"},
    {"top", 0, NULL, "list the longest"},
    {"log", 0, NULL, "list every one, as it ends"},
    {"freq", 0, NULL, "histograms"},
    {"table", 0, "NAMES", "only these tables, and with --freq a histogram for each of their rows"},
    {"limit", 0, "N", "rows in a table, and the length of --top (default 10; 0 for all)"},
    {"procname", 0, "GLOBS", "only tasks of these names; every list has commas"},
    {"tid", 0, "LIST", "only these tasks"},
    {"pid", 0, "LIST", "only these processes"},
    {"cpu", 0, "LIST", "only what ended on these CPUs"},
    {"irq", 0, "LIST", "only these hard interrupts"},
    {"softirq", 0, "LIST", "only these soft interrupts, by number or as NET_RX"},
    {"call", 0, "GLOBS", "only these system calls, or block devices"},
    {"operation", 0, "LIST", "only this I/O: open, read, write, sync, block-read and so on"},
    {"min", 0, "US", "leave out shorter ones; in microseconds, or with a unit"},
    {"max", 0, "US", "leave out longer ones"},
    {"minsize", 0, "SIZE", "leave out I/O that moved fewer bytes"},
    {"maxsize", 0, "SIZE", "leave out I/O that moved more"},
    {"freq-resolution", 0, "N", "histograms with N bins of equal width"},
    {"freq-uniform", 0, NULL, "the same bins for all of a table's rows"},
    {"period", 0, "DEFINITION", "a report for each instance of this period; may be repeated"},
    {"period-captures", 0, "LISTS", "values to show with each, as for \"eosin periods\""},
    {"refresh", 0, "DURATION", "a report for each interval of this length"},
    {"max-open", 0, "N", "how many open instances each period keeps (default 1024)"},
    {"max-rows", 0, "N", "rows that a table keeps apart (default 65536)"},
    {"clock-gmt", 0, NULL, "read and write times in UTC, not in local time"},
    {"json", 0, NULL, "write JSON, with times in ns and all rows"},
    {0},
};

/* Sets `index` to the word's place among the names, of which some may be NULL. */
static int choose(const char *word, const char *const *names, size_t count, size_t *index,
                  struct error *error)
{
    struct suggestion known = {.nearest.wanted = word};
    for (*index = 0; *index < count; ++*index) {
        if (names[*index] && strcmp(word, names[*index]) == 0)
            return 0;
        if (names[*index])
            suggestion_offer(&known, names[*index]);
    }
    (void)error_usage(error, "there is no \"%s\"", word);
    error_add_suggestion(error, &known, "The choices are");
    return -1;
}

static int read_topic(struct report_request *request, const struct arguments *arguments,
                      struct error *error)
{
    static const struct report_topic *const topics[] = {&cpu_topic,      &sched_topic, &irq_topic,
                                                        &syscalls_topic, &io_topic,    &mem_topic};
    const char *names[COUNT_OF(topics)];
    size_t index;
    if (!arguments->operand_count)
        return error_usage(error, "name a report and a trace: "
                                  "eosin report cpu|sched|irq|syscalls|io|mem TRACE");
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        names[i] = topics[i]->name;
    if (choose(arguments->operands[0], names, COUNT_OF(names), &index, error) < 0)
        return error_prefix(error, "report: ");
    request->view.topic = request->options.topic = topics[index];
    request->reading = *arguments;
    request->reading.operands++;
    request->reading.operand_count--;
    return 0;
}

static int check_relevance(const struct report_topic *topic, const struct arguments *arguments,
                           struct error *error)
{
    static const struct {
        const char *option;
        enum report_choice needs;
    } rules[] = {
        {"procname", BY_TASK}, {"tid", BY_TASK},
        {"pid", BY_TASK},      {"irq", BY_IRQ},
        {"softirq", BY_IRQ},   {"call", BY_CALL},
        {"operation", BY_IO},  {"minsize", BY_IO},
        {"maxsize", BY_IO},    {"min", BY_DURATION},
        {"max", BY_DURATION},  {"freq-resolution", BY_DURATION},
        {"freq", BY_DURATION}, {"freq-uniform", BY_DURATION},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (option_given(arguments, rules[i].option) && !(topic->choices & rules[i].needs))
            return error_usage(error, "--%s means nothing for report %s; leave it out",
                               rules[i].option, topic->name);
    return 0;
}

typedef int word_taker(struct report_request *request, void *list, const char *word,
                       struct error *error);

static int take_pattern(struct report_request *request, void *list, const char *word,
                        struct error *error)
{
    (void)request;
    return array_push(&((struct pattern_list *)list)->patterns, word) ? 0 : error_no_memory(error);
}

static int take_number(struct report_request *request, void *list, const char *word,
                       struct error *error)
{
    const char *names[16];
    uint64_t number;
    size_t index;
    if (list == &request->options.filter.soft_irqs && (*word < '0' || *word > '9')) {
        for (size_t i = 0; i < COUNT_OF(names); i++)
            names[i] = kernel_softirq_name((int64_t)i);
        if (choose(word, names, COUNT_OF(names), &index, error) < 0)
            return -1;
        number = index;
    } else if (parse_count(word, &number, error) < 0) {
        return -1;
    }
    int64_t kept = number > INT64_MAX ? INT64_MAX : (int64_t)number;
    return array_push(&((struct number_list *)list)->numbers, kept) ? 0 : error_no_memory(error);
}

static int take_operation(struct report_request *request, void *list, const char *word,
                          struct error *error)
{
    (void)request;
    const char *names[SAMPLE_BLOCK_OTHER + 1] = {0};
    size_t index;
    for (size_t i = SAMPLE_OPEN; i < COUNT_OF(names); i++)
        names[i] = sample_kind_name((enum sample_kind)i);
    if (choose(word, names, COUNT_OF(names), &index, error) < 0)
        return -1;
    *(uint32_t *)list |= 1U << index;
    return 0;
}

static int take_table(struct report_request *request, void *list, const char *word,
                      struct error *error)
{
    const char *names[REPORT_MOST_TABLES] = {0};
    size_t index;
    for (size_t i = 0; request->options.topic->tables[i].key; i++)
        names[i] = request->options.topic->tables[i].key;
    if (choose(word, names, COUNT_OF(names), &index, error) < 0)
        return -1;
    *(unsigned *)list |= 1U << index;
    return 0;
}

static int read_list(struct report_request *request, const char *name, word_taker *take, void *list,
                     struct error *error)
{
    const char *value;
    for (size_t at = 0; (value = option_next(&request->reading, name, &at));) {
        char *rest = arena_string(&request->arena, value);
        if (!rest)
            return error_no_memory(error);
        while (rest)
            if (take(request, list, strsep(&rest, ","), error) < 0)
                return error_prefix(error, "--%s: ", name);
    }
    return 0;
}

static int read_filter(struct report_request *request, const struct arguments *arguments,
                       struct error *error)
{
    struct report_filter *filter = &request->options.filter;
    uint64_t smallest = 0, largest = INT64_MAX;
    filter->longest = INT64_MAX;
    if (read_list(request, "procname", take_pattern, &filter->task_names, error) < 0 ||
        read_list(request, "call", take_pattern, &filter->calls, error) < 0 ||
        read_list(request, "tid", take_number, &filter->tids, error) < 0 ||
        read_list(request, "pid", take_number, &filter->pids, error) < 0 ||
        read_list(request, "cpu", take_number, &filter->cpus, error) < 0 ||
        read_list(request, "irq", take_number, &filter->hard_irqs, error) < 0 ||
        read_list(request, "softirq", take_number, &filter->soft_irqs, error) < 0 ||
        read_list(request, "operation", take_operation, &filter->kinds, error) < 0 ||
        option_duration_bound(arguments, "min", &filter->shortest, error) < 0 ||
        option_duration_bound(arguments, "max", &filter->longest, error) < 0 ||
        option_size(arguments, "minsize", &smallest, error) < 0 ||
        option_size(arguments, "maxsize", &largest, error) < 0)
        return -1;
    if (filter->shortest > filter->longest || smallest > largest)
        return error_usage(error, "%s, so nothing could be left",
                           smallest > largest ? "--minsize is more than --maxsize"
                                              : "--min is more than --max");
    filter->smallest = smallest > INT64_MAX ? INT64_MAX : (int64_t)smallest;
    filter->largest = largest > INT64_MAX ? INT64_MAX : (int64_t)largest;
    return 0;
}

static int read_view(struct report_request *request, const struct arguments *arguments,
                     struct error *error)
{
    struct report_view *view = &request->view;
    struct report_options *options = &request->options;
    bool as_json = option_given(arguments, "json"), top = option_given(arguments, "top");
    bool has_bins = option_given(arguments, "freq-resolution");
    view->gmt = option_given(arguments, "clock-gmt");
    view->bins_are_uniform = option_given(arguments, "freq-uniform");
    view->freq = has_bins || view->bins_are_uniform || option_given(arguments, "freq");
    view->top = top && view->topic->choices & BY_DURATION;
    view->limit_is_chosen = option_given(arguments, "limit");
    view->tables_are_chosen = option_given(arguments, "table");

    /* The top of these two is, first of all, their table of tasks. */
    view->stats = option_given(arguments, "stats") ||
                  (top ? view->topic == &cpu_topic || view->topic == &mem_topic
                       : !view->freq && !option_given(arguments, "log"));

    uint64_t bins = DEFAULT_BINS, limit = DEFAULT_LIMIT;
    if (option_count(arguments, "freq-resolution", &bins, error) < 0 ||
        option_count(arguments, "limit", &limit, error) < 0 ||
        read_list(request, "table", take_table, &options->tables, error) < 0)
        return -1;
    if (bins < 1 || bins > MOST_BINS)
        return error_usage(error, "--freq-resolution: give from 1 to %d bins", MOST_BINS);
    view->bin_count = has_bins || view->bins_are_uniform || as_json ? (size_t)bins : 0;
    limit = limit ? limit : UINT64_MAX;
    view->limit = as_json && !view->limit_is_chosen ? UINT64_MAX : limit;
    options->shown_rows = view->limit;
    options->top = view->top ? limit : 0;
    if (!view->tables_are_chosen && (as_json || view->stats || view->freq))
        options->tables = ~0U;
    return 0;
}

static int read_split(struct report_request *request, const struct arguments *arguments,
                      struct error *error)
{
    struct report_options *options = &request->options;
    options->max_open = REPORT_DEFAULT_MAX_OPEN;
    options->max_rows = REPORT_DEFAULT_MAX_ROWS;
    if (option_count(arguments, "max-open", &options->max_open, error) < 0 ||
        option_count(arguments, "max-rows", &options->max_rows, error) < 0 ||
        option_duration(arguments, "refresh", &options->interval, error) < 0)
        return -1;
    if (!options->max_open || !options->max_rows)
        return error_usage(error, "--%s: give 1 or more",
                           options->max_open ? "max-rows" : "max-open");
    if (option_given(arguments, "refresh") && options->interval <= 0)
        return error_usage(error, "--refresh: give a duration above 0");
    if (!option_given(arguments, "period"))
        return option_given(arguments, "period-captures")
                   ? error_usage(error, "--period-captures needs a --period to capture from")
                   : 0;
    if (options->interval)
        return error_usage(error, "--refresh and --period both split the report; choose one");
    options->periods = &request->periods;
    return period_set_from_options(&request->periods, arguments, error);
}

int report_request_read(struct report_request *request, const struct arguments *arguments,
                        struct error *error)
{
    if (read_topic(request, arguments, error) < 0 ||
        check_relevance(request->options.topic, arguments, error) < 0 ||
        read_filter(request, arguments, error) < 0 || read_view(request, arguments, error) < 0)
        return -1;
    return read_split(request, arguments, error);
}

void report_request_free(struct report_request *request)
{
    report_filter_free(&request->options.filter);
    period_set_free(&request->periods);
    arena_free(&request->arena);
}
