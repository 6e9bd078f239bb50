#include "analysis/flow/flow_groups.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/flow/flow_check.h"

bool flow_figures_add(struct flow_figures *figures, size_t hop_count, const struct chain *complete)
{
    const struct chain *chain = complete;
    for (size_t hop = hop_count; hop--; chain = chain->previous)
        if (!figures_add(&figures->hops[hop], time_between(chain->previous->time, chain->time)))
            return false;
    return figures_add(&figures->total, time_between(chain->time, complete->time));
}

void flow_figures_free(struct flow_figures *figures, size_t hop_count)
{
    figures_free(&figures->total);
    for (size_t i = 0; figures->hops && i < hop_count; i++)
        figures_free(&figures->hops[i]);
}

/* Takes "LABEL.", and returns the last stage that has the longest label that fits, or SIZE_MAX. */
static size_t take_label(struct scanner *scanner, const struct flow_definition *definition)
{
    const char *rest = scanner_rest(scanner);
    size_t found = SIZE_MAX, taken = 0;
    for (size_t i = 0; i < definition->stages.count; i++) {
        const char *label = definition->stages.items[i].label;
        size_t length = strlen(label);
        if (length + 1 >= taken && strncmp(rest, label, length) == 0 && rest[length] == '.') {
            found = i;
            taken = length + 1;
        }
    }
    scanner->at += taken;
    return found;
}

/* What comes before the first dot of the field that starts at `begin` is no label. */
static int no_such_label(const struct flow_groups *groups, size_t begin, struct error *error)
{
    char label[128] = "";
    size_t length = strcspn(groups->source + begin, ".,");
    strncat(label, groups->source + begin, length < sizeof(label) ? length : sizeof(label) - 1);

    struct suggestion known = {.nearest.wanted = label};
    for (size_t i = 0; i < groups->definition->stages.count; i++)
        suggestion_offer(&known, groups->definition->stages.items[i].label);
    (void)error_at(error, groups->source, span_between(begin, begin + length),
                   "\"%s\" is not a stage's label; write FIELD or LABEL.FIELD", label);
    error_add_suggestion(error, &known, "The labels are");
    return -1;
}

static int scan_field(struct flow_groups *groups, struct scanner *scanner)
{
    struct group_field *field = arena_allocate(&groups->arena, sizeof(*field));
    if (!field || !array_push(&groups->fields, field))
        return error_no_memory(scanner->error);

    scanner_rest(scanner);
    size_t begin = scanner->at;
    field->stage = take_label(scanner, groups->definition);
    field->reader.reference = &field->reference;
    if (reference_scan(&field->reference, scanner) < 0)
        return -1;
    if (field->stage == SIZE_MAX && *scanner_rest(scanner) == ':')
        return no_such_label(groups, begin, scanner->error);
    field->name = arena_string_bytes(&groups->arena, scanner->source + begin,
                                     field->reference.span.end - begin);
    return field->name ? 0 : error_no_memory(scanner->error);
}

int flow_groups_start(struct flow_groups *groups, const struct flow_definition *definition,
                      const char *fields, uint64_t limit, struct error *error)
{
    groups->definition = definition;
    groups->limit = limit;
    if (!(groups->source = arena_string(&groups->arena, fields)))
        return error_no_memory(error);

    struct scanner scanner = {.source = groups->source, .error = error};
    do {
        if (scan_field(groups, &scanner) < 0)
            return -1;
    } while (scanner_take(&scanner, ","));
    if (*scanner_rest(&scanner))
        return scanner_expected(&scanner, "a comma between fields");
    groups->values = arena_allocate(&groups->arena, groups->fields.count * sizeof(*groups->values));
    return groups->values ? 0 : error_no_memory(error);
}

