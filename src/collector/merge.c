#include "collector/merge.h"

#include "base/units.h"
#include "buffer/record.h"
#include "buffer/stamps.h"

#define NO_TIME UINT64_MAX

static inline uint64_t time_of(struct merge *merge, const struct source *source, uint64_t stamp)
{
    return source->clock == STAMPS_CYCLES ? clock_map_ns(merge->clocks, &merge->line, stamp)
                                          : stamp;
}

/* Equal times go by ticket, which keeps a thread's own order where the clock is coarse. */
static bool precedes(const struct merge_entry *a, const struct merge_entry *b)
{
    return a->time != b->time ? a->time < b->time : (int32_t)(a->run->ticket - b->run->ticket) < 0;
}

static void sift_down(struct merge *merge)
{
    struct merge_entry *heap = merge->heap.items, moving = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
        child += child + 1 < merge->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static uint64_t reject(struct run *run, const char *what)
{
    source_damaged(run->source, what);
    run->position = run->published;
    return NO_TIME;
}

/* Returns the time of the run's next record, or NO_TIME if it has none for now. */
static inline uint64_t next_time(struct merge *merge, struct run *run)
{
    uint32_t left = run->published - run->position;
    if (left < EOSIN_RECORD_HEADER)
        return left ? reject(run, "a record was overwritten") : NO_TIME;

    uint64_t time = time_of(merge, run->source, load_u64((char *)run->chunk + run->position));
    if (__builtin_expect(time - merge->earliest <= merge->watermark - merge->earliest, 1))
        return time;
    if (time < merge->earliest || time > clock_ns(CLOCK_MONOTONIC) + NS_PER_S)
        return reject(run, "a record's time was overwritten");
    return NO_TIME;
}

bool merge_add(struct merge *merge, struct source *source)
{
    if (!array_reserve(&merge->heap, merge->heap.count + source->runs.count))
        return false;
    for (size_t i = 0; i < source->runs.count; i++) {
        struct run *run = source->runs.items[i];
        struct merge_entry entry = {next_time(merge, run), run}, *heap = merge->heap.items;
        if (entry.time == NO_TIME)
            continue;
        size_t at = merge->heap.count++;
        for (; at > 0 && precedes(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = entry;
    }
    return true;
}

static inline bool read_record(struct run *run, uint64_t time, struct raw_event *record)
{
    const struct source *source = run->source;
    const char *at = (char *)run->chunk + run->position;
    uint32_t tag = load_u32(at + sizeof(uint64_t));
    uint32_t id = tag & ((1 << EXTRAS_SHIFT) - 1), extras = tag >> EXTRAS_SHIFT;
    uint32_t before = EOSIN_RECORD_HEADER, left = run->published - run->position;
    if (__builtin_expect(extras != 0, 0)) {
        before += extras_size(extras);
        if (extras & ~EXTRAS || before > left)
            return false;
    }
    if (id - 1 >= source->events.count - 1)
        return false;

    const struct kind *kind = source->events.items[id].kind;
    uint32_t size = kind->size;
    if (size > left - before) {
        struct field_offsets offsets;
        if (!kind_split(kind, at + before, left - before, &offsets))
            return false;
        size = offsets.of[kind->field_count];
    }
    *record = (struct raw_event){time, kind, &run->thread, at + before, size, (uint8_t)extras};
    run->position += before + size;
    return true;
}

size_t merge_next(struct merge *merge, struct raw_event *records, size_t capacity)
{
    struct merge_entry *heap = merge->heap.items;
    size_t count = 0;

    while (count < capacity && merge->heap.count) {
        /* The first run goes on, without touching the heap, while it is ahead of the second. */
        uint64_t second = NO_TIME, time = heap[0].time;
        for (size_t i = 1; i <= 2 && i < merge->heap.count; i++)
            second = heap[i].time < second ? heap[i].time : second;

        struct run *run = heap[0].run;
        do {
            if (!read_record(run, time, &records[count])) {
                time = reject(run, "a record was overwritten");
                break;
            }
            time = next_time(merge, run);
        } while (++count < capacity && time < second);

        heap[0].time = time;
        if (time == NO_TIME) {
            heap[0] = heap[--merge->heap.count];
            if (run->closed && run->position == run->published)
                merge->finished_bytes += run->blocks * BLOCK_SIZE;
        }
        sift_down(merge);
    }
    return count;
}
