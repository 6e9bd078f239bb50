/*
 * The state of the traced process: its file, and what becomes of that at a fork and at exit.
 *
 * Nothing in libeosin keeps a descriptor open (perf counters aside), starts a thread, calls
 * malloc() on an event's way, or waits for a collector that has not asked for that.
 */
#pragma once

#include <stdbool.h>

#include "buffer/folder.h"
#include "buffer/layout.h"

/* The archive hides even these, so that each copy of the library in a process keeps to itself. */
#ifdef EOSIN_SHARED
#define EXPORT __attribute__((visibility("default")))
#else
#define EXPORT
#endif

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum {
    WRITERS_MAX = 16384
};

/* One thread's state. Only that thread uses it. */
struct writer {
    _Alignas(64) struct eosin_writer inline_part;
    uint32_t limit;  /* the chunk's size; the inline part has 0 if it cannot stamp */
    uint32_t tid;    /* 0 until it is set up */
    uint32_t wanted; /* blocks, for the next chunk */
    uint64_t opened; /* when it last filled a chunk, in ns */
    char name[NAME_SIZE];
    uint32_t counters_version;
    struct {
        int fd;
        uint32_t id; /* 0 if it is not open */
    } counters[COUNTERS_MAX];
};

/*
 * What a child must not inherit. The kernel zeroes it there, so that even after a bare clone(),
 * which runs no handler, the first event finds no room and comes to the library.
 */
struct unshared {
    _Atomic uint32_t setup;
    _Atomic uint32_t held_blocks; /* in threads' open chunks */
    _Atomic uint32_t full_at;    /* `releases` when the pool was last found full, doubled, plus 1 */
    _Atomic uint32_t dead_claim; /* 1 + `claims` of a collector found dead */
    _Atomic uint32_t no_space_time;    /* 1 + when a page was last refused, in units of 2^27 ns */
    _Atomic uint32_t warm[GROUPS_MAX]; /* blocks whose pages are reserved and mapped */
    struct writer writers[WRITERS_MAX];
};

struct process {
    struct buffer_file *file; /* anonymous memory if there is no file; its address never changes */
    struct unshared *unshared;
    uint32_t pool_size, pid;
    enum clock_kind clock;
    bool has_file, has_usual_folder;
    char folder[FOLDER_PATH_MAX];
    char path[FOLDER_PATH_MAX + FILE_NAME_MAX];
};

extern struct process process;

/* Sets the process up unless that is done. False if it has no memory, and cannot be traced. */
bool process_ready(void);

/*
 * Guards the registry and the facts. It may be taken again by its holder, as a signal handler or
 * another library's fork handler does. Pass the result to process_unlock().
 */
bool process_lock(void);
void process_unlock(bool taken);

/* Sleeps for less than a second. */
void process_nap(long microseconds);
