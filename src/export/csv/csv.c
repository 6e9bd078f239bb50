/* A folder with a CSV file for each name of event that occurs, and one for the losses. */
#include <ctype.h>
#include <stdlib.h>

#include "base/units.h"
#include "export/csv/csv_table.h"
#include "export/distinct_names.h"
#include "export/exporter.h"

#define LOSSES_NAME "lost_events"

enum {
    FLUSH_SIZE = 128 << 10, /* of one file's pending text */
    MOST_PENDING = 8 << 20, /* in all files */
    MOST_NAME_LENGTH = 200,
};

struct csv_export {
    struct exporter exporter;
    const struct export_request *request;
    struct csv_pen pen;
    struct distinct_names file_names;
    struct csv_row_plan *plans; /* by class; `table` is NULL until the name occurs */
    size_t class_count;
    ARRAY(struct csv_table *) tables;
    struct csv_file losses;
    size_t pending; /* bytes that the buffers have grown by since they were last freed */
    bool has_origin;
    int64_t origin;
};

static void destroy(struct exporter *exporter)
{
    struct csv_export *export = (struct csv_export *)exporter;
    for (size_t i = 0; i < export->tables.count; i++) {
        csv_table_free(export->tables.items[i]);
        free(export->tables.items[i]);
    }
    for (size_t i = 0; export->plans && i < export->class_count; i++)
        free(export->plans[i].sources.items);
    free(export->tables.items);
    free(export->plans);
    csv_file_free(&export->losses);
    distinct_names_free(&export->file_names);
    text_free(&export->pen.scratch);
    free(export);
}

/* Keeps to characters that every file system takes, and that no shell or SQL pattern reads. */
static void name_file(struct csv_export *export, struct csv_file *file, const char *event)
{
    char safe[MOST_NAME_LENGTH + 1] = "unnamed";
    for (size_t i = 0; event[i] && i < MOST_NAME_LENGTH; i++) {
        bool stays = isascii(event[i]) && (isalnum(event[i]) || (i && strchr("-.", event[i])));
        safe[i] = (char)(stays ? event[i] : '_');
        safe[i + 1] = '\0';
    }
    const char *name = distinct_name(&export->file_names, safe);
    file->path.failed |= !name;
    text_format(&file->path, "%s/%s.csv", export->request->path, name ? name : "");
}

static int create(struct exporter **out, const struct export_request *request, struct error *error)
{
    struct csv_export *export = calloc(1, sizeof(*export));
    if (!export)
        return error_no_memory(error);
    export->request = request;
    export->pen.verbatim = request->verbatim;
    export->class_count = cursor_class_count(request->cursor);
    export->plans = calloc(export->class_count + 1, sizeof(*export->plans));
    name_file(export, &export->losses, LOSSES_NAME);
    if (!export->plans) {
        destroy(&export->exporter);
        return error_no_memory(error);
    }
    *out = &export->exporter;
    return 0;
}

static bool add_table(struct csv_export *export, const char *name)
{
    const struct cursor *cursor = export->request->cursor;
    struct csv_table *table = calloc(1, sizeof(*table));
    if (!table || !array_push(&export->tables, table)) {
        free(table);
        return false;
    }
    for (size_t i = 0; i < export->class_count; i++) {
        if (strcmp(cursor_class(cursor, i)->name, name) != 0)
            continue;
        export->plans[i].table = table;
        if (!csv_table_add_payload(&export->plans[i], cursor_class(cursor, i)))
            return false;
    }
    for (size_t i = 0; i < export->class_count; i++)
        if (export->plans[i].table == table &&
            !csv_table_add_contexts(&export->plans[i], cursor_class(cursor, i)))
            return false;
    name_file(export, &table->file, name);
    csv_table_write_headings(table, &export->pen);
    return true;
}

