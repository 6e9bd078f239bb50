#include "analysis/diff/comparison.h"

#include <stdlib.h>

const char *const run_names[RUNS] = {"old", "new"};

static bool take_flow(void *context, const struct chain *complete, uint64_t started)
{
    struct compared_run *run = context;
    for (size_t stage = run->blocks.hop_count + 1; stage--; complete = complete->previous)
        run->times[stage] = complete->time;
    return blocks_add(&run->blocks, run->times, started);
}

static int start_run(struct comparison *comparison, struct compared_run *run,
                     const char *definition, struct flow_limits limits, struct error *error)
{
    struct flow_options options = {limits, .take = take_flow, .context = run};
    if (flow_create(&run->flow, definition, &options, error) < 0)
        return -1;
    comparison->definition = flow_results(run->flow)->definition;
    comparison->hop_count = comparison->definition->stages.count - 1;
    run->times = calloc(comparison->hop_count + 1, sizeof(*run->times));
    if (!run->times || !blocks_start(&run->blocks, comparison->hop_count))
        return error_no_memory(error);
    return 0;
}

int comparisons_add(struct comparisons *list, const char *definition, struct flow_limits limits,
                    struct error *error)
{
    struct comparison *comparison = calloc(1, sizeof(*comparison));
    if (!comparison || !array_push(list, comparison)) {
        free(comparison);
        return error_no_memory(error);
    }
    for (size_t run = 0; run < RUNS; run++)
        if (start_run(comparison, &comparison->runs[run], definition, limits, error) < 0)
            return -1;
    comparison->series = calloc(comparison->hop_count + 1, sizeof(*comparison->series));
    return comparison->series ? 0 : error_no_memory(error);
}

static void free_comparison(struct comparison *comparison)
{
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; comparison->series && i <= comparison->hop_count; i++)
            distribution_free(&comparison->series[i].runs[run]);
        flow_free(comparison->runs[run].flow);
        blocks_free(&comparison->runs[run].blocks);
        free(comparison->runs[run].times);
    }
    free(comparison->series);
    free(comparison);
}

void comparisons_free(struct comparisons *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_comparison(list->items[i]);
    free(list->items);
}

static bool finish(struct comparison *comparison, double chance)
{
    for (struct compared_run *run = comparison->runs; run < comparison->runs + RUNS; run++) {
        flow_advance(run->flow, INT64_MAX);
        run->results = flow_results(run->flow);
    }
    for (size_t i = 0; i <= comparison->hop_count; i++) {
        struct compared_series *series = &comparison->series[i];
        for (size_t run = 0; run < RUNS; run++)
            if (!distribution_start(&series->runs[run], &comparison->runs[run].blocks, i))
                return false;
        for (enum figure figure = 0; figure < REPORTED_FIGURES; figure++)
            series->changes[figure] =
                change_estimate(&series->runs[RUN_OLD], &series->runs[RUN_NEW], figure, chance);
    }
    return true;
}

int comparisons_finish(struct comparisons *list, struct error *error)
{
    size_t intervals = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t hops = list->items[i]->hop_count;
        intervals += REPORTED_FIGURES * (hops + (hops > 1)); /* a lone hop is the total */
    }
    for (size_t i = 0; i < list->count; i++)
        if (!finish(list->items[i], FALSE_ALARM_CHANCE / (double)intervals))
            return error_no_memory(error);
    return 0;
}

enum verdict series_verdict(const struct compared_series *series)
{
    enum verdict verdict = VERDICT_TOO_FEW;
    for (size_t i = 0; i < REPORTED_FIGURES; i++)
        if (series->changes[i].verdict > verdict)
            verdict = series->changes[i].verdict;
    return verdict;
}

bool comparison_is_empty(const struct comparison *comparison)
{
    return !comparison->runs[RUN_OLD].blocks.flows || !comparison->runs[RUN_NEW].blocks.flows;
}
