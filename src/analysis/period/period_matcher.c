#include "analysis/period/period_matcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/period/period_step.h"

struct open_instances {
    struct instance *oldest, *newest;
    ARRAY(struct period_index *) indexes;
    struct period_counts counts;
};

/* First the steps that close, from the deepest period up; then those that open, from the roots. */
struct class_steps {
    bool is_planned;
    ARRAY(struct period_step) steps;
};

struct period_matcher {
    ARRAY(struct class_steps) by_class; /* all of its capacity is in use */
    struct open_instances *by_period;
    const struct period_set *set;
    uint64_t max_open, next_number, held;
    period_observer *observe;
    void *context;

    struct pool pool;
    struct key key;
    ARRAY(struct instance *) found;
    ARRAY(struct value) values;
};

static bool same_slots(const struct period_index *index, const struct period_way *way)
{
    bool same = index->slots.count == way->key_slots.count;
    for (size_t i = 0; same && i < index->slots.count; i++)
        same = index->slots.items[i].event == way->key_slots.items[i].event &&
               index->slots.items[i].index == way->key_slots.items[i].index;
    return same;
}

static struct open_instances *candidates_of(const struct period_matcher *matcher,
                                            const struct period_step *step)
{
    return &matcher->by_period[(step->opens ? step->period->parent : step->period)->index];
}

/* A class may first be met when instances are open already, so a new index takes those in. */
static bool choose_index(struct period_matcher *matcher, struct open_instances *open,
                         struct period_way *way)
{
    for (size_t i = 0; i < open->indexes.count; i++)
        if (same_slots(way->index = open->indexes.items[i], way))
            return true;

    if (!array_reserve(&open->indexes, open->indexes.count + 1) ||
        !(way->index = calloc(1, sizeof(*way->index))))
        return false;
    open->indexes.items[open->indexes.count++] = way->index;
    for (size_t i = 0; i < way->key_slots.count; i++)
        if (!array_push(&way->index->slots, way->key_slots.items[i]))
            return false;
    for (struct instance *instance = open->oldest; instance; instance = instance->newer)
        if (!period_index_add(way->index, instance, &matcher->key, &matcher->pool))
            return false;
    return true;
}

static int plan_step(struct period_matcher *matcher, const struct event_class *class,
                     const struct period *period, bool opens, struct error *error)
{
    struct period_step step;
    int result = period_step_plan(&step, period, opens, class, error);
    for (size_t i = 0; result > 0 && i < step.ways.count; i++)
        if (step.ways.items[i].key.count &&
            !choose_index(matcher, candidates_of(matcher, &step), &step.ways.items[i]))
            result = error_no_memory(error);
    if (result > 0 && !array_push(&matcher->by_class.items[class->index].steps, step))
        result = error_no_memory(error);
    if (result <= 0)
        period_step_free(&step);
    return result;
}

__attribute__((noinline)) static int
plan_class(struct period_matcher *matcher, const struct event_class *class, struct error *error)
{
    if (!array_reserve(&matcher->by_class, class->index + 1))
        return error_no_memory(error);
    matcher->by_class.items[class->index].is_planned = true;

    struct period *const *periods = matcher->set->periods.items;
    size_t count = class->replayed ? 0 : matcher->set->periods.count, deepest = 0;
    for (size_t i = 0; i < count; i++)
        deepest = periods[i]->depth > deepest ? periods[i]->depth : deepest;
    for (size_t depth = deepest + 1; depth--;)
        for (size_t i = 0; i < count; i++)
            if (periods[i]->depth == depth &&
                plan_step(matcher, class, periods[i], false, error) < 0)
                return -1;
    for (size_t i = 0; i < count; i++)
        if (plan_step(matcher, class, periods[i], true, error) < 0)
            return -1;
    return 0;
}

static void release(struct period_matcher *matcher, struct instance *instance)
{
    if (instance->first_held)
        period_matcher_release_held(matcher, instance);
    if (instance->end_values)
        pool_give_back(&matcher->pool, instance->end_values, instance->end_grade);
    pool_give_back(&matcher->pool, instance, instance->grade);
}

void period_matcher_release_held(struct period_matcher *matcher, struct instance *instance)
{
    for (struct instance *child = instance->first_held, *next; child; child = next) {
        next = child->newer;
        matcher->held--;
        release(matcher, child);
    }
    instance->first_held = instance->last_held = NULL;
}

static void abandon(struct period_matcher *matcher, struct instance *instance, bool is_forgotten);

