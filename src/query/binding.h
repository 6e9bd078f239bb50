/* Ties the names that a user wrote to a trace's event classes, and says which of them are wrong. */
#pragma once

#include "ctf/cursor.h"
#include "query/expression.h"

/* Some event classes. A zeroed list is empty; its owner frees `items`. */
struct class_list {
    const struct event_class **items;
    size_t count, capacity;
};

int class_list_add_cursor(struct class_list *list, const struct cursor *cursor,
                          struct error *error);
int class_list_add_trace(struct class_list *list, const struct trace *trace, struct error *error);

/*
 * Adds those of `all` whose names fit the pattern. If none does, it fails with the nearest name,
 * and with carets under `span` unless `source` is NULL.
 */
int class_list_add_matching(struct class_list *list, const struct class_list *all,
                            const char *pattern, const char *source, struct span span,
                            struct error *error);

/* A plain name is sought in the payload, then the contexts, then the packet. */
bool reference_bind(struct field *field, const struct reference *reference,
                    const struct event_class *class);

/* A reference of the periods' dialect, ready for the events of one class. It needs no freeing. */
struct bound_value {
    enum {
        BOUND_FIELD,
        BOUND_LABEL,
        BOUND_EVENT_NAME
    } form;
    struct field field;
};

void bound_value_bind(struct bound_value *bound, const struct reference *reference,
                      const struct event_class *class);
void bound_value_read_text(const struct bound_value *bound, const struct event *event,
                           struct value *value);

/* As field_read(), but an enumeration's value that has a label is that label. */
static inline void bound_value_read(const struct bound_value *bound, const struct event *event,
                                    struct value *value)
{
    if (bound->form == BOUND_FIELD)
        field_read(&bound->field, event, value);
    else
        bound_value_read_text(bound, event, value);
}

/* Tells whether some class has the field, with values that serve `use`. */
bool reference_serves(const struct reference *reference, enum reference_use use,
                      const struct class_list *classes);

/*
 * Fails unless some class has the field, with values that serve the reference's use. `owner` names
 * the classes, as for reference_unknown().
 */
int reference_check(const struct reference *reference, const char *source, const char *owner,
                    const struct class_list *classes, struct error *error);
int expression_check(const struct expression *expression, const char *owner,
                     const struct class_list *classes, struct error *error);

/* An expression, ready for the events of one class. It borrows the expression. */
struct condition {
    const struct expression *expression;
    struct field *fields;
};

/* Returns 1; or 0, with nothing to free, if the class lacks a field and so never passes; or -1. */
int condition_bind(struct condition *condition, const struct expression *expression,
                   const struct event_class *class, struct error *error);
bool condition_holds(const struct condition *condition, const struct event *event);
void condition_free(struct condition *condition);
