#include "analysis/period/periods.h"

#include <stdlib.h>

#include "analysis/period/period_choices.h"

enum {
    FEWEST_GROUPS = 1000, /* for which there is room, however few instances may be open */
    VALUES_PER_OPEN = 16  /* listed for bins, for each instance that may be open */
};

struct periods {
    struct period_results results;
    struct period_matcher *matcher;
    struct period_log log;

    bool aggregates, needs_whole_trees;
    uint64_t most_held, value_room;
    int64_t lost_until; /* the latest end of the losses so far */
};

static int add_line(struct periods *periods, struct period_record *line, struct error *error)
{
    if (periods->results.options.order == LOG_BY_BEGIN)
        return period_log_hold(&periods->log, line, error);
    return period_log_write(&periods->log, line, error);
}

/* Covers the descendants of one period that are in the group in hand, or all if there is none. */
static int add_aggregate(struct periods *periods, const struct instance *ancestor,
                         const struct period *period, const struct period_group *group,
                         struct error *error)
{
    struct measure durations = {0};
    bool counted = true;
    for (const struct instance *at = ancestor; counted && at; at = instance_walk(ancestor, at))
        if (at->period == period && (!group || at->mark == ancestor->mark))
            counted = figures_add(&durations.figures, instance_duration(at));
    struct sample sample = sample_of_durations(&durations);
    struct period_aggregate aggregate = {period, group, sample_digest(&sample)};
    figures_free(&durations.figures);

    /* The tally knows also of those that were shed. */
    const struct tally *tally = &ancestor->tallies[period->index - ancestor->period->index - 1];
    if (aggregate.digest.count < tally->count) {
        periods->results.rough_lines++;
        aggregate.digest.count = tally->count;
        aggregate.digest.total = (double)tally->time;
        aggregate.digest.figures[DIGEST_MEAN] = (double)tally->time / (double)tally->count;
    }

    struct period_record *line = counted ? period_record_create(ancestor) : NULL;
    if (!line || !(line->aggregate = malloc(sizeof(aggregate)))) {
        period_record_free(line);
        return error_no_memory(error);
    }
    *line->aggregate = aggregate;
    return add_line(periods, line, error);
}

static int add_aggregates(struct periods *periods, const struct instance *ancestor,
                          const struct period_group *group, struct error *error)
{
    const struct period_results *results = &periods->results;
    size_t index = ancestor->period->index;
    if (!periods->aggregates || !results->periods[index].is_aggregating)
        return 0;
    for (size_t i = 0; i < ancestor->period->descendant_count; i++)
        if (results->periods[index + 1 + i].is_selected && ancestor->tallies[i].count &&
            add_aggregate(periods, ancestor, results->set->periods.items[index + 1 + i], group,
                          error) < 0)
            return -1;
    return 0;
}

static int count_in_groups(struct periods *periods, struct instance *root, struct error *error)
{
    struct period_groups *groups = &periods->results.groups;
    if (!period_groups_take_tree(groups, root))
        return error_no_memory(error);
    for (const struct period_group *group;;) {
        if (!period_groups_count_next(groups, &group, &periods->value_room))
            return error_no_memory(error);
        if (!group)
            return 0;
        for (size_t i = 0; periods->aggregates && i < groups->members.count; i++)
            if (add_aggregates(periods, groups->members.items[i], group, error) < 0)
                return -1;
    }
}

/* Only now is it known that nothing above the root's descendants was left open or left out. */
static int count_tree(struct periods *periods, struct instance *root, struct error *error)
{
    struct period_results *results = &periods->results;
    bool logs = results->options.take_line && results->options.order == LOG_BY_HIERARCHY;
    for (struct instance *at = root; at; at = instance_walk(root, at)) {
        results->shed += at->shed;
        if (at->period->descendant_count &&
            !period_row_add_ancestor(&results->rows[at->period->index], at, &periods->value_room))
            return error_no_memory(error);
        if (logs && add_line(periods, period_record_create(at), error) < 0)
            return -1;
    }
    return results->groups.captures.count ? count_in_groups(periods, root, error) : 0;
}

static int count_instance(struct periods *periods, const struct instance *complete,
                          struct error *error)
{
    struct period_results *results = &periods->results;
    const struct period_options *options = &results->options;
    struct period_result *result = &results->periods[complete->period->index];
    int64_t duration = instance_duration(complete);

    /* Every loss that is known has begun by now, so only the instance's beginning matters. */
    bool uncertain = results->losses && periods->lost_until >= complete->begin;
    result->uncertain += uncertain;
    if (!measure_add(&results->rows[complete->period->index].durations, duration,
                     &periods->value_room) ||
        (options->timelines && !timeline_add(&result->timeline, complete->begin, duration)) ||
        (options->top && result->is_selected &&
         !period_top_offer(&results->top, complete, uncertain)))
        return error_no_memory(error);

    if (!options->take_line || options->order == LOG_BY_HIERARCHY)
        return 0;
    if (periods->aggregates)
        return results->groups.captures.count ? 0 : add_aggregates(periods, complete, NULL, error);
    return result->is_selected ? add_line(periods, period_record_create(complete), error) : 0;
}

static bool is_needed_later(const struct periods *periods, const struct instance *instance)
{
    return periods->needs_whole_trees || instance->period->descendant_count;
}

