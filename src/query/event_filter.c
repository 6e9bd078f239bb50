#include "query/event_filter.h"

#include <stdlib.h>
#include <string.h>

struct class_rule {
    bool passes;
    ARRAY(struct condition) conditions;
};

struct event_filter {
    struct class_list all, selected;
    struct class_rule *rules; /* one for each of `all` */
    ARRAY(struct expression *) expressions;
    struct error *doubt; /* or NULL */
};

int event_filter_create(struct event_filter **out, const struct class_list *classes,
                        struct error *error)
{
    struct event_filter *filter = calloc(1, sizeof(*filter));
    if (!filter || !array_reserve(&filter->all, classes->count) ||
        !(filter->rules = calloc(classes->count + 1, sizeof(*filter->rules)))) {
        event_filter_free(filter);
        return error_no_memory(error);
    }
    for (size_t i = 0; i < classes->count; i++) {
        filter->all.items[filter->all.count++] = classes->items[i];
        filter->rules[i].passes = true;
    }
    *out = filter;
    return 0;
}

void event_filter_free(struct event_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; filter->rules && i < filter->all.count; i++) {
        for (size_t j = 0; j < filter->rules[i].conditions.count; j++)
            condition_free(&filter->rules[i].conditions.items[j]);
        free(filter->rules[i].conditions.items);
    }
    for (size_t i = 0; i < filter->expressions.count; i++)
        expression_free(filter->expressions.items[i]);
    free(filter->expressions.items);
    free(filter->rules);
    free(filter->selected.items);
    free(filter->all.items);
    free(filter);
}

void event_filter_expect_more(struct event_filter *filter, struct error *doubt)
{
    filter->doubt = doubt;
}

/* Whether the error, of a name that was not found, may be put right by later classes. */
static bool can_wait(struct event_filter *filter, const struct error *error)
{
    if (!filter->doubt || error->kind != ERROR_USAGE)
        return false;
    *filter->doubt = *error;
    return true;
}

int event_filter_select(struct event_filter *filter, const char *patterns, struct error *error)
{
    do {
        patterns += strspn(patterns, " ");
        size_t length = strcspn(patterns, ",");
        char *pattern = strndup(patterns, length);
        int result = pattern ? class_list_add_matching(&filter->selected, &filter->all, pattern,
                                                       NULL, (struct span){0}, error)
                             : error_no_memory(error);
        free(pattern);
        if (result < 0 && !can_wait(filter, error))
            return -1;
        patterns += length;
    } while (*patterns++ == ',');

    for (size_t i = 0; i < filter->all.count; i++)
        filter->rules[i].passes = false;
    for (size_t i = 0; i < filter->selected.count; i++)
        filter->rules[filter->selected.items[i]->index].passes = true;
    return 0;
}

static int add_condition(struct class_rule *rule, const struct expression *expression,
                         const struct event_class *class, struct error *error)
{
    if (!array_reserve(&rule->conditions, rule->conditions.count + 1))
        return error_no_memory(error);
    int bound =
        condition_bind(&rule->conditions.items[rule->conditions.count], expression, class, error);
    rule->passes = bound > 0;
    rule->conditions.count += rule->passes;
    return bound;
}

int event_filter_require(struct event_filter *filter, const char *expression, struct error *error)
{
    struct expression *parsed;
    if (!array_reserve(&filter->expressions, filter->expressions.count + 1))
        return error_no_memory(error);
    if (expression_parse(&parsed, expression, error) < 0)
        return -1;
    filter->expressions.items[filter->expressions.count++] = parsed;

    const struct class_list *classes = filter->selected.count ? &filter->selected : &filter->all;
    const char *owner = filter->selected.count ? "the selection" : NULL;
    if (expression_check(parsed, classes->count == 1 ? classes->items[0]->name : owner, classes,
                         error) < 0 &&
        !can_wait(filter, error))
        return -1;

    for (size_t i = 0; i < filter->all.count; i++)
        if (filter->rules[i].passes &&
            add_condition(&filter->rules[i], parsed, filter->all.items[i], error) < 0)
            return -1;
    return 0;
}

bool event_filter_passes(const struct event_filter *filter, const struct event *event)
{
    const struct class_rule *rule = &filter->rules[event->class->index];
    for (size_t i = 0; rule->passes && i < rule->conditions.count; i++)
        if (!condition_holds(&rule->conditions.items[i], event))
            return false;
    return rule->passes;
}
