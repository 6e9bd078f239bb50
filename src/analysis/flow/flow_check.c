#include "analysis/flow/flow_check.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/kernel/implied_context.h"

/* One of a stage's patterns is enough, since the others may be for other versions of a tracer. */
static int add_stage_classes(struct class_list *list, const struct flow_definition *definition,
                             const struct flow_stage *stage, const struct class_list *classes,
                             struct error *error)
{
    size_t before = list->count;
    for (size_t i = 0; i < classes->count; i++)
        if (flow_stage_fits(stage, classes->items[i]) && !array_push(list, classes->items[i]))
            return error_no_memory(error);
    if (list->count > before)
        return 0;
    if (flow_is_ready_made(definition))
        return error_usage(error, "the trace lacks kernel events that this flow needs: %s",
                           stage->event);
    const char *name = stage->patterns.items[0].name;
    int result =
        class_list_add_matching(list, classes, name, definition->text, stage->event_span, error);
    if (result < 0 && strchr(name, '|'))
        return error_append(error, "\nfor either of two events, put blanks around the |.");
    return result;
}

static bool has_kind(const struct class_list *classes, enum kernel_kind kind)
{
    for (size_t i = 0; i < classes->count; i++)
        if (kernel_kind_of(classes->items[i]) == kind)
            return true;
    return false;
}

/* Returns 1 if the key is a kernel event's task, which the matcher can work out; 0 if not; or -1.
 */
static int check_implied(const struct reference *field, const struct class_list *owners,
                         const struct class_list *classes, struct error *error)
{
    static const struct reference tid = {REFERENCE_CONTEXT, .stored_name = "tid"};
    if (!context_may_be_implied(field) || !owners->count || has_kind(owners, KERNEL_NONE) ||
        reference_serves(field, USED_AS_NUMBER, owners))
        return 0;
    if (has_kind(classes, KERNEL_SWITCH) || reference_serves(&tid, USED_AS_NUMBER, owners))
        return 1;
    return error_usage(error,
                       "the kernel's events do not name their task\nrecord sched_switch too, or "
                       "add the context with LTTng's add-context -k -t %s.",
                       field->name);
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

/* `earlier` is empty for the first stage and for an `unless`, whose keys name no earlier field. */
static int check_stage(const struct flow_definition *definition, const struct flow_stage *stage,
                       const struct class_list *own, const struct class_list *earlier,
                       const struct class_list *classes, struct error *error)
{
    const char *source = definition->text;
    if (stage->condition && expression_check(stage->condition, stage->event, own, error) < 0)
        return -1;

    const char *before =
        stage == definition->stages.items + 1 ? stage[-1].event : "the chain before this stage";
    for (size_t i = 0; i < stage->keys.count; i++) {
        const struct flow_key *key = &stage->keys.items[i];
        int own_implied = check_implied(&key->own, own, classes, error);
        if (own_implied < 0 ||
            (!own_implied && reference_check(&key->own, source, stage->event, own, error) < 0))
            return -1;
        int implied = check_implied(&key->earlier, earlier, classes, error);
        if (implied < 0)
            return -1;
        if (!earlier->count || implied)
            continue;
        if (reference_check(&key->earlier, source, before, earlier, error) < 0)
            return error_append(error, "\n(%s = OTHER) compares it with a field of another name.",
                                key->own.name);
        if (!own_implied && check_key_types(key, source, own, earlier, error) < 0)
            return -1;
    }

    struct reference at = stage->at;
    at.use = USED_AS_NUMBER;
    return at.name ? reference_check(&at, source, stage->event, own, error) : 0;
}

/* A ready-made flow does without the events that only make it surer. */
static int check_unless(const struct flow_definition *definition, const struct flow_stage *unless,
                        const struct class_list *classes, struct error *error)
{
    if (!unless || flow_is_ready_made(definition))
        return 0;
    struct class_list own = {0}, none = {0};
    int result = add_stage_classes(&own, definition, unless, classes, error);
    if (result == 0)
        result = check_stage(definition, unless, &own, &none, classes, error);
    free(own.items);
    return result;
}

int flow_check(const struct flow_definition *definition, const struct class_list *classes,
               struct error *error)
{
    struct class_list own = {0}, earlier = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < definition->stages.count; i++) {
        const struct flow_stage *stage = &definition->stages.items[i];
        own.count = 0;
        if (add_stage_classes(&own, definition, stage, classes, error) < 0 ||
            check_stage(definition, stage, &own, &earlier, classes, error) < 0 ||
            check_unless(definition, stage->unless, classes, error) < 0 ||
            add_stage_classes(&earlier, definition, stage, classes, error) < 0)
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
        result =
            add_stage_classes(&owners, definition, &definition->stages.items[i], classes, error);
    if (result == 0)
        result = reference_check(field, source,
                                 first == last ? definition->stages.items[first].event : "the flow",
                                 &owners, error);
    free(owners.items);
    return result;
}
