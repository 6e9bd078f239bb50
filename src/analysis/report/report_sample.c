#include "analysis/report/report_sample.h"

#include <stdlib.h>
#include <string.h>

const char *sample_kind_name(enum sample_kind kind)
{
    static const char *const names[SAMPLE_KINDS] = {
        [SAMPLE_RUN] = "run",
        [SAMPLE_WAKEUP] = "wakeup",
        [SAMPLE_HARD_IRQ] = "hard",
        [SAMPLE_SOFT_IRQ] = "soft",
        [SAMPLE_SYSCALL] = "syscall",
        [SAMPLE_OPEN] = "open",
        [SAMPLE_READ] = "read",
        [SAMPLE_WRITE] = "write",
        [SAMPLE_TRANSFER] = "transfer",
        [SAMPLE_SYNC] = "sync",
        [SAMPLE_CLOSE] = "close",
        [SAMPLE_BLOCK_READ] = "block-read",
        [SAMPLE_BLOCK_WRITE] = "block-write",
        [SAMPLE_BLOCK_OTHER] = "block-other",
        [SAMPLE_ALLOCATE] = "allocate",
        [SAMPLE_FREE] = "free",
    };
    return names[kind];
}

struct sample_copy {
    struct report_sample sample;
    struct task_identity task, waker;
    char strings[];
};

static size_t room_for(const char *string)
{
    return string ? strlen(string) + 1 : 0;
}

static char *keep_string(char *room, const char **string)
{
    size_t size = room_for(*string);
    if (size)
        *string = memcpy(room, *string, size);
    return room + size;
}

static struct report_sample *copy_of(const struct report_sample *sample)
{
    struct sample_copy *copy = malloc(sizeof(*copy) + room_for(sample->name) +
                                      room_for(sample->file.name) + room_for(sample->target.name));
    if (!copy)
        return NULL;
    copy->sample = *sample;
    copy->sample.process_name = NULL;
    if (sample->task)
        copy->sample.task = memcpy(&copy->task, sample->task, sizeof(copy->task));
    if (sample->waker)
        copy->sample.waker = memcpy(&copy->waker, sample->waker, sizeof(copy->waker));
    char *room = keep_string(copy->strings, &copy->sample.name);
    keep_string(keep_string(room, &copy->sample.file.name), &copy->sample.target.name);
    return &copy->sample;
}

static int longest_first(const void *left, const void *right)
{
    const struct report_sample *a = *(struct report_sample *const *)left,
                               *b = *(struct report_sample *const *)right;
    if (report_sample_duration(a) != report_sample_duration(b))
        return report_sample_duration(a) > report_sample_duration(b) ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

void report_top_settle(struct report_top *top, uint64_t limit)
{
    if (top->samples.count)
        qsort(top->samples.items, top->samples.count, sizeof(*top->samples.items), longest_first);
    while (top->samples.count > limit)
        free(top->samples.items[--top->samples.count]);
    top->is_full = top->samples.count == limit;
}

bool report_top_offer(struct report_top *top, const struct report_sample *sample, uint64_t limit)
{
    if (top->is_full &&
        report_sample_duration(sample) <= report_sample_duration(top->samples.items[limit - 1]))
        return true;
    struct report_sample *copy = copy_of(sample);
    if (!copy || !array_push(&top->samples, copy)) {
        free(copy);
        return false;
    }
    if (top->samples.count / 2 >= limit)
        report_top_settle(top, limit);
    return true;
}

void report_top_free(struct report_top *top)
{
    for (size_t i = 0; i < top->samples.count; i++)
        free(top->samples.items[i]);
    free(top->samples.items);
}
