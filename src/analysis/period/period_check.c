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

static int check_name(const struct checker *checker, const struct name_test *test)
{
    const char *wanted = test->string.string.bytes;
    const struct class_list *all = checker->all;
    for (size_t i = 0; i < all->count; i++) {
        struct value name = {VALUE_STRING,
                             .string = {all->items[i]->name, strlen(all->items[i]->name)}};
        if (test->is_pattern ? shell_pattern_matches(&test->string, &name)
                             : !value_order(&test->string, &name))
            return 0;
    }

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
    const struct class_list *classes = &checker->beginning;
    const char *owner = "its begin event";
    if (reference->event == OF_PARENT_EVENT) {
        classes = &checker->parents;
        owner = "its parent's begin event";
    } else if (reference->event == OF_THIS_EVENT && at_end) {
        classes = &checker->ending;
        owner = "its end event";
    }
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
    return warn(checker, &doubt);
}

static int check_condition(const struct checker *checker, const struct expression *condition,
                           bool at_end)
{
    struct name_test test;
    for (size_t at = 0; expression_next_name_test(condition, &at, &test);)
        if (check_name(checker, &test) < 0)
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
        check_condition(checker, period->end, true) < 0)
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
