#include "analysis/period/period_log.h"

#include <stdlib.h>

static bool goes_before(const struct waiting_line *a, const struct waiting_line *b)
{
    return a->number != b->number ? a->number < b->number : a->arrival < b->arrival;
}

int period_log_write(struct period_log *log, struct period_record *line, struct error *error)
{
    int result = line ? log->take(log->context, line, error) : error_no_memory(error);
    period_record_free(line);
    return result;
}

/* Fills the hole, or one above it. */
static void settle_upward(struct waiting_line *heap, size_t hole, struct waiting_line moved)
{
    while (hole && goes_before(&moved, &heap[(hole - 1) / 2])) {
        heap[hole] = heap[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    heap[hole] = moved;
}

static struct period_record *take_first(struct period_log *log)
{
    struct waiting_line *heap = log->waiting.items;
    struct period_record *line = heap[0].line;
    size_t last = --log->waiting.count, hole = 0;
    for (size_t child; (child = 2 * hole + 1) < last; hole = child) {
        child += child + 1 < last && goes_before(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    settle_upward(heap, hole, heap[last]);
    return line;
}

static int spill_waiting(struct period_log *log, struct error *error)
{
    int result = 0;
    while (result == 0 && log->waiting.count) {
        struct period_record *line = take_first(log);
        result = period_spill_add(&log->spill, line, error);
        period_record_free(line);
    }
    return result;
}

int period_log_hold(struct period_log *log, struct period_record *line, struct error *error)
{
    if (!line || !array_reserve(&log->waiting, log->waiting.count + 1)) {
        period_record_free(line);
        return error_no_memory(error);
    }
    struct waiting_line waiting = {line->number, log->arrivals++, line};
    settle_upward(log->waiting.items, log->waiting.count++, waiting);
    return 0;
}

int period_log_release(struct period_log *log, uint64_t number, struct error *error)
{
    while (log->waiting.count && log->waiting.items[0].number < number &&
           !period_spill_is_used(&log->spill))
        if (period_log_write(log, take_first(log), error) < 0)
            return -1;
    if (log->waiting.count > log->most_waiting || period_spill_is_used(&log->spill))
        return spill_waiting(log, error);
    return 0;
}

int period_log_end(struct period_log *log, struct error *error)
{
    if (period_log_release(log, UINT64_MAX, error) < 0)
        return -1;
    if (!period_spill_is_used(&log->spill))
        return 0;
    return period_spill_replay(&log->spill, log->take, log->context, error);
}

void period_log_free(struct period_log *log)
{
    for (size_t i = 0; i < log->waiting.count; i++)
        period_record_free(log->waiting.items[i].line);
    free(log->waiting.items);
    period_spill_free(&log->spill);
}
