#include "analysis/period/period_step.h"

#include <stdlib.h>

enum {
    MOST_WAYS = 16 /* each may need an index, in which every open instance has a place */
};

struct planner {
    struct period_step *step;
    const char *name;
    unsigned at_hand;
    size_t way_count; /* with those yet to be added */
    struct error *error;
};

/* When opening, the instance is yet to be made, and what it would call its parent's is at hand. */
static struct slot candidates_slot(const struct period_step *step, size_t reference)
{
    struct slot slot = step->slots[reference];
    return step->opens ? (struct slot){OF_BEGIN_EVENT, slot.index} : slot;
}

/* The parts are kept in the order of their slots, so that steps can share an index. */
static bool add_to_key(const struct period_step *step, struct period_way *way, size_t own,
                       size_t kept)
{
    struct slot slot = candidates_slot(step, kept);
    if (!array_push(&way->key, step->fields[own]) || !array_push(&way->key_slots, slot))
        return false;
    size_t at = way->key.count - 1;
    for (; at > 0 && way->key_slots.items[at - 1].index > slot.index; at--) {
        way->key.items[at] = way->key.items[at - 1];
        way->key_slots.items[at] = way->key_slots.items[at - 1];
    }
    way->key.items[at] = step->fields[own];
    way->key_slots.items[at] = slot;
    return true;
}

static bool place_term(const struct planner *planner, struct period_way *way,
                       const struct term *term)
{
    const struct period_step *step = planner->step;
    if (!(term->events & ~planner->at_hand))
        return array_push(&way->guards, *term);
    if (!term->is_equality || !(term->events & planner->at_hand))
        return array_push(&way->tests, *term);
    return step->slots[term->left].event ? add_to_key(step, way, term->right, term->left)
                                         : add_to_key(step, way, term->left, term->right);
}

static int add_way(const struct planner *planner, const struct term_list *terms)
{
    struct period_step *step = planner->step;
    bool added = array_push(&step->ways, (struct period_way){0});
    for (size_t i = 0; added && i < terms->count; i++)
        added = place_term(planner, &step->ways.items[step->ways.count - 1], &terms->items[i]);
    return added ? 1 : error_no_memory(planner->error);
}

/* Each side of a choice makes a way of its own with the other terms, so that it can have a key. */
static int add_ways(struct planner *planner, const struct term_list *terms)
{
    size_t choice = 0;
    while (choice < terms->count && !terms->items[choice].is_choice)
        choice++;
    if (choice == terms->count || planner->way_count == MOST_WAYS)
        return add_way(planner, terms);

    planner->way_count++;
    struct term_list side = {0};
    int result = 0;
    for (int right = 0; result >= 0 && right <= 1; right++) {
        side.count = 0;
        result = choice_terms(planner->step->condition, &terms->items[choice], right, planner->name,
                              planner->at_hand, &side, planner->error);
        for (size_t i = 0; result > 0 && i < terms->count; i++)
            if (i != choice && !array_push(&side, terms->items[i]))
                result = error_no_memory(planner->error);
        if (result > 0)
            result = add_ways(planner, &side);
    }
    free(side.items);
    return result < 0 ? -1 : 1;
}

static bool bind_fields(struct period_step *step, const struct event_class *class)
{
    const struct slot_list *kept =
        step->opens ? &step->period->begin_fields : &step->period->end_fields;
    step->fields = calloc(step->condition->references.count + 1, sizeof(*step->fields));
    step->kept = calloc(kept->count + 1, sizeof(*step->kept));
    if (!step->fields || !step->kept)
        return false;
    for (size_t i = 0; i < step->condition->references.count; i++)
        bound_value_bind(&step->fields[i], &step->condition->references.items[i], class);
    for (size_t i = 0; i < kept->count; i++)
        bound_value_bind(&step->kept[i], kept->items[i], class);
    return true;
}

int period_step_plan(struct period_step *step, const struct period *period, bool opens,
                     const struct event_class *class, struct error *error)
{
    *step = (struct period_step){
        .period = period,
        .opens = opens,
        .condition = opens ? period->begin : period->end,
        .slots = opens ? period->begin_slots : period->end_slots,
    };
    unsigned at_hand = opens ? OF_THIS_EVENT | OF_BEGIN_EVENT : OF_THIS_EVENT;
    struct term_list terms = {0};
    int result = expression_terms(step->condition, class->name, at_hand, &terms, error);
    if (result > 0)
        result = bind_fields(step, class)
                     ? add_ways(&(struct planner){step, class->name, at_hand, 1, error}, &terms)
                     : error_no_memory(error);
    free(terms.items);
    return result;
}

void period_step_free(struct period_step *step)
{
    for (size_t i = 0; i < step->ways.count; i++) {
        struct period_way *way = &step->ways.items[i];
        free(way->guards.items);
        free(way->tests.items);
        free(way->key.items);
        free(way->key_slots.items);
    }
    free(step->ways.items);
    free(step->kept);
    free(step->fields);
}

struct trial {
    const struct period_step *step;
    const struct event *event;
    const struct instance *candidate;
};

static struct value fetch(void *context, size_t reference)
{
    const struct trial *trial = context;
    if (trial->step->slots[reference].event)
        return *instance_value(trial->candidate, candidates_slot(trial->step, reference));
    struct value value;
    bound_value_read(&trial->step->fields[reference], trial->event, &value);
    return value;
}

bool period_step_passes(const struct period_step *step, const struct term_list *terms,
                        const struct event *event, const struct instance *candidate)
{
    struct trial trial = {step, event, candidate};
    for (size_t i = 0; i < terms->count; i++)
        if (!term_holds(step->condition, &terms->items[i], fetch, &trial))
            return false;
    return true;
}
