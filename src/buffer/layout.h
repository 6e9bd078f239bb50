/*
 * The file that a traced process shares with a collector. docs/buffer-layout.md gives the protocol.
 *
 * It is the same for 32-bit and 64-bit programs, and all its atomics have 32 bits, which every
 * processor can do without a lock. A collector trusts none of it.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include <eosin/abi.h>

enum {
    BUFFER_MAGIC = 0x6e736f65, /* "eosn" */
    BUFFER_VERSION = 1,

    EVENTS_MAX = 16384, /* id 0 stands for the events that could not be described */
    DESCRIPTIONS_SIZE = 2 << 20,
    FACTS_SIZE = 1 << 20,
    RULES_SIZE = 12 << 10,
    COUNTERS_MAX = 6,

    /* The pool is made of blocks, and one word of its bitmaps covers a group of them. */
    BLOCK_SIZE = 2048,
    GROUP_BLOCKS = 32,
    GROUP_SIZE = BLOCK_SIZE * GROUP_BLOCKS,
    POOL_SIZE_MIN = 2 * GROUP_SIZE,
    POOL_SIZE_DEFAULT = 16 << 20,
    POOL_SIZE_MAX = 1 << 30,
    GROUPS_MAX = POOL_SIZE_MAX / GROUP_SIZE,
};

/* Gate bits that ask for what only the writer knows. A record repeats them above its id. */
enum {
    EXTRA_CPU = 0x04,      /* uint32_t */
    EXTRA_IP = 0x08,       /* uint64_t */
    EXTRA_IDS = 0x10,      /* uint32_t: real, effective and saved user id, then group id */
    EXTRA_COUNTERS = 0x20, /* uint64_t[COUNTERS_MAX] */
    EXTRAS = 0x3c,
    EXTRAS_SHIFT = 24,
    EXTRAS_SIZE_MAX = 4 + 8 + 24 + 8 * COUNTERS_MAX,

    GATE_UNDESCRIBED = 0x40, /* on the gate of id 0: count the event as lost */
    GATE_HELD = 0x40,        /* on any other: a blocking channel's output is behind, so wait */
};

static inline uint32_t extras_size(unsigned extras)
{
    return (extras & EXTRA_CPU ? 4 : 0) + (extras & EXTRA_IP ? 8 : 0) +
           (extras & EXTRA_IDS ? 24 : 0) + (extras & EXTRA_COUNTERS ? 8 * COUNTERS_MAX : 0);
}

enum clock_kind {
    STAMPS_MONOTONIC = 1,
    STAMPS_CYCLES
};

enum {
    NAMESPACE_COUNT = 8,
    NAMESPACE_PID = 0,
    NAME_SIZE = 16
};
#define NAMESPACE_NAMES                                             \
    {                                                               \
        "pid", "cgroup", "ipc", "mnt", "net", "time", "user", "uts" \
    }

/* Who the process is, as it sees itself. */
struct identity {
    uint64_t namespaces[NAMESPACE_COUNT]; /* inode numbers; 0 if unknown */
    char name[NAME_SIZE];
    char hostname[68];
    uint32_t pid;
};

/* A perf counter, as perf_event_open() takes it. */
struct counter {
    uint64_t config;
    uint32_t type, user_only;
};

/* What a collector wants, for a program to apply to events as it registers them. */
struct selection {
    uint32_t size; /* of the rules in use */
    uint32_t counter_count;
    uint32_t wait_us; /* how long a blocking event may wait; 0 for ever */
    uint32_t reserved;
    struct counter counters[COUNTERS_MAX];
    char rules[RULES_SIZE];
};

/* The latest process that could not make its own file. */
struct failure {
    uint32_t code; /* errno, or 0 */
    uint32_t pid;
    char name[NAME_SIZE];
};

struct buffer_header {
    /* Written by the program, once, before the file gets its name. */
    uint32_t magic;
    uint32_t version;
    uint32_t pool_size;
    uint32_t clock;
    uint32_t born_selected; /* a collector's selection applied from the first event */
    uint32_t reserved[3];
    struct identity identity;

