/* Reads one named field from events of any class, looking it up when it first meets a class. */
#pragma once

#include "query/binding.h"

struct class_field {
    bool looked_up;
    struct field field;
};

/* Start with `{.reference = reference}`, which it borrows. */
struct field_reader {
    const struct reference *reference;
    ARRAY(struct class_field) by_class; /* all of its capacity is in use */
};

bool field_reader_look_up(struct field_reader *reader, const struct event_class *class);

/* The value is absent if the event has no such field. Returns NULL only when memory is short. */
static inline const struct field *field_reader_read(struct field_reader *reader,
                                                    const struct event *event, struct value *value)
{
    size_t index = event->class->index;
    if ((index >= reader->by_class.capacity || !reader->by_class.items[index].looked_up) &&
        !field_reader_look_up(reader, event->class))
        return NULL;
    const struct field *field = &reader->by_class.items[index].field;
    field_read(field, event, value);
    return field;
}

void field_reader_free(struct field_reader *reader);
