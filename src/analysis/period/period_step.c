#include "analysis/period/period_step.h"

#include <stdlib.h>

/* When opening, the instance is yet to be made, and what it would call its parent's is at hand. */
static struct slot candidates_slot(const struct period_step *step, size_t reference)
{
    struct slot slot = step->slots[reference];
    return step->opens ? (struct slot){OF_BEGIN_EVENT, slot.index} : slot;
}

/* The parts are kept in the order of their slots, so that steps can share an index. */
static bool add_to_key(struct period_step *step, size_t own, size_t kept)
{
    struct slot slot = candidates_slot(step, kept);
    if (!array_push(&step->key, step->fields[own]) || !array_push(&step->key_slots, slot))
        return false;
    size_t at = step->key.count - 1;
    for (; at > 0 && step->key_slots.items[at - 1].index > slot.index; at--) {
        step->key.items[at] = step->key.items[at - 1];
        step->key_slots.items[at] = step->key_slots.items[at - 1];
    }
    step->key.items[at] = step->fields[own];
    step->key_slots.items[at] = slot;
    return true;
}

static bool place_term(struct period_step *step, const struct term *term, unsigned at_hand)
{
    if (!(term->events & ~at_hand))
        return array_push(&step->guards, *term);
    if (!term->is_equality || !(term->events & at_hand))
        return array_push(&step->tests, *term);
    return step->slots[term->left].event ? add_to_key(step, term->right, term->left)
                                         : add_to_key(step, term->left, term->right);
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
    if (result > 0 && !bind_fields(step, class))
        result = error_no_memory(error);
    for (size_t i = 0; result > 0 && i < terms.count; i++)
        if (!place_term(step, &terms.items[i], at_hand))
            result = error_no_memory(error);
    free(terms.items);
    return result;
}

void period_step_free(struct period_step *step)
{
    free(step->guards.items);
    free(step->tests.items);
    free(step->key.items);
    free(step->key_slots.items);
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