    /* Written by the program as it runs. */
    _Alignas(64) _Atomic uint32_t descriptions_size;
    _Atomic uint32_t facts_size;
    _Atomic uint32_t facts_refused;
    _Atomic uint32_t no_space;       /* the file system refused a page */
    _Atomic uint32_t too_large;      /* some event was */
    _Atomic uint32_t losses_changed; /* the collector clears it */
    struct failure child_failure;
    _Alignas(64) _Atomic uint32_t tickets; /* chunks begun */
    _Atomic uint32_t announcements;        /* chunks announced */

    /* Written by the collector. Writers clear `asleep`, and set `waiting`. */
    _Alignas(64) _Atomic uint32_t releases; /* changes when room appears; a futex */
    _Atomic uint32_t waiting;
    _Atomic uint32_t claims;        /* how many collectors have held the process */
    _Atomic uint32_t collector_pid; /* 0 once it has let go */
    _Alignas(64) _Atomic uint32_t asleep;
    _Atomic uint32_t heartbeat;

    _Alignas(64) _Atomic uint32_t selection_version; /* odd while it changes */
    _Alignas(8) struct selection selection;
};

/* A count of 64 bits. `high` is raised after `low` wraps, so a reader may only see too few. */
struct loss_count {
    _Atomic uint32_t low, high;
};

struct block_group {
    _Atomic uint32_t taken;     /* a bit for each block in use */
    _Atomic uint32_t announced; /* a bit for the first block of each chunk that may be read */
};

/* The file is sparse: a part's pages are reserved as it grows. The pool follows at POOL_OFFSET. */
struct buffer_file {
    struct buffer_header header;
    char padding[16384 - sizeof(struct buffer_header)];
    _Atomic uint8_t gates[EVENTS_MAX];
    struct loss_count losses[EVENTS_MAX];
    struct block_group groups[GROUPS_MAX];
    char descriptions[DESCRIPTIONS_SIZE];
    char facts[FACTS_SIZE];
};

enum {
    POOL_OFFSET = (sizeof(struct buffer_file) + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_SIZE
};

/*
 * One event's description. After it come the type of each field (uint16_t); the name, and then the
 * fields as written, each with a NUL; and for each labelled field a count (uint32_t), that many
 * values (int64_t), and the labels as written, with a NUL. Ids follow the order, from 1.
 */
struct description {
    uint32_t size; /* of it all, a multiple of 4 */
    uint8_t kind, level, field_count, reserved;
};

enum {
    EVENT_NAME_MAX = 256,
    LEVEL_MAX = 14
};

/* A slot for one eosin_state() fact. The fields follow, as in a record. */
struct fact {
    _Atomic uint32_t version; /* odd while it changes */
    uint32_t capacity;        /* of the slot, with this header; never changes */
    uint32_t id;              /* 0 if the slot is free */
    uint32_t size;
    uint32_t serial; /* the order in which facts were stated */
    uint32_t next;   /* for the program's own use */
};

enum chunk_state {
    CHUNK_OPEN = 1,
    CHUNK_CLOSED, /* `published` is final */
    CHUNK_SINGLE, /* holds one record, and is closed once that is published */
};

/* A run of blocks that one thread writes. Records follow, unaligned. */
struct chunk {
    _Atomic uint32_t published; /* bytes, with this header */
    _Atomic uint32_t state;
    uint32_t blocks;
    uint32_t ticket; /* orders a thread's chunks */
    uint32_t stored; /* by the collector: the records before this offset are in the trace */
    uint32_t tid;
    uint64_t pthread_id;
    char name[NAME_SIZE];
    uint32_t reserved[4];
};

/* The file "collector" in a runtime folder, for processes that start while a collector runs. */
struct runtime_notice {
    uint32_t magic, version;
    uint32_t pool_size, reserved;
    struct failure failure;
    struct selection selection;
};

_Static_assert(sizeof(struct identity) == 152, "the layout is fixed");
_Static_assert(offsetof(struct buffer_header, selection) == 456, "the layout is fixed");
_Static_assert(offsetof(struct buffer_file, gates) == 16384, "the layout is fixed");
_Static_assert(POOL_OFFSET == 0x350000, "the layout is fixed");
_Static_assert(sizeof(struct chunk) == 64 && sizeof(struct fact) == 24, "the layout is fixed");
_Static_assert(offsetof(struct runtime_notice, selection) == 40, "the layout is fixed");
_Static_assert((EXTRAS | GATE_UNDESCRIBED) == EOSIN_GATE_DETOUR, "these leave the inline path");
