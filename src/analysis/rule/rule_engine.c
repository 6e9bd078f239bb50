/*
 * Every rule catches up with an event's time before any rule sees the event. That is why advancing
 * time in between changes nothing. Most events are earlier than the next thing due, and skip it.
 */
#include "analysis/rule/rule_engine.h"

#include <stdlib.h>

#include "analysis/rule/rule_deadlines.h"
#include "analysis/rule/rule_events.h"
#include "analysis/rule/rule_windows.h"

/* A flow that some rule uses. */
struct watched_flow {
    const struct flow_definition *definition;
    struct flow_matcher *matcher;
    struct rule_scene *scene;
    struct watch_list watches; /* those that judge complete flows */
    struct rule_deadlines deadlines;
};

struct rule_engine {
    struct rule_scene scene;
    bool has_begun;
    const struct rule_set *set;
    struct watched_flow *flows; /* room for all of the set's, so that they never move */
    size_t flow_count;
    struct rule_events events;
    struct rule_watch watches[];
};

static int on_reached(void *context, struct chain *chain, size_t stage, struct error *error)
{
    struct watched_flow *flow = context;
    return deadlines_reach(&flow->deadlines, flow->scene, chain, stage, error);
}

static int judge_flow(struct rule_watch *watch, const struct rule_scene *scene,
                      struct chain *complete, int64_t duration, struct error *error)
{
    watch->counts.judged++;
    if (!rule_is_broken_by(watch->rule, duration))
        return 0;
    struct violation violation = {
        .begin = chain_first(complete)->time,
        .end = complete->time,
        .value = (double)duration,
        .chain = complete,
        .length = watch->stage_count,
    };
    return watch_conclude(watch, scene, violation, error);
}

static int on_completed(void *context, struct chain *complete, struct error *error)
{
    struct watched_flow *flow = context;
    const struct chain *first = chain_first(complete);
    int64_t duration = time_between(first->time, complete->time);
    deadlines_complete(&flow->deadlines, first);

    int result = 0;
    for (size_t i = 0; result == 0 && i < flow->watches.count; i++) {
        struct rule_watch *watch = flow->watches.items[i];
        result = watch->rule->kind == RULE_FLOW
                     ? judge_flow(watch, flow->scene, complete, duration, error)
                     : windows_add(watch, flow->scene, complete, duration, error);
    }
    return result;
}

static int catch_up(struct rule_engine *engine, bool at_end, struct error *error)
{
    struct rule_scene *scene = &engine->scene;
    int result = 0;
    scene->due = INT64_MAX;
    for (size_t i = 0; result == 0 && i < engine->flow_count; i++)
        result = deadlines_catch_up(&engine->flows[i].deadlines, scene, at_end, error);
    for (size_t i = 0; result == 0 && i < engine->set->rules.count; i++) {
        struct rule_watch *watch = &engine->watches[i];
        if (watch->rule->kind == RULE_FIGURE)
            result = windows_catch_up(watch, scene, at_end, error);
        else if (watch->rule->kind == RULE_SILENT)
            result = gap_catch_up(watch, scene, at_end, error);
    }
    scene_pass_losses(scene);
    return result;
}

static int move_to(struct rule_engine *engine, int64_t time, struct error *error)
{
    if (time > engine->scene.now)
        engine->scene.now = time;
    return engine->scene.now > engine->scene.due ? catch_up(engine, false, error) : 0;
}

void rule_engine_begin(struct rule_engine *engine, int64_t time)
{
    if (!engine->has_begun) {
        engine->has_begun = true;
        engine->scene.first = time;
    }
}

int rule_engine_offer(struct rule_engine *engine, const struct item *item, struct error *error)
{
    const struct event *event = item->event;
    if (!event && item->notice->is_loss)
        scene_note_loss(&engine->scene, item->notice);
    if (!event || event->class->replayed)
        return 0;
    if (move_to(engine, event->time, error) < 0)
        return -1;
    rule_engine_begin(engine, engine->scene.now);

    for (size_t i = 0; i < engine->flow_count; i++)
        if (flow_matcher_offer(engine->flows[i].matcher, event, error) < 0)
            return -1;
    if (!events_may_concern(&engine->events, event->class->index))
        return 0;
    return events_judge(&engine->events, &engine->scene, event, error);
}

static void advance_flows(struct rule_engine *engine, int64_t time)
{
    for (size_t i = 0; i < engine->flow_count; i++)
        flow_matcher_advance(engine->flows[i].matcher, time);
}

int rule_engine_advance(struct rule_engine *engine, int64_t time, struct error *error)
{
    advance_flows(engine, time);
    return move_to(engine, time, error);
}