int flow_groups_check(const struct flow_groups *groups, const struct class_list *classes,
                      struct error *error)
{
    for (size_t i = 0; i < groups->fields.count; i++) {
        const struct group_field *field = groups->fields.items[i];
        bool labelled = field->stage != SIZE_MAX;
        size_t first = labelled ? field->stage : 0;
        size_t last = labelled ? field->stage : groups->definition->stages.count - 1;
        if (flow_check_field(groups->definition, first, last, &field->reference, groups->source,
                             classes, error) == 0)
            continue;

        /* In "a.b" with no field called a, a label was most likely meant. */
        struct reference head = field->reference;
        head.path.count = 0;
        struct field found;
        bool exists = labelled || !field->reference.path.count;
        for (size_t j = 0; !exists && j < classes->count; j++)
            exists = reference_bind(&found, &head, classes->items[j]);
        return exists ? -1 : no_such_label(groups, head.span.begin, error);
    }
    return 0;
}

static bool read_values(struct flow_groups *groups, const struct chain *complete)
{
    key_clear(&groups->key);
    for (size_t i = 0; i < groups->fields.count; i++) {
        struct group_field *field = groups->fields.items[i];
        const struct chain *chain = complete;
        for (size_t stage = groups->definition->stages.count - 1; stage > field->stage; stage--)
            chain = chain->previous;

        struct group_value *read = &groups->values[i];
        const struct field *found =
            chain_read_latest(&field->reader, chain_event(chain),
                              field->stage == SIZE_MAX ? chain->previous : NULL, &read->value);
        if (!found || !key_add(&groups->key, &read->value))
            return false;
        read->label = read->value.kind == VALUE_ABSENT ? NULL : field_label(found, &read->value);
    }
    return true;
}

static struct flow_group *add_group(struct flow_groups *groups)
{
    struct arena *arena = &groups->arena;
    struct flow_group *group = arena_allocate(arena, sizeof(*group) + key_size(&groups->key));
    struct group_value *values = arena_allocate(arena, groups->fields.count * sizeof(*values));
    struct figures *hops =
        arena_allocate(arena, (groups->definition->stages.count - 1) * sizeof(*hops));
    if (!group || !values || !hops)
        return NULL;

    for (size_t i = 0; i < groups->fields.count; i++) {
        values[i] = groups->values[i];
        struct value *value = &values[i].value;
        if (value->kind == VALUE_STRING)
            value->string.bytes =
                arena_string_bytes(arena, value->string.bytes, value->string.length);
    }
    group->values = values;
    group->figures.hops = hops;
    key_entry_set(&group->entry, &groups->key);
    if (arena->failed || !array_push(&groups->list, group))
        return NULL;
    return key_table_add(&groups->table, &group->entry) ? group : NULL;
}

bool flow_groups_add(struct flow_groups *groups, const struct chain *complete)
{
    if (!groups->fields.count)
        return true;
    if (!read_values(groups, complete))
        return false;

    struct key_entry *entry = key_table_find(&groups->table, &groups->key);
    if (!entry && groups->list.count >= groups->limit) {
        groups->left_out++;
        return true;
    }
    struct flow_group *group = entry ? OWNER_OF(entry, struct flow_group) : add_group(groups);
    return group &&
           flow_figures_add(&group->figures, groups->definition->stages.count - 1, complete);
}

static int compare_groups(const void *left, const void *right, void *context)
{
    const struct flow_groups *groups = context;
    const struct flow_group *const *a = left, *const *b = right;
    int order = 0;
    for (size_t i = 0; order == 0 && i < groups->fields.count; i++)
        order = value_order(&(*a)->values[i].value, &(*b)->values[i].value);
    return order;
}

void flow_groups_sort(struct flow_groups *groups)
{
    if (groups->list.count)
        qsort_r(groups->list.items, groups->list.count, sizeof(*groups->list.items), compare_groups,
                groups);
}

void flow_groups_free(struct flow_groups *groups)
{
    for (size_t i = 0; i < groups->list.count; i++)
        flow_figures_free(&groups->list.items[i]->figures, groups->definition->stages.count - 1);
    for (size_t i = 0; i < groups->fields.count; i++) {
        reference_free(&groups->fields.items[i]->reference);
        field_reader_free(&groups->fields.items[i]->reader);
    }
    free(groups->list.items);
    free(groups->fields.items);
    key_free(&groups->key);
    key_table_free(&groups->table);
    arena_free(&groups->arena);
}
