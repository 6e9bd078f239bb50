#include "collector/filter.h"

#include <stdlib.h>

#include "buffer/record.h"

/* A place is a field's index, with COUNT if it is that array's count that is meant. */
enum {
    NOWHERE = 0xff,
    COUNT = 0x40
};

static bool suits(const struct reference *reference, unsigned type)
{
    bool is_array = type & EOSIN_TYPE_SEQUENCE && !is_string_type(type);
    if (reference->path.count != is_array || (is_array && reference->path.items[0].member))
        return false;
    return reference->use == USED_AS_EITHER ||
           (reference->use == USED_AS_STRING) == is_string_type(type);
}

int filter_create(struct filter *filter, const char *source, struct selection *counters,
                  struct error *error)
{
    if (expression_parse(&filter->expression, source, error) < 0)
        return -1;
    size_t count = filter->expression->references.count;
    filter->contexts = calloc(count + 1, sizeof(*filter->contexts));
    if (!filter->contexts)
        return error_no_memory(error);

    for (size_t i = 0; i < count; i++) {
        const struct reference *reference = &filter->expression->references.items[i];
        if (reference->scope != REFERENCE_CONTEXT)
            continue;
        if (context_find(&filter->contexts[i], reference->name, counters, error) < 0)
            return -1;
        if (!suits(reference, filter->contexts[i].type))
            return reference_misused(reference, source, error);
    }
    return 0;
}

void filter_free(struct filter *filter)
{
    if (filter->expression)
        expression_free(filter->expression);
    free(filter->contexts);
}

uint8_t filter_extras(const struct filter *filter)
{
    uint8_t extras = 0;
    for (size_t i = 0; filter->expression && i < filter->expression->references.count; i++)
        extras |= filter->contexts[i].extra;
    return extras;
}

static uint8_t find_place(const struct kind *kind, const char *name)
{
    for (uint8_t i = 0; i < kind->field_count; i++) {
        if (strcmp(kind->fields[i].name, name) == 0)
            return i;
        if (kind->fields[i].count_name && strcmp(kind->fields[i].count_name, name) == 0)
            return i | COUNT;
    }
    return NOWHERE;
}

static unsigned type_at(const struct kind *kind, uint8_t place)
{
    return place & COUNT ? EOSIN_TYPE_UNSIGNED | sizeof(uint32_t) : kind->fields[place].type;
}

bool filter_bind(const struct filter *filter, const struct kind *kind, uint8_t *places)
{
    for (size_t i = 0; i < filter->expression->references.count; i++) {
        const struct reference *reference = &filter->expression->references.items[i];
        if (reference->scope == REFERENCE_CONTEXT)
            continue;
        places[i] = find_place(kind, reference->name);
        if (places[i] == NOWHERE || !suits(reference, type_at(kind, places[i])))
            return false;
    }
    return true;
}

struct subject {
    const struct filter *filter;
    const uint8_t *places;
    const struct raw_event *record;
    struct field_offsets offsets;
};

static struct value fetch(void *context, size_t index)
{
    const struct subject *subject = context;
    const struct reference *reference = &subject->filter->expression->references.items[index];
    if (reference->scope == REFERENCE_CONTEXT)
        return context_value(&subject->filter->contexts[index], subject->record);

    const uint32_t *offset = &subject->offsets.of[subject->places[index] & ~COUNT];
    const char *at = subject->record->fields + offset[0];
    unsigned type = type_at(subject->record->kind, subject->places[index]);
    if (type & EOSIN_TYPE_SEQUENCE) {
        at += sizeof(uint32_t);
        size_t size = offset[1] - offset[0] - sizeof(uint32_t), element = type & EOSIN_TYPE_SIZE;
        if (is_string_type(type))
            return (struct value){VALUE_STRING, .string = {at, strnlen(at, size)}};
        if (reference->path.items[0].index >= size / element)
            return (struct value){VALUE_ABSENT};
        at += reference->path.items[0].index * element;
    }
    if ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_REAL)
        return (struct value){VALUE_REAL, .real = load_real(at, type)};
    return integer_value(load_integer(at, type), type);
}

bool filter_passes(const struct filter *filter, const uint8_t *places,
                   const struct raw_event *record)
{
    struct subject subject;
    subject.filter = filter;
    subject.places = places;
    subject.record = record;
    return kind_split(record->kind, record->fields, record->size, &subject.offsets) &&
           expression_holds(filter->expression, fetch, &subject);
}

int filter_review(const struct filter *filter, const struct kind *const *kinds, size_t count,
                  struct error *error)
{
    const struct expression *expression = filter->expression;
    for (size_t i = 0; expression && count && i < expression->references.count; i++) {
        const struct reference *reference = &expression->references.items[i];
        struct suggestion known = {.nearest.wanted = reference->name};
        bool exists = false, suited = reference->scope == REFERENCE_CONTEXT;
        for (size_t k = 0; k < count && !suited; k++) {
            uint8_t place = find_place(kinds[k], reference->name);
            exists |= place != NOWHERE;
            suited = place != NOWHERE && suits(reference, type_at(kinds[k], place));
            for (size_t f = 0; f < kinds[k]->field_count; f++)
                suggestion_offer(&known, kinds[k]->fields[f].name);
        }
        if (!suited && exists)
            return reference_misused(reference, expression->source, error);
        if (!suited)
            return reference_unknown(reference, expression->source,
                                     count == 1 ? kinds[0]->name : NULL, &known, error);
    }
    return 0;
}
