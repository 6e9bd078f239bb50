#include "analysis/period/period_check.h"

#include <stdlib.h>
#include <string.h>

#include "query/shell_pattern.h"
#include "query/terms.h"

struct checker {
    const struct class_list *all;
    struct period_warnings *warnings;
    struct error *error;
    const struct period *period;
    struct class_list beginning, ending, parents; /* the classes that may do so */
};

int period_warn(struct period_warnings *warnings, const struct error *doubt, struct error *error)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        if (strcmp(warnings->list.items[i], doubt->message) == 0)
            return 0;
    const char *copy = arena_string(&warnings->arena, doubt->message);
    return copy && array_push(&warnings->list, copy) ? 0 : error_no_memory(error);
}

void period_warnings_free(struct period_warnings *warnings)
{
    free(warnings->list.items);
    arena_free(&warnings->arena);
}

static int warn(const struct checker *checker, struct error *doubt)
{
    error_add_before(doubt, "period %s: ", checker->period->name);
    return period_warn(checker->warnings, doubt, checker->error);
}

static int list_fitting(const struct checker *checker, struct class_list *list,
                        const struct expression *condition, unsigned events)
{
    struct term_list terms = {0};
    int result = 0;
    list->count = 0;
    for (size_t i = 0; condition && result >= 0 && i < checker->all->count; i++) {
        const struct event_class *class = checker->all->items[i];
        terms.count = 0;
        result = expression_terms(condition, class->name, events, &terms, checker->error);
        if (result > 0 && !array_push(list, class))
            result = error_no_memory(checker->error);
    }
    free(terms.items);
    return result;
}

static bool fits(const struct likeness_test *test, const char *text)
{
    struct value value = {VALUE_STRING, .string = {text, strlen(text)}};
    return test->is_pattern ? shell_pattern_matches(&test->string, &value)
                            : !value_order(&test->string, &value);
}

static int check_name(const struct checker *checker, const struct likeness_test *test)
{
    const char *wanted = test->string.string.bytes;
    const struct class_list *all = checker->all;
    for (size_t i = 0; i < all->count; i++)
        if (fits(test, all->items[i]->name))
            return 0;

    struct suggestion known = {.nearest.wanted = wanted};
    for (size_t i = 0; i < all->count; i++)
        suggestion_offer(&known, all->items[i]->name);
    struct error doubt;
    (void)error_at(&doubt, checker->period->source, test->span, "the trace has no event \"%s\"",
                   wanted);
    if (!test->is_pattern && strpbrk(wanted, "*?"))
        error_add_after(&doubt, "\n== compares exactly; for a pattern, write =*.");
    else
        error_add_suggestion(&doubt, &known, "Its events are");
    return warn(checker, &doubt);
}

static const struct class_list *classes_of(const struct checker *checker,
                                           const struct reference *reference, bool at_end)
{
    if (reference->event == OF_PARENT_EVENT)
        return &checker->parents;
    return reference->event == OF_THIS_EVENT && at_end ? &checker->ending : &checker->beginning;
}

static int check_label(const struct checker *checker, const struct likeness_test *test, bool at_end)
{
    const struct class_list *classes = classes_of(checker, test->subject, at_end);
    struct suggestion known = {.nearest.wanted = test->string.string.bytes};
    for (size_t i = 0; i < classes->count; i++) {
        struct bound_value bound;
        bound_value_bind(&bound, test->subject, classes->items[i]);
        if (bound.form != BOUND_LABEL && bound.field.type)
            return 0;
        for (size_t j = 0; bound.form == BOUND_LABEL && j < bound.field.type->labels.count; j++) {
            const char *label = bound.field.type->labels.items[j].name;
            if (fits(test, label))
                return 0;
            suggestion_offer(&known, label);
        }
    }
    if (!known.count)
        return 0;
    struct error doubt;
    (void)error_at(&doubt, checker->period->source, test->span, "\"%s\" has no label \"%s\"",
                   test->subject->name, known.nearest.wanted);
    error_add_suggestion(&doubt, &known, "Its labels are");
    return warn(checker, &doubt);
}

/* Returns USED_AS_EITHER unless the field is always a number or always a string. */
static enum reference_use sole_use(const struct checker *checker, const struct reference *reference,
                                   bool at_end)
{
    if (reference->scope == REFERENCE_EVENT_NAME)
        return USED_AS_STRING;
    const struct class_list *classes = classes_of(checker, reference, at_end);
    bool is_number = reference_serves(reference, USED_AS_NUMBER, classes);
    if (is_number == reference_serves(reference, USED_AS_STRING, classes))
        return USED_AS_EITHER;
    return is_number ? USED_AS_NUMBER : USED_AS_STRING;
}

