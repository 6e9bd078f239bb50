/*
 * A percentile is known only to within 0.1%, but which side of the limit it is on is known exactly,
 * from the number of flows on that side. So no verdict depends on the histogram's rounding.
 */
#include "analysis/rule/rule_windows.h"

#include <math.h>

/* Only a window with a flow in it is ever opened, so empty ones cost nothing. */
static void open_window(struct rule_watch *watch, struct rule_scene *scene)
{
    struct rule_window *window = &watch->window;
    int64_t length = watch->rule->window;
    window->begin = scene->first;
    window->last = INT64_MAX;
    if (length) {
        uint64_t elapsed = (uint64_t)scene->now - (uint64_t)scene->first;
        window->begin = scene->now - (int64_t)(elapsed % (uint64_t)length);
        window->last = time_plus(window->begin, length - 1);
    }
    scene_wake_after(scene, window->last);
}

static bool rank_is_broken(const struct rule_definition *rule, const struct rule_window *window)
{
    uint64_t count = window->figures.count, rank = figures_rank(count, rule->per_mille);
    return rule->below ? window->beyond >= rank : count - window->beyond < rank;
}

/* NaN if there are too few flows. */
static double figure_of(const struct rule_definition *rule, const struct figures *figures)
{
    if (rule->figure == RULE_COUNT)
        return (double)figures->count;
    if (rule->figure == RULE_MEAN)
        return figures_mean(figures);
    if (rule->figure == RULE_STDEV)
        return figures_stdev(figures);

    int64_t value = figures_percentile(figures, rule->per_mille);
    if (rule_is_broken_by(rule, value))
        return (double)value;
    /* It is asked for only when broken, so rounding put it on the wrong side. */
    return (double)rule->limit + (rule->or_equal ? 0 : rule->below ? -1 : 1);
}

static bool is_broken(const struct rule_definition *rule, const struct rule_window *window)
{
    if (rule->figure == RULE_RANK)
        return rank_is_broken(rule, window);
    double value = figure_of(rule, &window->figures), limit = (double)rule->limit;
    return rule_is_broken_by_order(rule, (value > limit) - (value < limit));
}

/* Whether further flows can only move the figure towards a violation. */
static bool cannot_recover(const struct rule_definition *rule)
{
    if (rule->figure == RULE_RANK)
        return rule->per_mille == (rule->below ? 0 : 1000);
    return rule->figure == RULE_COUNT && !rule->below;
}

static struct violation describe(const struct rule_watch *watch, const struct rule_scene *scene)
{
    const struct rule_window *window = &watch->window;
    bool is_over = scene->now > window->last;
    return (struct violation){
        .begin = window->begin,
        .end = is_over ? window->last + 1 : scene->now,
        .value = figure_of(watch->rule, &window->figures),
        .flows = window->figures.count,
        .chain = window->worst,
        .length = watch->stage_count,
        .cut_short = !is_over,
    };
}

int windows_add(struct rule_watch *watch, struct rule_scene *scene, struct chain *complete,
                int64_t duration, struct error *error)
{
    const struct rule_definition *rule = watch->rule;
    struct rule_window *window = &watch->window;
    if (!window->worst)
        open_window(watch, scene);
    if (!figures_add(&window->figures, duration))
        return error_no_memory(error);
    window->beyond += rule_is_broken_by(rule, duration);

    if (!window->worst ||
        (rule->below ? duration < window->worst_duration : duration > window->worst_duration)) {
        flow_matcher_release(watch->matcher, window->worst);
        window->worst = chain_hold(complete);
        window->worst_duration = duration;
    }
    if (!watch->announced && cannot_recover(rule) && is_broken(rule, window))
        return watch_announce(watch, scene, describe(watch, scene), error);
    return 0;
}

int windows_catch_up(struct rule_watch *watch, struct rule_scene *scene, bool at_end,
                     struct error *error)
{
    struct rule_window *window = &watch->window;
    if (!window->worst)
        return 0;
    if (!at_end && scene->now <= window->last) {
        scene_wake_after(scene, window->last);
        return 0;
    }
    int result = 0;
    if (watch->rule->figure != RULE_STDEV || !isnan(figures_stdev(&window->figures))) {
        watch->counts.judged++;
        if (is_broken(watch->rule, window))
            result = watch_conclude(watch, scene, describe(watch, scene), error);
    }
    flow_matcher_release(watch->matcher, window->worst);
    figures_free(&window->figures);
    *window = (struct rule_window){0};
    return result;
}
