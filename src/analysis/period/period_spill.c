#include "analysis/period/period_spill.h"

#include <stdlib.h>

enum {
    /* Lines are added as they end and read as they began, so the next is seldom far either way. */
    WINDOW_MARGIN = 2048
};

/*
 * In the file, a line is its size, its record, its aggregate if it has one, and its captures'
 * strings, padded so that the next can be used where it lies.
 */
struct line_head {
    uint64_t size;
};

static int advise(struct error *error)
{
    error_add_before(error, "--log: too many lines wait for an earlier instance to end: ");
    return error_append(error, "\nname another folder in TMPDIR, raise --max-open, or use "
                               "--order-by end, in which no line waits.");
}

static int open_files(struct period_spill *spill, struct error *error)
{
    const char *folder = secure_getenv("TMPDIR");
    text_format(&spill->folder, "%s/", folder && *folder ? folder : "/var/tmp");
    folder = text_string(&spill->folder);
    if (spill->folder.failed)
        return error_no_memory(error);
    if (buffered_file_open_scratch(&spill->places.file, folder, error) < 0)
        return -1;
    return buffered_file_open_scratch(&spill->lines, folder, error);
}

static size_t record_size(const struct period_record *line)
{
    return sizeof(*line) + line->period->captures.count * sizeof(struct value);
}

static void pack(struct text *out, const struct period_record *line)
{
    size_t start = out->length;
    struct line_head head = {0};
    text_add_bytes(out, &head, sizeof(head));
    text_add_bytes(out, line, record_size(line));
    if (line->aggregate)
        text_add_bytes(out, line->aggregate, sizeof(*line->aggregate));
    for (size_t i = 0; i < line->period->captures.count; i++)
        if (line->captures[i].kind == VALUE_STRING)
            text_add_bytes(out, line->captures[i].string.bytes, line->captures[i].string.length);
    text_add_bytes(out, &head, -out->length % sizeof(head));

    head.size = out->length - start;
    if (!out->failed)
        memcpy(out->data + start, &head, sizeof(head));
}

static const struct period_record *unpack(struct line_head *head)
{
    struct period_record *line = (struct period_record *)(head + 1);
    char *rest = (char *)line + record_size(line);
    if (line->aggregate) {
        line->aggregate = (struct period_aggregate *)rest;
        rest += sizeof(*line->aggregate);
    }
    for (size_t i = 0; i < line->period->captures.count; i++) {
        if (line->captures[i].kind == VALUE_STRING) {
            line->captures[i].string.bytes = rest;
            rest += line->captures[i].string.length;
        }
    }
    return line;
}

int period_spill_add(struct period_spill *spill, const struct period_record *line,
                     struct error *error)
{
    if (!period_spill_is_used(spill) && open_files(spill, error) < 0)
        return advise(error);
    struct pair place = {line->number, buffered_file_size(&spill->lines)};
    pack(&spill->lines.out, line);
    if (buffered_file_flush_if_full(&spill->lines, error) < 0 ||
        pair_sort_add(&spill->places, place, error) < 0)
        return advise(error);
    return 0;
}

/* Returns the line at `offset`, of which at least `size` bytes are in the window; or NULL. */
static struct line_head *look(struct period_spill *spill, uint64_t offset, uint64_t size,
                              struct error *error)
{
    struct text *window = &spill->window;
    if (offset < spill->window_offset || offset + size > spill->window_offset + window->length) {
        uint64_t end = offset + size + WINDOW_MARGIN;
        spill->window_offset = offset > WINDOW_MARGIN ? offset - WINDOW_MARGIN : 0;
        size = (end < spill->lines.flushed ? end : spill->lines.flushed) - spill->window_offset;
        window->length = 0;
        if (!text_room(window, (size_t)size)) {
            (void)error_no_memory(error);
            return NULL;
        }
        if (buffered_file_read(&spill->lines, spill->window_offset, window->data, (size_t)size,
                               error) < 0)
            return NULL;
        window->length = (size_t)size;
    }
    return (struct line_head *)(window->data + (offset - spill->window_offset));
}

int period_spill_replay(struct period_spill *spill, period_line_taker *take, void *context,
                        struct error *error)
{
    if (buffered_file_flush(&spill->lines, error) < 0 ||
        pair_sort_finish(&spill->places, error) < 0)
        return advise(error);
    for (const struct pair *place; (place = pair_sort_peek(&spill->places));) {
        struct line_head *head = look(spill, place->second, sizeof(*head), error);
        if (!head || !(head = look(spill, place->second, head->size, error)) ||
            take(context, unpack(head), error) < 0 || pair_sort_pass(&spill->places, error) < 0)
            return -1;
    }
    return 0;
}

void period_spill_free(struct period_spill *spill)
{
    buffered_file_close(&spill->lines);
    pair_sort_free(&spill->places);
    text_free(&spill->window);
    text_free(&spill->folder);
}
