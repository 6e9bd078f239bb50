/* The input is a trace: its metadata, and then up to three stream files, each after "\0FILE". */
#include "fuzz.h"
#include "render/event_json.h"
#include "render/event_line.h"
#include "render/info.h"

#define SEPARATOR "\0FILE"

enum {
    EVENTS_SHOWN = 24, /* the rest are only counted, to keep a run short */
    OUTPUT_SHOWN = 64 << 10,
    FIELDS_READ = 12,
    PATH_SIZE = 200,
};

static void write_files(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"metadata", "a", "b", "c"};
    const uint8_t *end = data + size;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint8_t *next = memmem(data, (size_t)(end - data), SEPARATOR, sizeof(SEPARATOR) - 1);
        scratch_write(names[i], data, (size_t)((next ? next : end) - data));
        if (!next)
            return;
        data = next + sizeof(SEPARATOR) - 1;
    }
}

/* Reads the field at `path`, and some of those inside it. */
static void read_field(const struct event *event, char path[PATH_SIZE], int *budget,
                       struct text *out)
{
    struct field field;
    struct value value;
    if (--*budget < 0 || !field_find(&field, event->class, path, IN_ALL_SCOPES))
        return;
    field_read(&field, event, &value);
    field_label(&field, &value);
    if (value.kind == VALUE_STRING)
        text_add_bytes(out, value.string.bytes, value.string.length);

    size_t length = strlen(path);
    for (size_t i = 0; i<field.type->members.count && * budget> 0; i++) {
        const char *name = field.type->members.items[i].name;
        snprintf(path + length, PATH_SIZE - length, ".%s", name ? name : "");
        read_field(event, path, budget, out);
    }
    for (int i = 0; i < 2; i++) {
        snprintf(path + length, PATH_SIZE - length, "[%d]", i);
        read_field(event, path, budget, out);
    }
}

static void read_fields(const struct event *event, struct text *out)
{
    const char *name;
    for (size_t i = 0; i < FIELDS_READ && (name = field_name_at(event->class, IN_ALL_SCOPES, i));
         i++) {
        char path[PATH_SIZE];
        int budget = FIELDS_READ;
        snprintf(path, sizeof(path), "%s", name);
        read_field(event, path, &budget, out);
    }
}

static void show(const struct event *event, struct event_lines *lines, struct text *out)
{
    event_lines_add(lines, out, event);

    void *memory = malloc(event_copy_size(event));
    require(memory, "out of memory");
    struct event *copy = event_copy(memory, event);
    struct text of_event = {0}, of_copy = {0};
    event_json(&(struct json){.out = &of_event}, NULL, event);
    event_json(&(struct json){.out = &of_copy}, NULL, copy);
    require(strcmp(text_string(&of_event), text_string(&of_copy)) == 0, "a copy reads otherwise");
    read_fields(copy, out);
    text_free(&of_event);
    text_free(&of_copy);
    event_release(copy);
    free(memory);
}

static void read_trace(struct cursor *cursor, struct event_lines *lines)
{
    struct summary *summary;
    struct text out = {0};
    struct error error;
    struct item item;
    int result;
    require_success(summary_create(&summary, cursor, &error), &error);
    for (int shown = 0; (result = cursor_next(cursor, &item, &error)) > 0;) {
        if (item.notice) {
            if (!item.notice->message)
                loss_text(&out, &lines->time, item.notice);
            result = summary_add_notice(summary, item.notice, &error);
        } else if (shown++ < EVENTS_SHOWN && out.length < OUTPUT_SHOWN) {
            show(item.event, lines, &out);
            result = summary_add_events(summary, item.event, 1, &error);
        } else {
            size_t count = 1 + cursor_take_following(cursor);
            result = summary_add_events(summary, item.event, count, &error);
        }
        require_success(result, &error);
    }
    require_success(result, &error);
    require_success(summary_finish(summary, &error), &error);
    struct snapshot_reason reason = {0};
    (void)snapshot_reason_read(&reason, summary->cursor, &(struct error){0});
    info_text(&out, summary, &reason, (struct info_style){lines->color, lines->cycles});
    info_json(&(struct json){.out = &out}, summary, &reason);
    snapshot_reason_free(&reason);
    summary_destroy(summary);
    text_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *folder = scratch_folder();
    struct cursor *cursor;
    struct error error;
    write_files(data, size);
    if (cursor_open(&cursor, &folder, 1, &error) < 0)
        return 0;

    /* The length chooses the options, so that every byte is free to be the trace. */
    struct event_lines lines = {.color = size % 2, .cycles = size % 3 == 0};
    lines.time.gmt = true;
    lines.time.date = size % 5 == 0;
    lines.time.seconds = size % 5 == 1;
    if (size % 7 == 0 && cursor_class_count(cursor)) {
        int64_t origin = cursor_class(cursor, 0)->clock_offset;
        if (origin < INT64_MAX - 25000)
            cursor_set_range(cursor, origin + 15000, origin + 25000);
    }
    read_trace(cursor, &lines);
    event_lines_free(&lines);
    cursor_close(cursor);
    return 0;
}
