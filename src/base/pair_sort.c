#include "base/pair_sort.h"

#include <stdlib.h>

enum {
    RUN_LENGTH = 1 << 16,
    LEAST_WINDOW = 16
};

struct pair_run {
    uint64_t unread, end; /* counted in pairs from the start of the file */
    struct pair *window, *next, *window_end;
};

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

static int write_run(struct pair_sort *sort, struct error *error)
{
    size_t count = sort->in_memory.count;
    if (!count)
        return 0;
    qsort(sort->in_memory.items, count, sizeof(struct pair), compare_pairs);
    text_add_bytes(&sort->file.out, sort->in_memory.items, count * sizeof(struct pair));
    sort->in_memory.count = 0;
    return buffered_file_flush(&sort->file, error);
}

int pair_sort_add(struct pair_sort *sort, struct pair pair, struct error *error)
{
    if (!array_push(&sort->in_memory, pair))
        return error_no_memory(error);
    return sort->in_memory.count == RUN_LENGTH ? write_run(sort, error) : 0;
}

/* A window keeps its size, but for the run's last. */
static int move_window(struct pair_sort *sort, struct pair_run *run, struct error *error)
{
    size_t count = (size_t)(run->window_end - run->window);
    if (count > run->end - run->unread)
        count = (size_t)(run->end - run->unread);
    uint64_t offset = run->unread * sizeof(struct pair);
    run->unread += count;
    run->next = run->window;
    run->window_end = run->window + count;
    return buffered_file_read(&sort->file, offset, run->window, count * sizeof(struct pair), error);
}

static void sift_down(struct pair_sort *sort, size_t at)
{
    struct pair_run *heap = sort->runs.items;
    for (size_t child; (child = 2 * at + 1) < sort->runs.count; at = child) {
        child += child + 1 < sort->runs.count &&
                 compare_pairs(heap[child + 1].next, heap[child].next) < 0;
        if (compare_pairs(heap[at].next, heap[child].next) <= 0)
            return;
        struct pair_run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

int pair_sort_finish(struct pair_sort *sort, struct error *error)
{
    if (write_run(sort, error) < 0)
        return -1;
    uint64_t total = sort->file.flushed / sizeof(struct pair);
    size_t count = (size_t)((total + RUN_LENGTH - 1) / RUN_LENGTH);
    if (!count)
        return 0;
    size_t window = RUN_LENGTH / count > LEAST_WINDOW ? RUN_LENGTH / count : LEAST_WINDOW;
    if (!array_reserve(&sort->runs, count) || !array_reserve(&sort->in_memory, count * window))
        return error_no_memory(error);

    sort->runs.count = count;
    for (size_t i = count; i-- > 0;) {
        struct pair_run *run = &sort->runs.items[i];
        run->unread = (uint64_t)i * RUN_LENGTH;
        run->end = i + 1 < count ? run->unread + RUN_LENGTH : total;
        run->window = sort->in_memory.items + i * window;
        run->window_end = run->window + window;
        if (move_window(sort, run, error) < 0)
            return -1;
        sift_down(sort, i);
    }
    return 0;
}

const struct pair *pair_sort_peek(const struct pair_sort *sort)
{
    return sort->runs.count ? sort->runs.items[0].next : NULL;
}

int pair_sort_pass(struct pair_sort *sort, struct error *error)
{
    struct pair_run *run = sort->runs.items;
    if (++run->next == run->window_end) {
        if (run->unread == run->end)
            *run = sort->runs.items[--sort->runs.count];
        else if (move_window(sort, run, error) < 0)
            return -1;
    }
    sift_down(sort, 0);
    return 0;
}

void pair_sort_free(struct pair_sort *sort)
{
    buffered_file_close(&sort->file);
    free(sort->in_memory.items);
    free(sort->runs.items);
}