static int check_types(const struct checker *checker, const struct likeness_test *test, bool at_end)
{
    enum reference_use left = sole_use(checker, test->subject, at_end);
    enum reference_use right = sole_use(checker, test->other, at_end);
    if (left == right || left == USED_AS_EITHER || right == USED_AS_EITHER)
        return 0;
    struct error doubt;
    (void)error_at(&doubt, checker->period->source,
                   span_between(test->subject->span.begin, test->other->span.end),
                   "these are never equal: the %s is a number, and the other is text or a label",
                   left == USED_AS_NUMBER ? "first" : "second");
    return warn(checker, &doubt);
}

static int check_likeness(const struct checker *checker, const struct likeness_test *test,
                          bool at_end)
{
    if (test->other)
        return check_types(checker, test, at_end);
    return test->subject->scope == REFERENCE_EVENT_NAME ? check_name(checker, test)
                                                        : check_label(checker, test, at_end);
}

/* The usual slip is $ctx.vtid, where LTTng's contexts are in $stream_ctx. */
static unsigned scope_that_has(const struct reference *reference, const struct class_list *classes)
{
    struct reference elsewhere = *reference;
    for (elsewhere.scopes = IN_PAYLOAD; elsewhere.scopes; elsewhere.scopes >>= 1)
        if (reference_serves(&elsewhere, USED_AS_EITHER, classes))
            break;
    return elsewhere.scopes;
}

static int check_field(const struct checker *checker, const struct reference *reference,
                       const char *source, bool at_end)
{
    const struct class_list *classes = classes_of(checker, reference, at_end);
    const char *owner = classes == &checker->ending ? "its end event" : "its begin event";
    if (classes == &checker->parents)
        owner = "its parent's begin event";
    if (reference->scope == REFERENCE_EVENT_NAME || !classes->count)
        return 0;

    size_t alike = 1;
    while (alike < classes->count && !strcmp(classes->items[alike]->name, classes->items[0]->name))
        alike++;
    struct error doubt;
    if (reference_check(reference, source,
                        alike == classes->count ? classes->items[0]->name : owner, classes,
                        &doubt) == 0)
        return 0;
    unsigned scope = scope_that_has(reference, classes);
    if (scope & ~reference->scopes)
        (void)error_at(&doubt, source, reference->span, "\"%s\" is in %s, and not in %s",
                       reference->name, reference_scope_word(scope),
                       reference_scope_word(reference->scopes));
    else if (!scope && strcmp(reference->name, "name") == 0)
        (void)error_at(&doubt, source, reference->span,
                       "there is no field \"name\"; the event's own name is $evt.$name");
    return warn(checker, &doubt);
}

static int check_condition(const struct checker *checker, const struct expression *condition,
                           bool at_end)
{
    struct likeness_test test;
    for (size_t at = 0; expression_next_likeness_test(condition, &at, &test);)
        if (check_likeness(checker, &test, at_end) < 0)
            return -1;
    for (size_t i = 0; i < condition->references.count; i++)
        if (check_field(checker, &condition->references.items[i], condition->source, at_end) < 0)
            return -1;
    return 0;
}

static int check_period(struct checker *checker, const struct period *period)
{
    unsigned opening = OF_THIS_EVENT | OF_BEGIN_EVENT;
    checker->period = period;
    if (list_fitting(checker, &checker->beginning, period->begin, opening) < 0 ||
        list_fitting(checker, &checker->ending, period->end, OF_THIS_EVENT) < 0 ||
        list_fitting(checker, &checker->parents, period->parent ? period->parent->begin : NULL,
                     opening) < 0 ||
        check_condition(checker, period->begin, false) < 0 ||
        (period->end != period->begin && check_condition(checker, period->end, true) < 0))
        return -1;
    for (size_t i = 0; i < period->captures.count; i++) {
        const struct period_capture *capture = period->captures.items[i];
        if (check_field(checker, &capture->reference, period->captures_source, capture->at_end) < 0)
            return -1;
    }
    return 0;
}

int period_set_check(const struct period_set *set, const struct class_list *classes,
                     struct period_warnings *warnings, struct error *error)
{
    struct checker checker = {classes, warnings, error};
    int result = 0;
    for (size_t i = 0; result == 0 && i < set->periods.count; i++)
        result = check_period(&checker, set->periods.items[i]);
    free(checker.beginning.items);
    free(checker.ending.items);
    free(checker.parents.items);
    return result;
}
