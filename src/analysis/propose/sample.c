#include "analysis/propose/sample.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PATH = 128
};

static const char *const own_ids[] = {"vtid", "tid", "vpid", "pid"};

struct sampled_class {
    struct kind *kind;
    struct field own_ids[COUNT_OF(own_ids)];
    ARRAY(struct field) fields; /* for the kind's columns; later ones are absent */
};

/* Contexts that applications add, such as a request's id, are values like any other. */
static bool names_place(const char *name)
{
    static const char *const places[] = {"vtid",   "tid",      "vpid",       "pid",
                                         "vppid",  "ppid",     "pthread_id", "procname",
                                         "cpu_id", "hostname", "ip"};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (strcmp(name, places[i]) == 0)
            return true;
    return false;
}

static bool is_identifier(const char *name)
{
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > name && !*end && !isdigit((unsigned char)*name);
}

static struct kind *kind_named(struct sample *sample, const char *name)
{
    for (size_t i = 0; i < sample->kinds.count; i++)
        if (strcmp(sample->kinds.items[i]->name, name) == 0)
            return sample->kinds.items[i];
    struct kind *kind = arena_allocate(&sample->arena, sizeof(*kind));
    if (!kind)
        return NULL;
    *kind = (struct kind){name, sample->kinds.count};
    return array_push(&sample->kinds, kind) ? kind : NULL;
}

static bool add_column(struct sample *sample, struct kind *kind, const char *path,
                       const struct field_type *type, bool is_place)
{
    struct column *column = arena_allocate(&sample->arena, sizeof(*column));
    if (!column || !array_push(&kind->columns, column))
        return false;
    *column = (struct column){
        .name = arena_string(&sample->arena, path),
        .kind = kind,
        .is_label = type->labels.count || type->kind == TYPE_BOOL,
        .is_place = is_place,
        .is_hex = type->base == 16,
        .least = INFINITY,
        .greatest = -INFINITY,
    };
    /* The rows so far were of classes that lack it. */
    sample->cells += kind->rows.count;
    if (!column->name || !array_reserve(&column->cells, kind->rows.count))
        return false;
    column->cells.count = kind->rows.count;
    return true;
}

/* Gives the field a column, or each of its members if it is a structure. */
static bool learn_field(struct sample *sample, struct sampled_class *known,
                        const struct event_class *class, const char *path)
{
    struct kind *kind = known->kind;
    struct field field, in_payload;
    if (!field_find(&field, class, path, IN_USUAL_SCOPES))
        return true;
    for (size_t i = 0; field.type->kind == TYPE_STRUCT && i < field.type->members.count; i++) {
        const char *member = field.type->members.items[i].name;
        char longer[LONGEST_PATH];
        if (is_identifier(member) &&
            snprintf(longer, sizeof(longer), "%s.%s", path, member) < LONGEST_PATH &&
            !learn_field(sample, known, class, longer))
            return false;
    }

    size_t at = 0;
    while (at < kind->columns.count && strcmp(kind->columns.items[at]->name, path) != 0)
        at++;
    if (field.kind == VALUE_ABSENT || at == MOST_COLUMNS)
        return true;
    bool is_place = names_place(path) && !field_find(&in_payload, class, path, IN_PAYLOAD);
    if ((at == kind->columns.count && !add_column(sample, kind, path, field.type, is_place)) ||
        !array_reserve(&known->fields, at + 1))
        return false;
    known->fields.items[at] = field;
    known->fields.count = at < known->fields.count ? known->fields.count : at + 1;
    return true;
}

