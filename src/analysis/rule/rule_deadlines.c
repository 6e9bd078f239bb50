/*
 * A first-stage event has one record, however many rules wait for it: when one rule's deadline
 * passes, it takes the next rule's. The records are in a heap, since `at` can put them out of
 * order.
 */
#include "analysis/rule/rule_deadlines.h"

#include <stdlib.h>

struct open_start {
    int64_t deadline;
    uint64_t number; /* in the order of arrival */
    struct chain *first, *furthest;
    size_t position; /* in the heap */
    uint32_t watch;  /* whose deadline it is */
    uint16_t stage;  /* of `furthest` */
    uint8_t grade;
};

static bool is_due_before(const struct open_start *a, const struct open_start *b)
{
    return a->deadline != b->deadline ? a->deadline < b->deadline : a->number < b->number;
}

static void put(struct rule_deadlines *deadlines, struct open_start *start, size_t position)
{
    deadlines->heap.items[position] = start;
    start->position = position;
}

/* Fills the heap's hole at `at`, moving it up or down to where the record belongs. */
static void settle(struct rule_deadlines *deadlines, struct open_start *start, size_t at)
{
    struct open_start **heap = deadlines->heap.items;
    for (; at > 0 && is_due_before(start, heap[(at - 1) / 2]); at = (at - 1) / 2)
        put(deadlines, heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < deadlines->heap.count; at = child) {
        child += child + 1 < deadlines->heap.count && is_due_before(heap[child + 1], heap[child]);
        if (!is_due_before(heap[child], start))
            break;
        put(deadlines, heap[child], at);
    }
    put(deadlines, start, at);
}

static void set_deadline(struct rule_deadlines *deadlines, struct open_start *start)
{
    int64_t limit = deadlines->watches.items[start->watch]->rule->limit;
    start->deadline = time_plus(start->first->time, limit);
    settle(deadlines, start, start->position);
}

static void close_start(struct rule_deadlines *deadlines, struct open_start *start)
{
    struct open_start *last = deadlines->heap.items[--deadlines->heap.count];
    if (last != start)
        settle(deadlines, last, start->position);
    start->first->annex = NULL;
    flow_matcher_release(deadlines->matcher, start->furthest);
    pool_give_back(&deadlines->pool, start, start->grade);
}

static int expire(struct rule_deadlines *deadlines, const struct rule_scene *scene,
                  struct open_start *start, struct error *error)
{
    const struct chain *first = start->first;
    struct rule_watch *watch = deadlines->watches.items[start->watch];
    int64_t earliest = first->time < first->started ? first->time : first->started;
    struct violation violation = {
        .begin = first->time,
        .end = start->deadline,
        .chain = start->furthest,
        .length = (size_t)start->stage + 1,
        /* No lost event can explain one that was overdue when it came. */
        .uncertain = start->deadline >= first->started &&
                     scene_lost_between(scene, earliest, start->deadline),
    };
    watch->counts.judged++;
    int result = watch_conclude(watch, scene, violation, error);
    if (++start->watch < deadlines->watches.count)
        set_deadline(deadlines, start);
    else
        close_start(deadlines, start);
    return result;
}

int deadlines_catch_up(struct rule_deadlines *deadlines, struct rule_scene *scene, bool at_end,
                       struct error *error)
{
    while (deadlines->heap.count) {
        /* A flow may still complete at the very deadline, unless nothing more will come. */
        struct open_start *next = deadlines->heap.items[0];
        if (next->deadline > scene->now || (next->deadline == scene->now && !at_end)) {
            scene_wake_after(scene, next->deadline);
            break;
        }
        if (expire(deadlines, scene, next, error) < 0)
            return -1;
    }
    for (size_t i = 0; at_end && i < deadlines->heap.count; i++)
        for (size_t j = deadlines->heap.items[i]->watch; j < deadlines->watches.count; j++)
            deadlines->watches.items[j]->counts.undecided++;
    return 0;
}

/* When there is no room the older ones stay, as the likelier violations. */
static int open_start(struct rule_deadlines *deadlines, struct rule_scene *scene,
                      struct chain *first, struct error *error)
{
    if (deadlines->heap.count >= deadlines->max_open) {
        for (size_t i = 0; i < deadlines->watches.count; i++)
            deadlines->watches.items[i]->counts.unwatched++;
        return 0;
    }
    uint8_t grade;
    struct open_start *start = pool_take(&deadlines->pool, sizeof(*start), &grade);
    if (!start || !array_reserve(&deadlines->heap, deadlines->heap.count + 1))
        return error_no_memory(error);
    *start = (struct open_start){
        .number = deadlines->starts++,
        .first = first,
        .furthest = chain_hold(first),
        .position = deadlines->heap.count++,
        .grade = grade,
    };
    first->annex = start;
    set_deadline(deadlines, start);
    scene_wake_after(scene, start->deadline);

    /* With `at`, an event can be overdue when it comes. */
    return start->deadline < scene->now ? deadlines_catch_up(deadlines, scene, false, error) : 0;
}

int deadlines_reach(struct rule_deadlines *deadlines, struct rule_scene *scene, struct chain *chain,
                    size_t stage, struct error *error)
{
    if (stage == 0)
        return open_start(deadlines, scene, chain, error);
    struct open_start *start = chain_first(chain)->annex;
    if (start && stage > start->stage) {
        chain_hold(chain);
        flow_matcher_release(deadlines->matcher, start->furthest);
        start->furthest = chain;
        start->stage = (uint16_t)stage;
    }
    return 0;
}

void deadlines_complete(struct rule_deadlines *deadlines, const struct chain *first)
{
    struct open_start *start = first->annex;
    if (!start)
        return;
    for (size_t i = start->watch; i < deadlines->watches.count; i++)
        deadlines->watches.items[i]->counts.judged++;
    close_start(deadlines, start);
}

bool deadlines_add_rule(struct rule_deadlines *deadlines, struct rule_watch *watch)
{
    if (!array_push(&deadlines->watches, watch))
        return false;
    struct rule_watch **watches = deadlines->watches.items;
    size_t at = deadlines->watches.count - 1;
    for (; at > 0 && watches[at - 1]->rule->limit > watch->rule->limit; at--)
        watches[at] = watches[at - 1];
    watches[at] = watch;
    return true;
}

void deadlines_free(struct rule_deadlines *deadlines)
{
    free(deadlines->watches.items);
    free(deadlines->heap.items);
    pool_free(&deadlines->pool, NULL);
}
