/*
 * The file in which a collector keeps what `recover` needs besides the buffers. The collector holds
 * a record lock on it, and removes it at a clean end. It may be killed between any two stores, so
 * each item has a member that is 0 until the item is whole.
 */
#pragma once

#include "buffer/layout.h"
#include "collector/clock_map.h"
#include "ctf/schema.h"

#define LEDGER_SUFFIX ".ledger"

enum {
    LEDGER_MAGIC = 0x72676c65, /* "elgr" */
    LEDGER_VERSION = 1,
    LEDGER_PAGE = 4096,
    LEDGER_ENTRIES = 1 << 15,
    LEDGER_LOSSES = 1 << 13,
    LEDGER_CHANNELS_SIZE_MAX = 64 << 20,
};

/*
 * Where the channels are described, after the struct ledger_file. Each has, with u32 counts and
 * strings that end in a NUL: a struct ledger_channel; the folder that its trace is in; the names
 * and values of its env; its struct contexts; for each tracked attribute, a u32 that says whether
 * it is limited, and the values; and its enabled rules, each with two u32 levels, a filter or "",
 * patterns and exclusions.
 */
struct ledger_extent {
    uint32_t offset, size, checksum, reserved;
};

struct ledger_channel {
    uint8_t uuid[UUID_SIZE];
    int64_t clock_offset;
    uint64_t since; /* these rules and tracked processes apply to later events */
    uint32_t writes_ctf2, is_spare;
};

struct ledger_header {
    uint32_t magic, version;
    uint32_t pid;
    uint32_t only_pid, serves_all; /* as in its struct runtime */
    uint32_t is_incomplete;        /* there was no room for something */
    uint32_t extent;               /* which of the two is the present one */
    uint32_t has_failed;           /* an output has, and its trace may not say so */
    uint32_t counter_count, reserved;
    struct ledger_extent extents[2];
    struct counter counters[COUNTERS_MAX];
    uint8_t boot[UUID_SIZE];
    uint64_t began;   /* when it began to hold programs */
    uint64_t settled; /* outlets had dealt with all that they were given before this time */
    struct clock_sample first;
};

enum ledger_subject {
    ENTRY_FREE,
    ENTRY_HELD,    /* a buffer; `number` is its pid */
    ENTRY_LET_GO,  /* a buffer with nothing more to give, or a channel whose trace is whole */
    ENTRY_LOSSES,  /* of a buffer; `number` is the event's id */
    ENTRY_CHANNEL, /* that is on, and stored */
};

struct ledger_entry {
    uint32_t subject, number;
    uint64_t key; /* of a buffer's name, or of a trace's UUID */
    union {
        uint64_t claims;    /* as the held buffer had them */
        uint64_t passed_on; /* of the loss count */
        struct {
            uint64_t released; /* the time of the last event that the buffers no longer give */
            /* Earlier chunks have the losses told by one time, and the events stamped by another.
             */
            uint64_t earlier, earlier_event;
            uint64_t forgotten; /* the time of its latest loss that the ring has overwritten */
        };
    };
};

/* A loss that a channel was told of. It is in the trace if the losses there reach its `end`. */
struct ledger_loss {
    uint64_t end, begin;
    uint64_t channel, buffer; /* keys; the second is 0 for a loss of unknown size */
    uint64_t count;
    uint64_t passed_on; /* the entry's, which is only changed afterwards */
    uint32_t id, reserved;
};

/* It is sparse. Both rings are in no order, and turn early if the file system is full. */
struct ledger_file {
    struct ledger_header header;
    char padding[LEDGER_PAGE - sizeof(struct ledger_header)];
    struct clock_sample samples[CLOCK_SAMPLES];
    struct ledger_entry entries[LEDGER_ENTRIES];
    struct ledger_loss losses[LEDGER_LOSSES];
};

_Static_assert(sizeof(struct ledger_header) == 216 && sizeof(struct ledger_entry) == 48 &&
                   sizeof(struct ledger_loss) == 56 && sizeof(struct ledger_channel) == 40,
               "the layout is fixed");

/* FNV-1a, and never 0. */
static inline uint64_t ledger_key(const void *bytes, size_t size)
{
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        key = (key ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return key ? key : 1;
}