static struct sampled_class *learn_class(struct sample *sample, const struct event_class *class)
{
    if (!array_reserve(&sample->classes, class->index + 1))
        return NULL;
    struct sampled_class **slot = &sample->classes.items[class->index];
    if (*slot)
        return *slot;
    struct sampled_class *known = *slot = arena_allocate(&sample->arena, sizeof(*known));
    if (!known || !(known->kind = kind_named(sample, class->name)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(own_ids); i++)
        field_find(&known->own_ids[i], class, own_ids[i], IN_CONTEXTS);

    const char *name;
    unsigned scopes = IN_PAYLOAD | IN_EVENT_CONTEXT | IN_STREAM_CONTEXT;
    for (size_t i = 0; (name = field_name_at(class, scopes, i)); i++)
        if (is_identifier(name) && !learn_field(sample, known, class, name))
            return NULL;
    return known;
}

static void note_value(struct column *column, const struct value *value, const struct value *ids)
{
    if (value->kind == VALUE_STRING) {
        column->is_text = true;
        return;
    }
    double number = value->kind == VALUE_REAL     ? value->real
                    : value->kind == VALUE_SIGNED ? (double)value->signed_integer
                                                  : (double)value->unsigned_integer;
    /* These two often stand for "none", and say nothing of where the other values lie. */
    if (value->signed_integer != 0 && value->signed_integer != -1) {
        column->least = fmin(column->least, number);
        column->greatest = fmax(column->greatest, number);
    }
    bool is_own = false;
    for (size_t i = 0; i < COUNT_OF(own_ids); i++)
        is_own |= ids[i].kind != VALUE_ABSENT && ids[i].signed_integer == value->signed_integer;
    column->own_thread += is_own;
}

static bool add_cells(struct sample *sample, const struct sampled_class *known,
                      const struct event *event)
{
    struct value ids[COUNT_OF(own_ids)];
    for (size_t i = 0; i < COUNT_OF(own_ids); i++)
        field_read(&known->own_ids[i], event, &ids[i]);

    for (size_t i = 0; i < known->kind->columns.count; i++) {
        struct column *column = known->kind->columns.items[i];
        struct value value = {VALUE_ABSENT};
        uint64_t cell = CELL_ABSENT;
        if (i < known->fields.count)
            field_read(&known->fields.items[i], event, &value);
        if (value.kind != VALUE_ABSENT) {
            key_clear(&sample->key);
            if (!key_add(&sample->key, &value))
                return false;
            cell = cell_scramble(sample->key.hash);
            note_value(column, &value, ids);
        }
        if (!array_push(&column->cells, cell))
            return false;
    }
    sample->cells += known->kind->columns.count;
    return true;
}

bool sample_add(struct sample *sample, const struct event *event)
{
    if (event->class->replayed)
        return true;
    sample->is_full = sample->events.count == SAMPLE_MOST_EVENTS ||
                      sample->cells >= SAMPLE_MOST_CELLS || sample->bytes >= SAMPLE_MOST_BYTES;
    if (sample->is_full)
        return true;

    struct sampled_class *known = learn_class(sample, event->class);
    size_t size = event_copy_size(event);
    void *memory = arena_allocate(&sample->arena, size);
    if (!known || !memory || !array_reserve(&sample->events, sample->events.count + 1) ||
        !add_cells(sample, known, event) ||
        !array_push(&known->kind->rows, (uint32_t)sample->events.count))
        return false;
    sample->events.items[sample->events.count++] = event_copy(memory, event);
    sample->bytes += size;
    return true;
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; i < sample->events.count; i++)
        event_release(sample->events.items[i]);
    for (size_t i = 0; i < sample->kinds.count; i++) {
        struct kind *kind = sample->kinds.items[i];
        for (size_t j = 0; j < kind->columns.count; j++)
            free(kind->columns.items[j]->cells.items);
        free(kind->columns.items);
        free(kind->rows.items);
    }
    for (size_t i = 0; i < sample->classes.capacity; i++)
        if (sample->classes.items[i])
            free(sample->classes.items[i]->fields.items);
    free(sample->classes.items);
    free(sample->kinds.items);
    free(sample->events.items);
    key_free(&sample->key);
    arena_free(&sample->arena);
}