int rule_engine_finish(struct rule_engine *engine, struct error *error)
{
    advance_flows(engine, INT64_MAX);
    return catch_up(engine, true, error);
}

struct rule_counts rule_engine_counts(const struct rule_engine *engine, size_t rule)
{
    const struct rule_watch *watch = &engine->watches[rule];
    struct rule_counts counts = watch->counts;
    for (size_t i = 1; i < watch->stage_count; i++) {
        const struct flow_definition *flow = engine->set->flows.items[watch->rule->flow];
        const struct stage_counts *stage = flow_matcher_counts(watch->matcher, i);
        uint64_t forgotten = flow_matcher_counts(watch->matcher, i - 1)->forgotten;
        uint64_t sought =
            flow->stages.items[i].use == FLOW_FIFO ? forgotten : stage->unmatched_after_forgetting;
        counts.forgotten += (sought ? forgotten : 0) + stage->impatient;
        counts.missed += (sought < forgotten ? sought : forgotten) + stage->impatient;
    }
    return counts;
}

void rule_engine_release(struct rule_engine *engine, size_t rule, struct chain *chain)
{
    if (engine->watches[rule].matcher)
        flow_matcher_release(engine->watches[rule].matcher, chain);
    else
        chain_release(&engine->scene.store, chain);
}

static struct watched_flow *flow_of(struct rule_engine *engine, const struct rule_definition *rule)
{
    const struct flow_definition *definition = engine->set->flows.items[rule->flow];
    struct watched_flow *flow = engine->flows;
    while (flow->definition && flow->definition != definition)
        flow++;
    if (!flow->definition) {
        *flow = (struct watched_flow){definition, .scene = &engine->scene};
        engine->flow_count++;
    }
    return flow;
}

static bool place_watch(struct rule_engine *engine, struct rule_watch *watch)
{
    if (watch->rule->event)
        return array_push(&engine->events.watches, watch);
    struct watched_flow *flow = flow_of(engine, watch->rule);
    watch->stage_count = flow->definition->stages.count;
    if (watch->rule->kind == RULE_UNFINISHED)
        return deadlines_add_rule(&flow->deadlines, watch);
    return array_push(&flow->watches, watch);
}

static int prepare_rules(struct rule_engine *engine, struct flow_limits limits, struct error *error)
{
    const struct rule_set *set = engine->set;
    if (!(engine->flows = calloc(set->flows.count + 1, sizeof(*engine->flows))))
        return error_no_memory(error);
    for (size_t i = 0; i < set->rules.count; i++) {
        engine->watches[i] = (struct rule_watch){set->rules.items[i].definition, i};
        if (!place_watch(engine, &engine->watches[i]))
            return error_no_memory(error);
    }
    for (struct watched_flow *flow = engine->flows; flow->definition; flow++) {
        struct flow_observer observer = {
            .completed = on_completed,
            .reached = flow->deadlines.watches.count ? on_reached : NULL,
            .context = flow,
        };
        if (flow_matcher_create(&flow->matcher, flow->definition, limits, observer, error) < 0)
            return -1;
        flow->deadlines.matcher = flow->matcher;
        flow->deadlines.max_open = limits.max_open;
    }
    for (size_t i = 0; i < set->rules.count; i++)
        if (!engine->watches[i].rule->event)
            engine->watches[i].matcher = flow_of(engine, engine->watches[i].rule)->matcher;
    return 0;
}

int rule_engine_create(struct rule_engine **out, const struct rule_set *set,
                       struct flow_limits limits, struct rule_observer observer,
                       struct error *error)
{
    struct rule_engine *engine =
        calloc(1, sizeof(*engine) + set->rules.count * sizeof(struct rule_watch));
    if (!engine)
        return error_no_memory(error);
    engine->set = set;
    engine->scene = (struct rule_scene){observer, .now = INT64_MIN, .due = INT64_MAX};
    if (prepare_rules(engine, limits, error) < 0) {
        rule_engine_free(engine);
        return -1;
    }
    *out = engine;
    return 0;
}

void rule_engine_free(struct rule_engine *engine)
{
    if (!engine)
        return;
    for (size_t i = 0; i < engine->flow_count; i++) {
        flow_matcher_free(engine->flows[i].matcher);
        deadlines_free(&engine->flows[i].deadlines);
        free(engine->flows[i].watches.items);
    }
    for (size_t i = 0; i < engine->set->rules.count; i++)
        figures_free(&engine->watches[i].window.figures);
    events_free(&engine->events);
    chain_free_all(&engine->scene.store);
    free(engine->flows);
    free(engine);
}