static int observe(void *context, struct instance *complete, struct error *error)
{
    struct periods *periods = context;
    const struct period_options *options = &periods->results.options;
    int64_t duration = instance_duration(complete);
    if (duration < options->shortest || duration > options->longest) {
        periods->results.periods[complete->period->index].filtered++;
        return 0;
    }
    if (count_instance(periods, complete, error) < 0)
        return -1;
    if (!complete->parent)
        return count_tree(periods, complete, error);

    instance_tally_in_parent(complete);
    return is_needed_later(periods, complete) ||
           (options->top && complete->parent->shown_children++ < MOST_SHOWN_DESCENDANTS);
}

/* The oldest go first: they are the likeliest never to end, and nothing is lost by those. */
static void shed_held(struct periods *periods)
{
    const struct period_set *set = periods->results.set;
    for (size_t i = 0; i < set->periods.count; i++) {
        struct instance *open = period_matcher_oldest(periods->matcher, set->periods.items[i]);
        for (; open && period_matcher_held(periods->matcher) > periods->most_held / 2;
             open = open->newer) {
            for (struct instance *at = open; (at = instance_walk(open, at));)
                open->shed += at->shed + is_needed_later(periods, at);
            period_matcher_release_held(periods->matcher, open);
        }
    }
}

/* Returns the lowest number that a line may yet have. */
static uint64_t first_undecided(const struct periods *periods)
{
    const struct period_results *results = &periods->results;
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < results->set->periods.count; i++) {
        const struct period *period = results->set->periods.items[i];
        bool holds_back = results->periods[i].is_selected;
        if (periods->aggregates)
            holds_back = results->groups.captures.count ? !period->parent
                                                        : results->periods[i].is_aggregating;
        const struct instance *oldest = period_matcher_oldest(periods->matcher, period);
        if (holds_back && oldest && oldest->number < first)
            first = oldest->number;
    }
    return first;
}

int periods_offer(struct periods *periods, const struct item *item, struct error *error)
{
    struct period_results *results = &periods->results;
    const struct event *event = item->event;
    if (!event) {
        if (item->notice->is_loss &&
            (!results->losses++ || item->notice->end > periods->lost_until))
            periods->lost_until = item->notice->end;
        return 0;
    }
    if (event->class->replayed)
        return 0;
    if (!results->event_count++)
        results->first_time = event->time;
    results->last_time = event->time;

    int closed = period_matcher_offer(periods->matcher, event, error);
    if (closed <= 0)
        return closed;
    if (period_matcher_held(periods->matcher) > periods->most_held)
        shed_held(periods);
    if (periods->log.waiting.count)
        return period_log_release(&periods->log, first_undecided(periods), error);
    return 0;
}

int periods_end_log(struct periods *periods, struct error *error)
{
    return period_log_end(&periods->log, error);
}

static uint64_t times_at_most(uint64_t a, uint64_t b)
{
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static int prepare(struct periods *periods, const struct period_set *set,
                   const struct period_options *options, struct error *error)
{
    struct period_results *results = &periods->results;
    *results = (struct period_results){
        .set = set,
        .options = *options,
        .periods = calloc(set->periods.count + 1, sizeof(*results->periods)),
        .rows = calloc(set->periods.count + 1, sizeof(*results->rows)),
        .groups = {set, options->max_open > FEWEST_GROUPS ? options->max_open : FEWEST_GROUPS},
        .top = {options->top},
    };
    if (!results->periods || !results->rows)
        return error_no_memory(error);
    if (period_choices_read(results, error) < 0)
        return -1;

    periods->aggregates = periods_log_aggregates(options);
    periods->needs_whole_trees = periods->aggregates || results->groups.captures.count ||
                                 (options->take_line && options->order == LOG_BY_HIERARCHY);
    periods->most_held = times_at_most(options->max_open, set->periods.count);
    periods->log =
        (struct period_log){options->take_line, options->line_context, periods->most_held};
    periods->value_room =
        options->lists_values ? times_at_most(options->max_open, VALUES_PER_OPEN) : 0;
    return period_matcher_create(&periods->matcher, set, options->max_open, observe, periods,
                                 error);
}

int periods_create(struct periods **out, const struct period_set *set,
                   const struct period_options *options, struct error *error)
{
    struct periods *periods = calloc(1, sizeof(*periods));
    if (!periods)
        return error_no_memory(error);
    if (prepare(periods, set, options, error) < 0) {
        periods_free(periods);
        return -1;
    }
    *out = periods;
    return 0;
}

void periods_free(struct periods *periods)
{
    if (!periods)
        return;
    struct period_results *results = &periods->results;
    period_matcher_free(periods->matcher);
    period_log_free(&periods->log);
    period_top_free(&results->top);
    period_groups_free(&results->groups);
    period_warnings_free(&results->warnings);
    period_rows_free(results->rows, results->set);
    for (size_t i = 0; results->periods && i < results->set->periods.count; i++)
        timeline_free(&results->periods[i].timeline);
    free(results->periods);
    free(results->rows);
    free(periods);
}

int periods_check_names(struct periods *periods, const struct class_list *classes,
                        struct error *error)
{
    return period_set_check(periods->results.set, classes, &periods->results.warnings, error);
}

const struct period_results *periods_results(struct periods *periods)
{
    struct period_results *results = &periods->results;
    for (size_t i = 0; i < results->set->periods.count; i++)
        results->periods[i].counts =
            *period_matcher_counts(periods->matcher, results->set->periods.items[i]);
    results->has_all_values = periods->value_room > 0;
    period_groups_sort(&results->groups);
    period_top_settle(&results->top);
    return results;
}
