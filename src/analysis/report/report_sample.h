/* One thing that a kernel report measured: what its tables count, and a line of its log. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/units.h"

/* Stands for any number that the trace does not tell. */
#define REPORT_UNKNOWN INT64_MIN

enum {
    TASK_NAME_SIZE = 32
};

/* `born` tells apart the tasks that had one tid in turn. */
struct task_identity {
    int64_t tid, pid, born;
    char name[TASK_NAME_SIZE];
};

enum sample_kind {
    /* These are listed by --log and --top. */
    SAMPLE_RUN,
    SAMPLE_WAKEUP,
    SAMPLE_HARD_IRQ,
    SAMPLE_SOFT_IRQ,
    SAMPLE_SYSCALL,
    SAMPLE_OPEN,
    SAMPLE_READ,
    SAMPLE_WRITE,
    SAMPLE_TRANSFER, /* reads one file and writes another */
    SAMPLE_SYNC,
    SAMPLE_CLOSE,
    SAMPLE_BLOCK_READ,
    SAMPLE_BLOCK_WRITE,
    SAMPLE_BLOCK_OTHER,
    SAMPLE_ALLOCATE,
    SAMPLE_FREE,

    /* These are only counted. */
    SAMPLE_MIGRATE,
    SAMPLE_IDLE, /* from here on they belong to no task */
    SAMPLE_UNSEEN,
    SAMPLE_SEND,
    SAMPLE_RECEIVE,
    SAMPLE_KINDS
};

const char *sample_kind_name(enum sample_kind kind);

struct sample_file {
    const char *name; /* NULL if no file is involved */
    int64_t fd;
    bool is_socket;
    bool is_anonymous; /* the name, such as "pipe", does not tell it from others */
};

/* Numbers that do not apply are REPORT_UNKNOWN, and strings NULL. */
struct report_sample {
    enum sample_kind kind;
    int64_t begin, end, cpu;
    const struct task_identity *task, *waker;
    const char *name;         /* of the call, interrupt, device or interface */
    const char *process_name; /* of the task's process */
    int64_t number;           /* of the interrupt or device */
    int64_t priority, result, raise_latency, sector;
    int64_t size;                    /* bytes, or pages */
    struct sample_file file, target; /* the second is what a transfer wrote */
};

static inline struct report_sample report_sample_of(enum sample_kind kind, int64_t begin,
                                                    int64_t end, int64_t cpu)
{
    return (struct report_sample){
        .kind = kind,
        .begin = begin,
        .end = end,
        .cpu = cpu,
        .number = REPORT_UNKNOWN,
        .priority = REPORT_UNKNOWN,
        .result = REPORT_UNKNOWN,
        .raise_latency = REPORT_UNKNOWN,
        .sector = REPORT_UNKNOWN,
        .size = REPORT_UNKNOWN,
    };
}

static inline int64_t report_sample_duration(const struct report_sample *sample)
{
    return time_between(sample->begin, sample->end);
}

/* Copies of the longest samples so far, the longest first once settled. A zeroed one is empty. */
struct report_top {
    ARRAY(struct report_sample *) samples;
    bool is_full;
};

/* False when memory is short. `limit` is 1 or more. */
bool report_top_offer(struct report_top *top, const struct report_sample *sample, uint64_t limit);
void report_top_settle(struct report_top *top, uint64_t limit);
void report_top_free(struct report_top *top);
