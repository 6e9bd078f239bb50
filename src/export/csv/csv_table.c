#include "export/csv/csv_table.h"

#include <search.h>
#include <stdlib.h>

#include "base/units.h"
#include "ctf/packet.h"
#include "export/distinct_names.h"

static int compare_columns(const void *one_column, const void *other_column)
{
    const struct csv_column *one = one_column, *other = other_column;
    int order = (one->is_context - other->is_context) * 2 + one->is_label - other->is_label;
    return order ? order : strcmp(one->path, other->path);
}

static const struct csv_column *find_column(struct csv_table *table, struct csv_column wanted)
{
    struct csv_column **found = tfind(&wanted, &table->by_path, compare_columns);
    if (found)
        return *found;
    struct csv_column *column = arena_allocate(&table->arena, sizeof(*column));
    wanted.index = table->columns.count;
    wanted.path = arena_string(&table->arena, wanted.path);
    if (!column || !wanted.path || !arena_push(&table->arena, &table->columns, column))
        return NULL;
    *column = wanted;
    return tsearch(column, &table->by_path, compare_columns) ? column : NULL;
}

static bool add_source(struct csv_row_plan *plan, struct csv_column wanted,
                       struct csv_source source)
{
    const struct csv_column *column = find_column(plan->table, wanted);
    if (!column || !array_reserve(&plan->sources, column->index + 1))
        return false;
    plan->sources.items[column->index] = source;
    return true;
}

static bool add_members(struct csv_row_plan *plan, const struct node *parent, struct text *path,
                        bool is_context)
{
    size_t prefix = path->length;
    for (uint32_t i = 0; parent && i < parent->child_count; i++) {
        const struct node *node = &parent->children[i];
        if (node_is_bookkeeping(node))
            continue;
        path->length = prefix;
        text_add(path, node->name);
        if (node->type->kind == TYPE_STRUCT) {
            text_add_char(path, '.');
            if (!add_members(plan, node, path, is_context))
                return false;
            continue;
        }
        struct csv_column column = {.path = text_string(path), .is_context = is_context};
        if (path->failed || !add_source(plan, column, (struct csv_source){node}))
            return false;
        column.is_label = node->type->kind == TYPE_INTEGER && node->type->labels.count;
        if (column.is_label && !add_source(plan, column, (struct csv_source){node}))
            return false;
    }
    return true;
}

static bool add_scope(struct csv_row_plan *plan, const struct event_class *class, enum scope scope)
{
    struct text path = {0};
    bool added = add_members(plan, class->plan->roots[scope], &path, scope != SCOPE_PAYLOAD);
    text_free(&path);
    return added;
}

bool csv_table_add_payload(struct csv_row_plan *plan, const struct event_class *class)
{
    return add_scope(plan, class, SCOPE_PAYLOAD);
}

/* As in a search for a field, a later scope hides a name of an earlier one. */
bool csv_table_add_contexts(struct csv_row_plan *plan, const struct event_class *class)
{
    bool added = add_scope(plan, class, SCOPE_PACKET_CONTEXT) &&
                 add_scope(plan, class, SCOPE_STREAM_CONTEXT) &&
                 add_scope(plan, class, SCOPE_EVENT_CONTEXT);
    for (int fact = 0; added && fact < THREAD_FACT_COUNT; fact++)
        if (class->plan->implied_facts & 1U << fact)
            added =
                add_source(plan, (struct csv_column){thread_fact_names[fact], .is_context = true},
                           (struct csv_source){.is_fact = true, .fact = (uint8_t)fact});
    return added;
}

static void write_heading(struct csv_file *file, struct csv_pen *pen, const char *heading)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    if (!heading)
        file->pending.failed = true;
    else if (heading[strspn(heading, plain)])
        csv_cell_string(pen, file, heading, strlen(heading));
    else
        text_add(&file->pending, heading);
}

void csv_table_write_headings(struct csv_table *table, struct csv_pen *pen)
{
    struct csv_file *file = &table->file;
    struct distinct_names names = {0};
    struct text wanted = {0};
    write_heading(file, pen, distinct_name(&names, "time_ns"));
    text_add_char(&file->pending, ',');
    write_heading(file, pen, distinct_name(&names, "elapsed_ns"));
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct csv_column *column = table->columns.items[i];
        wanted.length = 0;
        text_format(&wanted, "%s%s", *column->path ? column->path : "unnamed",
                    column->is_label ? "_label" : "");
        text_add_char(&file->pending, ',');
        write_heading(file, pen, distinct_name(&names, text_string(&wanted)));
    }
    text_add_char(&file->pending, '\n');
    file->pending.failed |= wanted.failed;
    text_free(&wanted);
    distinct_names_free(&names);
}

static void write_cell(struct csv_table *table, size_t column, const struct csv_source *source,
                       struct csv_pen *pen, const struct event *event)
{
    if (source->is_fact) {
        struct value value;
        event_fact(event, source->fact, &value);
        csv_cell_value(pen, &table->file, &value);
    } else if (source->node) {
        struct view view = event_view(event, source->node->region);
        if (!table->columns.items[column]->is_label) {
            csv_cell_node(pen, &table->file, &view, source->node);
            return;
        }
        const char *label = type_label_of(source->node->type, node_bits(&view, source->node));
        if (label)
            csv_cell_string(pen, &table->file, label, strlen(label));
    }
}

void csv_table_write_row(const struct csv_row_plan *plan, struct csv_pen *pen,
                         const struct event *event, int64_t origin)
{
    struct csv_table *table = plan->table;
    struct text *out = &table->file.pending;
    if (event->class->has_time)
        csv_cell_signed(&table->file, event->time);
    text_add_char(out, ',');
    if (event->class->has_time)
        csv_cell_signed(&table->file, time_between(origin, event->time));
    for (size_t i = 0; i < table->columns.count; i++) {
        text_add_char(out, ',');
        if (i < plan->sources.capacity)
            write_cell(table, i, &plan->sources.items[i], pen, event);
    }
    text_add_char(out, '\n');
}

void csv_table_free(struct csv_table *table)
{
    tdestroy(table->by_path, arena_keep);
    arena_free(&table->arena);
    csv_file_free(&table->file);
}
