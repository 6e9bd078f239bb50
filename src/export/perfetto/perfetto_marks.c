#include "export/perfetto/perfetto_marks.h"

#include <stdlib.h>

enum {
    RUN_LENGTH = 1 << 16,
    LEAST_WINDOW = 16
};

struct mark_run {
    uint64_t unread, end; /* counted in marks from the start of the file */
    struct flow_mark *window, *next, *window_end;
};

static int compare_marks(const void *left, const void *right)
{
    const struct flow_mark *a = left, *b = right;
    if (a->packet != b->packet)
        return a->packet < b->packet ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static int write_run(struct perfetto_marks *marks, struct error *error)
{
    size_t count = marks->in_memory.count;
    if (!count)
        return 0;
    qsort(marks->in_memory.items, count, sizeof(struct flow_mark), compare_marks);
    text_add_bytes(&marks->file.out, marks->in_memory.items, count * sizeof(struct flow_mark));
    marks->in_memory.count = 0;
    return perfetto_file_flush(&marks->file, error);
}

int perfetto_marks_add(struct perfetto_marks *marks, struct flow_mark mark, struct error *error)
{
    if (!array_push(&marks->in_memory, mark))
        return error_no_memory(error);
    return marks->in_memory.count == RUN_LENGTH ? write_run(marks, error) : 0;
}

/* A window keeps its size, but for the run's last. */
static int move_window(struct perfetto_marks *marks, struct mark_run *run, struct error *error)
{
    size_t count = (size_t)(run->window_end - run->window);
    if (count > run->end - run->unread)
        count = (size_t)(run->end - run->unread);
    uint64_t offset = run->unread * sizeof(struct flow_mark);
    run->unread += count;
    run->next = run->window;
    run->window_end = run->window + count;
    return perfetto_file_read(&marks->file, offset, run->window, count * sizeof(struct flow_mark),
                              error);
}

static void sift_down(struct perfetto_marks *marks, size_t at)
{
    struct mark_run *heap = marks->runs.items;
    for (size_t child; (child = 2 * at + 1) < marks->runs.count; at = child) {
        child += child + 1 < marks->runs.count &&
                 compare_marks(heap[child + 1].next, heap[child].next) < 0;
        if (compare_marks(heap[at].next, heap[child].next) <= 0)
            return;
        struct mark_run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

int perfetto_marks_sort(struct perfetto_marks *marks, struct error *error)
{
    if (write_run(marks, error) < 0)
        return -1;
    uint64_t total = marks->file.flushed / sizeof(struct flow_mark);
    size_t count = (size_t)((total + RUN_LENGTH - 1) / RUN_LENGTH);
    if (!count)
        return 0;
    size_t window = RUN_LENGTH / count > LEAST_WINDOW ? RUN_LENGTH / count : LEAST_WINDOW;
    if (!array_reserve(&marks->runs, count) || !array_reserve(&marks->in_memory, count * window))
        return error_no_memory(error);

    marks->runs.count = count;
    for (size_t i = count; i-- > 0;) {
        struct mark_run *run = &marks->runs.items[i];
        run->unread = (uint64_t)i * RUN_LENGTH;
        run->end = i + 1 < count ? run->unread + RUN_LENGTH : total;
        run->window = marks->in_memory.items + i * window;
        run->window_end = run->window + window;
        if (move_window(marks, run, error) < 0)
            return -1;
        sift_down(marks, i);
    }
    return 0;
}

const struct flow_mark *perfetto_marks_peek(const struct perfetto_marks *marks)
{
    return marks->runs.count ? marks->runs.items[0].next : NULL;
}

int perfetto_marks_pass(struct perfetto_marks *marks, struct error *error)
{
    struct mark_run *run = marks->runs.items;
    if (++run->next == run->window_end) {
        if (run->unread == run->end)
            *run = marks->runs.items[--marks->runs.count];
        else if (move_window(marks, run, error) < 0)
            return -1;
    }
    sift_down(marks, 0);
    return 0;
}

void perfetto_marks_free(struct perfetto_marks *marks)
{
    perfetto_file_close(&marks->file);
    free(marks->in_memory.items);
    free(marks->runs.items);
}
