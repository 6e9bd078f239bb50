/* What the parts of the rule engine share. Nothing else includes it. */
#pragma once

#include "analysis/figures.h"
#include "analysis/rule/rule_engine.h"

/* The window that the latest complete flow fell in. It is open while it has a flow. */
struct rule_window {
    int64_t begin, last; /* both are in it */
    struct figures figures;
    uint64_t beyond; /* flows that are themselves on the wrong side of the limit */
    struct chain *worst;
    int64_t worst_duration;
};

/* The gap since the latest event. */
struct rule_gap {
    struct chain *after; /* NULL before the first event */
    int64_t begin;
};

/* One rule at work. */
struct rule_watch {
    const struct rule_definition *rule;
    size_t index;
    struct rule_counts counts;
    struct flow_matcher *matcher; /* of its flow, or NULL */
    size_t stage_count;
    bool announced; /* the open window or gap has gone to the observer as certain */
    struct rule_window window;
    struct rule_gap gap;
};

struct watch_list {
    struct rule_watch **items;
    size_t count, capacity;
};

/* What all rules know of the source. */
struct rule_scene {
    struct rule_observer observer;
    int64_t first, now;
    int64_t due; /* no rule need be looked at until time has passed this */

    /* Losses come a little ahead of the events, so those that are yet to begin are kept apart. */
    bool has_past_loss, has_coming_loss;
    int64_t lost_until, coming_begin, coming_until;

    struct chain_store store; /* for the events of rules that have no flow */
};

static inline void scene_wake_after(struct rule_scene *scene, int64_t time)
{
    if (time < scene->due)
        scene->due = time;
}

/* `duration` is not negative. The sum stops at the end of its range. */
static inline int64_t time_plus(int64_t time, int64_t duration)
{
    return time > INT64_MAX - duration ? INT64_MAX : time + duration;
}

void scene_note_loss(struct rule_scene *scene, const struct notice *loss);

/* Call it once every rule has caught up with the present. */
void scene_pass_losses(struct rule_scene *scene);

/* For a span that ends no earlier than the time at which the rules last caught up. */
bool scene_lost_between(const struct rule_scene *scene, int64_t begin, int64_t end);

/* Tells the observer that a violation is certain, though its window or gap is still open. */
int watch_announce(struct rule_watch *watch, const struct rule_scene *scene,
                   struct violation violation, struct error *error);

/* Counts a violation and hands it over, first as certain unless it was announced. */
int watch_conclude(struct rule_watch *watch, const struct rule_scene *scene,
                   struct violation violation, struct error *error);