/* Takes it out of every list of open instances, and abandons its open descendants. */
static void withdraw(struct period_matcher *matcher, struct instance *instance, bool is_forgotten)
{
    while (instance->first_open)
        abandon(matcher, instance->first_open, is_forgotten);

    struct open_instances *open = &matcher->by_period[instance->period->index];
    *(instance->older ? &instance->older->newer : &open->oldest) = instance->newer;
    *(instance->newer ? &instance->newer->older : &open->newest) = instance->older;
    instance->newer = NULL;
    open->counts.open--;

    if (instance->next_open)
        instance->next_open->previous_open = instance->previous_open;
    if (instance->previous_open)
        instance->previous_open->next_open = instance->next_open;
    else if (instance->parent)
        instance->parent->first_open = instance->next_open;
    period_index_leave_all(instance, &matcher->pool);
}

static void abandon(struct period_matcher *matcher, struct instance *instance, bool is_forgotten)
{
    struct period_counts *counts = &matcher->by_period[instance->period->index].counts;
    ++*(is_forgotten ? &counts->forgotten : &counts->cut_off);
    withdraw(matcher, instance, is_forgotten);
    release(matcher, instance);
}

/* Reads what the step keeps into the scratch values. Returns the room that a copy needs. */
static size_t read_kept(struct period_matcher *matcher, const struct period_step *step,
                        size_t count, const struct event *event)
{
    size_t size = count * sizeof(struct value);
    for (size_t i = 0; i < count; i++) {
        struct value *value = &matcher->values.items[i];
        bound_value_read(&step->kept[i], event, value);
        if (value->kind == VALUE_STRING)
            size += value->string.length;
    }
    return size;
}

static bool open_instance(struct period_matcher *matcher, const struct period_step *step,
                          const struct event *event, struct instance *parent)
{
    const struct period *period = step->period;
    struct open_instances *open = &matcher->by_period[period->index];
    if (open->counts.open == matcher->max_open)
        abandon(matcher, open->oldest, true);

    uint8_t grade;
    size_t count = period->begin_fields.count, tallies = period->descendant_count;
    size_t size = read_kept(matcher, step, count, event) + tallies * sizeof(struct tally);
    struct instance *instance = pool_take(&matcher->pool, sizeof(*instance) + size, &grade);
    if (!instance)
        return false;
    instance_start(instance, period, parent);
    instance->grade = grade;
    instance->number = matcher->next_number++;
    instance->begin = event->time;
    values_copy(instance->begin_values, matcher->values.items, count,
                (char *)(instance->tallies + tallies));

    instance->older = open->newest;
    *(open->newest ? &open->newest->newer : &open->oldest) = instance;
    open->newest = instance;
    open->counts.begun++;
    open->counts.open++;
    for (size_t i = 0; i < open->indexes.count; i++)
        if (!period_index_add(open->indexes.items[i], instance, &matcher->key, &matcher->pool))
            return false;
    return true;
}

static int close_instance(struct period_matcher *matcher, const struct period_step *step,
                          const struct event *event, struct instance *instance, struct error *error)
{
    size_t count = step->period->end_fields.count;
    if (count) {
        size_t size = read_kept(matcher, step, count, event);
        if (!(instance->end_values = pool_take(&matcher->pool, size, &instance->end_grade)))
            return error_no_memory(error);
        values_copy(instance->end_values, matcher->values.items, count,
                    (char *)(instance->end_values + count));
    }
    instance->end = event->time;
    withdraw(matcher, instance, false);
    matcher->by_period[step->period->index].counts.complete++;

    int result = matcher->observe(matcher->context, instance, error);
    struct instance *parent = instance->parent;
    if (result > 0) {
        *(parent->last_held ? &parent->last_held->newer : &parent->first_held) = instance;
        parent->last_held = instance;
        matcher->held++;
    } else {
        release(matcher, instance);
    }
    return result;
}

static bool consider(struct period_matcher *matcher, const struct period_step *step,
                     const struct period_way *way, const struct event *event,
                     struct instance *candidate)
{
    return (way->tests.count && !period_step_passes(step, &way->tests, event, candidate)) ||
           array_push(&matcher->found, candidate);
}

/* Adds the candidates that fit in this way, oldest first. False when memory is short. */
static bool find(struct period_matcher *matcher, const struct period_step *step,
                 const struct period_way *way, const struct event *event)
{
    if (!way->index) {
        for (struct instance *at = candidates_of(matcher, step)->oldest; at; at = at->newer)
            if (!consider(matcher, step, way, event, at))
                return false;
        return true;
    }

    key_clear(&matcher->key);
    for (size_t i = 0; i < way->key.count; i++) {
        struct value value;
        bound_value_read(&way->key.items[i], event, &value);
        if (value.kind == VALUE_ABSENT || (value.kind == VALUE_REAL && isnan(value.real)))
            return true; /* it equals nothing, not even its like */
        if (!key_add(&matcher->key, &value))
            return false;
    }
    const struct index_link *oldest = period_index_find(way->index, &matcher->key);
    for (const struct index_link *at = oldest; at; at = at->next == oldest ? NULL : at->next)
        if (!consider(matcher, step, way, event, at->instance))
            return false;
    return true;
}

