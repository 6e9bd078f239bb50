#include "analysis/period/period_choices.h"

#include <stdlib.h>

struct chooser {
    struct period_results *results;
    const char *option;
    struct scanner scanner;
    bool lacks_something;
};

static int warn(struct chooser *chooser, struct error *doubt)
{
    chooser->lacks_something = true;
    error_add_before(doubt, "--%s: ", chooser->option);
    return period_warn(&chooser->results->warnings, doubt, chooser->scanner.error);
}

/* Returns 1 with the next item's period, which is NULL if there is no such; 0 at the end; or -1. */
static int next_period(struct chooser *chooser, const struct period **period)
{
    struct scanner *scanner = &chooser->scanner;
    bool is_separated = scanner->at == 0;
    while (scanner_take(scanner, ","))
        is_separated = true;
    if (!*scanner_rest(scanner))
        return 0;

    struct span name;
    if (!is_separated)
        return scanner_expected(scanner, "a comma between the names");
    if (!scanner_take_period_name(scanner, &name))
        return scanner_expected(scanner, "the name of a period");
    struct error doubt;
    *period = period_set_find(chooser->results->set, scanner->source, name, &doubt);
    return *period || warn(chooser, &doubt) == 0 ? 1 : -1;
}

static int warn_of_capture(struct chooser *chooser, const struct period *period, const char *name,
                           struct span span)
{
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < period->captures.count; i++)
        suggestion_offer(&known, period->captures.items[i]->name);
    struct error doubt;
    (void)error_at(&doubt, chooser->scanner.source, span, "period %s has no capture \"%s\"",
                   period->name, name);
    error_add_suggestion(&doubt, &known, "Its captures are");
    if (!period->captures.count)
        error_add_after(&doubt, "\nadd one: --period-captures '%s : %s = $evt.%s'", period->name,
                        name, name);
    return warn(chooser, &doubt);
}

/* A capture with no name of its own is called $evt.oid or the like, so it runs to the comma. */
static int take_capture(struct chooser *chooser, const struct period *period)
{
    struct scanner *scanner = &chooser->scanner;
    if (!scanner_take(scanner, "."))
        return scanner_expected(scanner, "a dot and a capture's name, as in PERIOD.CAPTURE");
    size_t length = strcspn(scanner_rest(scanner), ", \t\r\n");
    if (!length)
        return scanner_expected(scanner, "the name of a capture");
    struct span span = {scanner->at, scanner->at + length};
    scanner->at = span.end;
    if (!period)
        return 0;

    char *name = scanner_copy(scanner, span);
    int result =
        name ? period_groups_add_capture(&chooser->results->groups, period, name, scanner->error)
             : -1;
    if (result == 0)
        result = warn_of_capture(chooser, period, name, span);
    free(name);
    return result;
}

enum choice {
    SELECT,
    AGGREGATE_BY,
    GROUP_BY
};

static int read_list(struct period_results *results, enum choice choice, const char *list,
                     struct error *error)
{
    static const char *const options[] = {"select", "aggregate-by", "group-by"};
    struct chooser chooser = {
        results, options[choice], {.source = list ? list : "", .error = error}};
    const struct period *period;
    int result;
    while ((result = next_period(&chooser, &period)) > 0) {
        if (choice == GROUP_BY && (result = take_capture(&chooser, period)) < 0)
            break;
        if (choice == SELECT && period)
            results->periods[period->index].is_selected = true;
        if (choice == AGGREGATE_BY && period)
            results->periods[period->index].is_aggregating = true;
    }
    /* Groups by the remaining captures would pass for those that were asked for. */
    if (choice == GROUP_BY && chooser.lacks_something)
        results->groups.captures.count = 0;
    return result < 0 ? error_prefix(error, "--%s: ", chooser.option) : 0;
}

static int check_aggregation(struct period_results *results, struct error *error)
{
    const struct period_set *set = results->set;
    for (size_t i = 0; results->options.aggregate_by && i < set->periods.count; i++) {
        const struct period *period = set->periods.items[i];
        bool shows_any = false;
        for (size_t j = 1; j <= period->descendant_count; j++)
            shows_any |= results->periods[i + j].is_selected;
        if (shows_any || !results->periods[i].is_aggregating)
            continue;
        struct error doubt;
        (void)error_usage(
            &doubt,
            "--aggregate-by: no %speriod is inside %s; name an ancestor of those to be shown",
            period->descendant_count ? "selected " : "", period->name);
        if (period_warn(&results->warnings, &doubt, error) < 0)
            return -1;
    }
    return 0;
}

int period_choices_read(struct period_results *results, struct error *error)
{
    const struct period_options *options = &results->options;
    for (size_t i = 0; i < results->set->periods.count; i++) {
        results->periods[i].is_selected = !options->select;
        results->periods[i].is_aggregating = !options->aggregate_by;
    }
    if (read_list(results, SELECT, options->select, error) < 0 ||
        read_list(results, AGGREGATE_BY, options->aggregate_by, error) < 0 ||
        check_aggregation(results, error) < 0)
        return -1;
    return read_list(results, GROUP_BY, options->group_by, error);
}
