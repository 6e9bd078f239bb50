#include "analysis/rule/rule_events.h"

#include <stdlib.h>

#include "base/glob.h"

static struct chain *copy_after(struct rule_scene *scene, struct chain *previous,
                                const struct event *event)
{
    return chain_create(&scene->store, previous, event, event->time, &(struct key){0});
}

static int judge_event(struct rule_watch *watch, struct rule_scene *scene,
                       const struct event *event, struct error *error)
{
    struct violation violation = {.begin = event->time, .end = event->time, .length = 1};
    if (!(violation.chain = copy_after(scene, NULL, event)))
        return error_no_memory(error);
    int result = watch_conclude(watch, scene, violation, error);
    chain_release(&scene->store, violation.chain);
    return result;
}

/* The gap up to `end`, which is later than its beginning. */
static struct violation describe_gap(const struct rule_watch *watch, const struct rule_scene *scene,
                                     int64_t end)
{
    return (struct violation){
        .begin = watch->gap.begin,
        .end = end,
        .value = (double)time_between(watch->gap.begin, end),
        .chain = watch->gap.after,
        .length = 1,
        .uncertain = scene_lost_between(scene, watch->gap.begin, end - 1),
        .cut_short = true,
    };
}

static int end_long_gap(struct rule_watch *watch, struct rule_scene *scene,
                        const struct event *event, struct error *error)
{
    struct violation violation = describe_gap(watch, scene, scene->now);
    if (!(violation.chain = copy_after(scene, watch->gap.after, event)))
        return error_no_memory(error);
    violation.length = 2;
    violation.cut_short = false;
    int result = watch_conclude(watch, scene, violation, error);
    chain_release(&scene->store, violation.chain);
    return result;
}

static int begin_gap(struct rule_watch *watch, struct rule_scene *scene, const struct event *event,
                     struct error *error)
{
    if (watch->announced && end_long_gap(watch, scene, event, error) < 0)
        return -1;
    chain_release(&scene->store, watch->gap.after);
    watch->gap = (struct rule_gap){copy_after(scene, NULL, event), scene->now};
    watch->counts.judged++;
    scene_wake_after(scene, time_plus(scene->now, watch->rule->limit));
    return watch->gap.after ? 0 : error_no_memory(error);
}

int gap_catch_up(struct rule_watch *watch, struct rule_scene *scene, bool at_end,
                 struct error *error)
{
    if (!watch->gap.after)
        return 0;
    int64_t deadline = time_plus(watch->gap.begin, watch->rule->limit);
    if (scene->now <= deadline) {
        scene_wake_after(scene, deadline);
        return 0;
    }
    /* It became certain just after the deadline, however much later that is noticed. */
    if (!watch->announced &&
        watch_announce(watch, scene, describe_gap(watch, scene, deadline + 1), error) < 0)
        return -1;
    return at_end ? watch_conclude(watch, scene, describe_gap(watch, scene, scene->now), error) : 0;
}

static int meet_class(struct rule_events *events, const struct event_class *class,
                      struct error *error)
{
    struct class_watches *concerned = &events->classes.items[class->index];
    concerned->known = true;
    for (size_t i = 0; i < events->watches.count; i++) {
        const struct rule_definition *rule = events->watches.items[i]->rule;
        if (!glob_match(rule->event, class->name))
            continue;
        if (!array_push(&concerned->fits, (struct event_fit){events->watches.items[i]}))
            return error_no_memory(error);
        struct event_fit *fit = &concerned->fits.items[concerned->fits.count - 1];
        if (rule->filter && condition_bind(&fit->condition, rule->filter, class, error) < 0)
            return -1;
    }
    return 0;
}

int events_judge(struct rule_events *events, struct rule_scene *scene, const struct event *event,
                 struct error *error)
{
    if (!array_reserve(&events->classes, event->class->index + 1))
        return error_no_memory(error);
    const struct class_watches *concerned = &events->classes.items[event->class->index];
    if (!concerned->known && meet_class(events, event->class, error) < 0)
        return -1;

    for (size_t i = 0; i < concerned->fits.count; i++) {
        const struct event_fit *fit = &concerned->fits.items[i];
        struct rule_watch *watch = fit->watch;
        if (watch->rule->filter && !fit->condition.expression)
            continue;
        bool is_event_rule = watch->rule->kind == RULE_EVENT;
        watch->counts.judged += is_event_rule;
        if ((!watch->rule->filter || condition_holds(&fit->condition, event)) &&
            (is_event_rule ? judge_event : begin_gap)(watch, scene, event, error) < 0)
            return -1;
    }
    return 0;
}

void events_free(struct rule_events *events)
{
    for (size_t i = 0; i < events->classes.capacity; i++) {
        struct class_watches *concerned = &events->classes.items[i];
        while (concerned->fits.count)
            condition_free(&concerned->fits.items[--concerned->fits.count].condition);
        free(concerned->fits.items);
    }
    free(events->classes.items);
    free(events->watches.items);
}
