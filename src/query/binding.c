#include "query/binding.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "ctf/trace.h"

int class_list_add_cursor(struct class_list *list, const struct cursor *cursor, struct error *error)
{
    for (size_t i = 0; i < cursor_class_count(cursor); i++)
        if (!array_push(list, cursor_class(cursor, i)))
            return error_no_memory(error);
    return 0;
}

int class_list_add_trace(struct class_list *list, const struct trace *trace, struct error *error)
{
    for (size_t i = 0; i < trace->schema->events.count; i++)
        if (!array_push(list, &trace->classes[i].class))
            return error_no_memory(error);
    return 0;
}

int class_list_add_matching(struct class_list *list, const struct class_list *all,
                            const char *pattern, const char *source, struct span span,
                            struct error *error)
{
    size_t before = list->count;
    for (size_t i = 0; i < all->count; i++)
        if (glob_match(pattern, all->items[i]->name) && !array_push(list, all->items[i]))
            return error_no_memory(error);
    if (list->count > before)
        return 0;

    struct suggestion known = {.nearest.wanted = pattern};
    for (size_t i = 0; i < all->count; i++)
        suggestion_offer(&known, all->items[i]->name);
    (void)error_usage(error, "the trace has no event \"%s\"%s", pattern,
                      all->count ? "" : ", nor any other");
    if (source)
        error_add_carets(error, source, span);
    error_add_suggestion(error, &known, "Its events are");
    return -1;
}

static unsigned scopes_of(const struct reference *reference)
{
    if (reference->scope == REFERENCE_SCOPED)
        return reference->scopes;
    return reference->scope == REFERENCE_CONTEXT ? IN_CONTEXTS : IN_USUAL_SCOPES;
}

/* Finds what the reference's first `steps` steps lead to. */
static bool bind_part(struct field *field, const struct reference *reference, size_t steps,
                      const struct event_class *class)
{
    char path[4096];
    size_t length = (size_t)snprintf(path, sizeof(path), "%s", reference->stored_name);
    for (size_t i = 0; i < steps && length < sizeof(path); i++) {
        const struct reference_step *step = &reference->path.items[i];
        size_t room = sizeof(path) - length;
        length +=
            (size_t)(step->member ? snprintf(path + length, room, ".%s", step->member)
                                  : snprintf(path + length, room, "[%" PRIu64 "]", step->index));
    }
    *field = (struct field){0};
    return length < sizeof(path) && field_find(field, class, path, scopes_of(reference));
}

bool reference_bind(struct field *field, const struct reference *reference,
                    const struct event_class *class)
{
    return bind_part(field, reference, reference->path.count, class);
}

static bool reads_as_label(const struct field *field, const struct reference *reference)
{
    return reference->scope == REFERENCE_SCOPED && field->type->kind == TYPE_INTEGER &&
           field->type->labels.count;
}

void bound_value_bind(struct bound_value *bound, const struct reference *reference,
                      const struct event_class *class)
{
    *bound = (struct bound_value){0};
    if (reference->scope == REFERENCE_EVENT_NAME)
        bound->form = BOUND_EVENT_NAME;
    else if (reference_bind(&bound->field, reference, class) &&
             reads_as_label(&bound->field, reference))
        bound->form = BOUND_LABEL;
}

void bound_value_read_text(const struct bound_value *bound, const struct event *event,
                           struct value *value)
{
    const char *text = event->class->name;
    if (bound->form == BOUND_LABEL) {
        field_read(&bound->field, event, value);
        text = field_label(&bound->field, value);
    }
    if (text)
        *value = (struct value){VALUE_STRING, .string = {text, strlen(text)}};
}

static bool field_serves(const struct field *field, const struct reference *reference,
                         enum reference_use use)
{
    if (field->kind == VALUE_ABSENT)
        return field->type->kind == TYPE_VARIANT || field->type->kind == TYPE_OPTIONAL;
    bool is_string = field->kind == VALUE_STRING || reads_as_label(field, reference);
    return use == USED_AS_EITHER || (use == USED_AS_STRING) == is_string;
}