static int oldest_first(const void *left, const void *right)
{
    uint64_t a = (*(struct instance *const *)left)->number,
             b = (*(struct instance *const *)right)->number;
    return (a > b) - (a < b);
}

/* Leaves each of the candidates that several ways found once, oldest first. */
static void merge_found(struct period_matcher *matcher)
{
    struct instance **found = matcher->found.items;
    qsort(found, matcher->found.count, sizeof(*found), oldest_first);
    size_t kept = 1;
    for (size_t i = 1; i < matcher->found.count; i++)
        if (found[i] != found[kept - 1])
            found[kept++] = found[i];
    matcher->found.count = kept;
}

static int take_step(struct period_matcher *matcher, const struct period_step *step,
                     const struct event *event, struct error *error)
{
    matcher->found.count = 0;
    for (size_t i = 0; i < step->ways.count; i++) {
        const struct period_way *way = &step->ways.items[i];
        if (way->guards.count && !period_step_passes(step, &way->guards, event, NULL))
            continue;
        if (step->opens && !step->period->parent)
            return open_instance(matcher, step, event, NULL) ? 0 : error_no_memory(error);
        if (!find(matcher, step, way, event))
            return error_no_memory(error);
    }
    if (step->ways.count > 1 && matcher->found.count > 1)
        merge_found(matcher);

    for (size_t i = 0; i < matcher->found.count; i++) {
        struct instance *found = matcher->found.items[i];
        if (step->opens && !open_instance(matcher, step, event, found))
            return error_no_memory(error);
        if (!step->opens && close_instance(matcher, step, event, found, error) < 0)
            return -1;
    }
    return !step->opens && matcher->found.count;
}

int period_matcher_offer(struct period_matcher *matcher, const struct event *event,
                         struct error *error)
{
    size_t index = event->class->index;
    if ((index >= matcher->by_class.capacity || !matcher->by_class.items[index].is_planned) &&
        plan_class(matcher, event->class, error) < 0)
        return -1;
    const struct class_steps *planned = &matcher->by_class.items[index];
    int result = 0;
    for (size_t i = 0; result >= 0 && i < planned->steps.count; i++)
        result |= take_step(matcher, &planned->steps.items[i], event, error);
    return result;
}

int period_matcher_create(struct period_matcher **out, const struct period_set *set,
                          uint64_t max_open, period_observer *observe, void *context,
                          struct error *error)
{
    struct period_matcher *matcher = calloc(1, sizeof(*matcher));
    if (!matcher)
        return error_no_memory(error);
    *matcher = (struct period_matcher){
        .set = set, .max_open = max_open, .observe = observe, .context = context};

    bool made = (matcher->by_period = calloc(set->periods.count + 1, sizeof(*matcher->by_period)));
    for (size_t i = 0; made && i < set->periods.count; i++)
        made = array_reserve(&matcher->values, set->periods.items[i]->begin_fields.count) &&
               array_reserve(&matcher->values, set->periods.items[i]->end_fields.count);
    if (!made) {
        period_matcher_free(matcher);
        return error_no_memory(error);
    }
    *out = matcher;
    return 0;
}

void period_matcher_free(struct period_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->by_class.capacity; i++) {
        struct class_steps *planned = &matcher->by_class.items[i];
        for (size_t j = 0; j < planned->steps.count; j++)
            period_step_free(&planned->steps.items[j]);
        free(planned->steps.items);
    }
    for (size_t i = 0; matcher->by_period && i < matcher->set->periods.count; i++) {
        struct open_instances *open = &matcher->by_period[i];
        for (size_t j = 0; j < open->indexes.count; j++) {
            key_table_free(&open->indexes.items[j]->table);
            free(open->indexes.items[j]->slots.items);
            free(open->indexes.items[j]);
        }
        free(open->indexes.items);
    }
    pool_free(&matcher->pool, NULL);
    key_free(&matcher->key);
    free(matcher->found.items);
    free(matcher->values.items);
    free(matcher->by_class.items);
    free(matcher->by_period);
    free(matcher);
}

const struct period_counts *period_matcher_counts(const struct period_matcher *matcher,
                                                  const struct period *period)
{
    return &matcher->by_period[period->index].counts;
}

struct instance *period_matcher_oldest(const struct period_matcher *matcher,
                                       const struct period *period)
{
    return matcher->by_period[period->index].oldest;
}

uint64_t period_matcher_held(const struct period_matcher *matcher)
{
    return matcher->held;
}
