#include "analysis/flow/flow_check.h"

#include <stdlib.h>

static int add_stage_classes(struct class_list *list, const struct flow_definition *definition,
                             size_t index, const struct class_list *classes, struct error *error)
{
    const struct flow_stage *stage = &definition->stages.items[index];
    return class_list_add_matching(list, classes, stage->event, definition->source,
                                   stage->event_span, error);
}

static int check_key_types(const struct flow_key *key, const char *source,
                           const struct class_list *own, const struct class_list *earlier,
                           struct error *error)
{
    bool is_number = reference_serves(&key->own, USED_AS_NUMBER, own);
    if ((is_number && reference_serves(&key->earlier, USED_AS_NUMBER, earlier)) ||
        (reference_serves(&key->own, USED_AS_STRING, own) &&
         reference_serves(&key->earlier, USED_AS_STRING, earlier)))
        return 0;
    (void)error_at(error, source, span_between(key->own.span.begin, key->earlier.span.end),
                   "\"%s\" is a %s here, but the earlier \"%s\" is a %s", key->own.name,
                   is_number ? "number" : "string", key->earlier.name,
                   is_number ? "string" : "number");
    return error_append(error, "\nthey can never be equal; choose two fields of one type.");
}

static int check_stage(const struct flow_definition *definition, size_t index,
                       const struct class_list *own, const struct class_list *earlier,
                       struct error *error)
{
    const struct flow_stage *stage = &definition->stages.items[index];
    const char *source = definition->source;
    if (stage->condition && expression_check(stage->condition, stage->event, own, error) < 0)
        return -1;

    const char *before = index == 1 ? stage[-1].event : "the chain before this stage";
    for (size_t i = 0; i < stage->keys.count; i++) {
        const struct flow_key *key = &stage->keys.items[i];
        if (reference_check(&key->own, source, stage->event, own, error) < 0)
            return -1;
        if (index > 0 && reference_check(&key->earlier, source, before, earlier, error) < 0)
            return error_append(error, "\n(%s = OTHER) compares it with a field of another name.",
                                key->own.name);
        if (index > 0 && check_key_types(key, source, own, earlier, error) < 0)
            return -1;
    }

    struct reference at = stage->at;
    at.use = USED_AS_NUMBER;
    return at.name ? reference_check(&at, source, stage->event, own, error) : 0;
}

int flow_check(const struct flow_definition *definition, const struct class_list *classes,
               struct error *error)
{
    struct class_list own = {0}, earlier = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < definition->stages.count; i++) {
        own.count = 0;
        if (add_stage_classes(&own, definition, i, classes, error) < 0 ||
            check_stage(definition, i, &own, &earlier, error) < 0 ||
            add_stage_classes(&earlier, definition, i, classes, error) < 0)
            result = flow_definition_blame(definition, error);
    }
    free(own.items);
    free(earlier.items);
    return result;
}

int flow_check_field(const struct flow_definition *definition, size_t first, size_t last,
                     const struct reference *field, const char *source,
                     const struct class_list *classes, struct error *error)
{
    struct class_list owners = {0};
    int result = 0;
    for (size_t i = first; result == 0 && i <= last; i++)
        result = add_stage_classes(&owners, definition, i, classes, error);
    if (result == 0)
        result = reference_check(field, source,
                                 first == last ? definition->stages.items[first].event : "the flow",
                                 &owners, error);
    free(owners.items);
    return result;
}