bool reference_serves(const struct reference *reference, enum reference_use use,
                      const struct class_list *classes)
{
    struct field field;
    for (size_t i = 0; i < classes->count; i++)
        if (reference_bind(&field, reference, classes->items[i]) &&
            field_serves(&field, reference, use))
            return true;
    return false;
}

/* Returns the most steps of the reference that any class can follow, plus one; 0 for no field. */
static size_t steps_found(const struct reference *reference, const struct class_list *classes)
{
    size_t found = 0;
    struct field field;
    for (size_t i = 0; i < classes->count; i++)
        while (found <= reference->path.count &&
               bind_part(&field, reference, found, classes->items[i]))
            found++;
    return found;
}

static void offer_fields(struct suggestion *known, const struct class_list *classes,
                         unsigned scopes)
{
    const char *name;
    for (size_t i = 0; i < classes->count; i++)
        for (size_t j = 0; (name = field_name_at(classes->items[i], scopes, j)); j++)
            suggestion_offer(known, name);
}

static void offer_members(struct suggestion *known, const struct reference *reference, size_t steps,
                          const struct class_list *classes)
{
    struct field field;
    for (size_t i = 0; i < classes->count; i++)
        if (bind_part(&field, reference, steps, classes->items[i]))
            for (size_t j = 0; j < field.type->members.count; j++)
                suggestion_offer(known, field.type->members.items[j].name);
}

int reference_check(const struct reference *reference, const char *source, const char *owner,
                    const struct class_list *classes, struct error *error)
{
    if (reference_serves(reference, reference->use, classes))
        return 0;
    size_t found = steps_found(reference, classes);
    if (found > reference->path.count)
        return reference_misused(reference, source, error);

    struct suggestion known = {.nearest.wanted = reference->stored_name};
    if (found == 0) {
        bool has_one_scope =
            reference->scope == REFERENCE_SCOPED && reference->scopes != IN_ALL_SCOPES;
        offer_fields(&known, classes, scopes_of(reference) & IN_PAYLOAD);
        offer_fields(&known, classes, has_one_scope ? reference->scopes : IN_CONTEXTS);
    } else if ((known.nearest.wanted = reference->path.items[found - 1].member)) {
        offer_members(&known, reference, found - 1, classes);
    }
    return reference_unknown(reference, source, owner, &known, error);
}

int expression_check(const struct expression *expression, const char *owner,
                     const struct class_list *classes, struct error *error)
{
    for (size_t i = 0; i < expression->references.count; i++)
        if (reference_check(&expression->references.items[i], expression->source, owner, classes,
                            error) < 0)
            return -1;
    return 0;
}

int condition_bind(struct condition *condition, const struct expression *expression,
                   const struct event_class *class, struct error *error)
{
    struct field *fields = calloc(expression->references.count + 1, sizeof(*fields));
    if (!fields)
        return error_no_memory(error);
    for (size_t i = 0; i < expression->references.count; i++) {
        if (!reference_bind(&fields[i], &expression->references.items[i], class)) {
            free(fields);
            return 0;
        }
    }
    *condition = (struct condition){expression, fields};
    return 1;
}

struct evaluation {
    const struct field *fields;
    const struct event *event;
};

static struct value fetch_field(void *context, size_t reference)
{
    const struct evaluation *evaluation = context;
    struct value value;
    field_read(&evaluation->fields[reference], evaluation->event, &value);
    return value;
}

bool condition_holds(const struct condition *condition, const struct event *event)
{
    struct evaluation evaluation = {condition->fields, event};
    return expression_holds(condition->expression, fetch_field, &evaluation);
}

void condition_free(struct condition *condition)
{
    free(condition->fields);
    *condition = (struct condition){0};
}
