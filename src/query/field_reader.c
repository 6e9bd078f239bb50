#include "query/field_reader.h"

#include <stdlib.h>

bool field_reader_look_up(struct field_reader *reader, const struct event_class *class)
{
    if (!array_reserve(&reader->by_class, class->index + 1))
        return false;
    struct class_field *found = &reader->by_class.items[class->index];
    reference_bind(&found->field, reader->reference, class);
    found->looked_up = true;
    return true;
}

void field_reader_free(struct field_reader *reader)
{
    free(reader->by_class.items);
}
