#include "analysis/report/report_table.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEW_ROWS = 32,     /* which are picked out faster than all are sorted */
    MOST_TALLIES = 256 /* more than there are priorities or error numbers */
};

static bool make_key(struct report_table *table, int64_t first, int64_t second, const char *name)
{
    struct key *key = &table->key;
    key_clear(key);
    if (!array_reserve(&key->words, 2))
        return false;
    key_add_word(key, (uint64_t)second);
    key_add_word(key, (uint64_t)first);
    return !name || key_add(key, &(struct value){VALUE_STRING, .string = {name, strlen(name)}});
}

static struct report_row *find_row(const struct report_table *table)
{
    struct key_entry *entry = key_table_find(&table->index, &table->key);
    return entry ? OWNER_OF(entry, struct report_row) : NULL;
}

static struct report_row *add_row(struct report_table *table)
{
    if (table->others)
        return table->others;
    struct report_row *row = arena_allocate(&table->arena, sizeof(*row) + key_size(&table->key));
    if (!row || !array_push(&table->rows, (struct ranked_row){0, table->rows.count, row}))
        return NULL;
    if (table->rows.count > table->max_rows) {
        row->name = "(others)";
        return table->others = row;
    }
    key_entry_set(&row->entry, &table->key);
    return key_table_add(&table->index, &row->entry) ? row : NULL;
}

struct report_row *table_named_row(struct report_table *table, const char *name, int64_t first,
                                   int64_t second)
{
    struct report_row **recent = &table->recent[(uintptr_t)name / 8 % TABLE_RECENT_ROWS];
    struct report_row *row = *recent;
    if (row && row->values[0] == first && row->values[1] == second && strcmp(row->name, name) == 0)
        return row;
    if (!make_key(table, first, second, name))
        return NULL;
    *recent = row = find_row(table);
    if (row || !(row = add_row(table)) || row == table->others)
        return row;
    row->values[0] = first;
    row->values[1] = second;
    row->name = arena_string(&table->arena, name);
    return row->name ? row : NULL;
}

struct report_row *table_task_row(struct report_table *table, const struct task_identity *task,
                                  const char *label)
{
    struct report_row **recent =
        &table->recent[((uint64_t)task->tid + (uintptr_t)label / 8) % TABLE_RECENT_ROWS];
    struct report_row *row = *recent;
    if (!row || row->values[ROW_TID] != task->tid || row->born != task->born ||
        row->label != label) {
        if (!make_key(table, task->tid, task->born, label))
            return NULL;
        if (!(row = find_row(table)) && (!(row = add_row(table)) || row == table->others))
            return row;
        *recent = row;
    }
    row->born = task->born;
    row->values[ROW_TID] = task->tid;
    row->values[ROW_PID] = task->pid;
    row->name = memcpy(row->task_name, task->name, TASK_NAME_SIZE);
    row->label = label;
    return row;
}

void table_doubt_task(struct report_table *table, const struct task_identity *task)
{
    struct report_row *row = make_key(table, task->tid, task->born, NULL) ? find_row(table) : NULL;
    if (row)
        row->is_uncertain = true;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->age > b->age) - (a->age < b->age);
}

static void bring_forward(struct ranked_row *rows, size_t count, size_t wanted)
{
    for (size_t i = 1; i < count; i++) {
        struct ranked_row row = rows[i];
        size_t place = i < wanted ? i : wanted - 1;
        if (i >= wanted && heaviest_first(&row, &rows[place]) > 0)
            continue;
        rows[i] = rows[place];
        for (; place && heaviest_first(&row, &rows[place - 1]) < 0; place--)
            rows[place] = rows[place - 1];
        rows[place] = row;
    }
}

void table_settle(struct report_table *table, uint64_t wanted)
{
    const struct report_column *column = table->layout->columns;
    for (; table->others && column->key; column++)
        if (column->type == COLUMN_ID)
            table->others->values[column->value] = REPORT_UNKNOWN;
    for (size_t i = 0; i < table->rows.count; i++)
        table->rows.items[i].weight = table->layout->weigh(table->rows.items[i].row);
    if (wanted <= FEW_ROWS && !table->layout->is_never_cut)
        bring_forward(table->rows.items, table->rows.count, (size_t)wanted);
    else if (table->rows.count)
        qsort(table->rows.items, table->rows.count, sizeof(*table->rows.items), heaviest_first);
}

void table_free(struct report_table *table)
{
    for (struct key_entry *entry = table->index.oldest; entry; entry = entry->newer) {
        figures_free(&OWNER_OF(entry, struct report_row)->figures);
        free(OWNER_OF(entry, struct report_row)->tallies.items);
    }
    if (table->others) {
        figures_free(&table->others->figures);
        free(table->others->tallies.items);
    }
    free(table->rows.items);
    key_table_free(&table->index);
    key_free(&table->key);
    arena_free(&table->arena);
}

bool row_add_duration(struct report_row *row, const struct report_sample *sample)
{
    return row && figures_add(&row->figures, report_sample_duration(sample));
}

bool row_tally(struct report_row *row, int64_t value)
{
    if (!row || value == REPORT_UNKNOWN)
        return row != NULL;
    for (size_t i = 0; i < row->tallies.count; i++) {
        if (row->tallies.items[i].value == value) {
            row->tallies.items[i].count++;
            return true;
        }
    }
    return row->tallies.count == MOST_TALLIES ||
           array_push(&row->tallies, (struct row_tally){value, 1});
}

double row_total_time(const struct report_row *row)
{
    return row->figures.sum;
}

double row_longest_time(const struct report_row *row)
{
    return (double)row->figures.max;
}

double row_lowest_id(const struct report_row *row)
{
    return -(double)row->values[0];
}