/* Gives the memory back too, which would otherwise add up over many files. */
static int flush_all(struct csv_export *export, struct error *error)
{
    for (size_t i = 0; i < export->tables.count; i++) {
        struct csv_file *file = &export->tables.items[i]->file;
        if ((file->pending.length || file->pending.failed) && csv_file_flush(file, error) < 0)
            return -1;
        text_free(&file->pending);
    }
    export->pending = 0;
    return 0;
}

static int add_event(struct csv_export *export, const struct event *event, struct error *error)
{
    const struct csv_row_plan *plan = &export->plans[event->class->index];
    if (!plan->table && (!add_table(export, event->class->name) || !plan->table))
        return error_no_memory(error);
    if (!export->has_origin && event->class->has_time) {
        export->has_origin = true;
        export->origin = event->time;
    }
    struct csv_file *file = &plan->table->file;
    size_t room_before = file->pending.capacity;
    csv_table_write_row(plan, &export->pen, event, export->origin);
    export->pending += file->pending.capacity - room_before;
    if (export->pending > MOST_PENDING)
        return flush_all(export, error);
    return file->pending.length < FLUSH_SIZE ? 0 : csv_file_flush(file, error);
}

static void add_bound(struct csv_file *file, const struct notice *loss, int64_t time)
{
    if (loss->has_time && time != INT64_MIN && time != INT64_MAX)
        csv_cell_signed(file, time);
    text_add_char(&file->pending, ',');
}

static int add_loss(struct csv_export *export, const struct notice *loss, struct error *error)
{
    static const char *const kinds[] = {[NOTICE_LOST_EVENTS] = "events",
                                        [NOTICE_LOST_PACKETS] = "packets",
                                        [NOTICE_DAMAGE] = "damage",
                                        [NOTICE_REMARK] = "damage"};
    struct csv_file *file = &export->losses;
    if (!file->size && !file->pending.length)
        text_add(&file->pending, "begin_ns,end_ns,kind,count,is_upper_bound,file\n");
    add_bound(file, loss, loss->begin);
    add_bound(file, loss, loss->end);
    text_format(&file->pending, "%s,", kinds[loss->kind]);
    if (loss->count)
        csv_cell_value(&export->pen, file,
                       &(struct value){VALUE_UNSIGNED, .unsigned_integer = loss->count});
    text_add(&file->pending, loss->is_upper_bound ? ",true," : ",false,");
    csv_cell_string(&export->pen, file, loss->path, strlen(loss->path));
    text_add_char(&file->pending, '\n');
    return file->pending.length < FLUSH_SIZE ? 0 : csv_file_flush(file, error);
}

static int offer(struct exporter *exporter, const struct item *item, struct error *error)
{
    struct csv_export *export = (struct csv_export *)exporter;
    if (item->event)
        return add_event(export, item->event, error);
    return item->notice->is_loss ? add_loss(export, item->notice, error) : 0;
}

static void remark(struct csv_export *export)
{
    struct text *remarks = &export->exporter.remarks;
    if (export->pen.guarded)
        text_format(remarks,
                    "strings with an apostrophe put in front, so that a spreadsheet does not run "
                    "them as formulas: %s; --verbatim leaves them alone\n",
                    format_count(export->pen.guarded).string);
    if (export->pen.escaped)
        text_format(remarks,
                    "bytes written as \\xNN, being control characters or not UTF-8: %s; "
                    "--verbatim leaves them alone\n",
                    format_count(export->pen.escaped).string);
}

static int finish(struct exporter *exporter, struct error *error)
{
    struct csv_export *export = (struct csv_export *)exporter;
    struct csv_file *losses = &export->losses;
    for (size_t i = 0; i < export->tables.count; i++)
        if (csv_file_finish(&export->tables.items[i]->file, error) < 0)
            return -1;
    bool has_losses = losses->size || losses->pending.length || losses->pending.failed;
    if (has_losses && csv_file_finish(losses, error) < 0)
        return -1;
    remark(export);
    return 0;
}

const struct export_format csv_format = {
    .name = "csv",
    .writes_folder = true,
    .next_step = "%s has a file for each event",
    .create = create,
    .offer = offer,
    .finish = finish,
    .destroy = destroy,
};
