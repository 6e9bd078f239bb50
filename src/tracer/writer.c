#include "tracer/writer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/stamps.h"
#include "tracer/chunks.h"
#include "tracer/extras.h"
#include "tracer/process.h"

/* Stand-ins for a thread with no writer yet, and no longer. Being busy, they are never written. */
static struct eosin_writer not_yet = {.busy = 1}, no_longer = {.busy = 1};

EXPORT THREAD_LOCAL struct eosin_writer *eosin_thread = &not_yet;

/* What a record with a chunk to itself clears when it commits, in place of a writer's flag. */
static THREAD_LOCAL uint32_t unused_flag;

/* A child inherits this, so that after a bare clone() its one thread keeps its place. */
static _Atomic uint32_t places[WRITERS_MAX / 32];

static pthread_key_t thread_end;
static _Atomic bool has_thread_end;

static struct writer *take_place(void)
{
    for (uint32_t word = 0; word < WRITERS_MAX / 32; word++) {
        uint32_t used = atomic_load_explicit(&places[word], memory_order_relaxed);
        while (used != UINT32_MAX) {
            int bit = __builtin_ctz(~used);
            if (atomic_compare_exchange_weak(&places[word], &used, used | 1U << bit))
                return &process.unshared->writers[word * 32 + (uint32_t)bit];
        }
    }
    return NULL;
}

static void leave_place(struct writer *writer)
{
    size_t index = (size_t)(writer - process.unshared->writers);
    memset(writer, 0, sizeof(*writer));
    atomic_fetch_and(&places[index / 32], ~(1U << index % 32));
}

/* The writer that `eosin_thread` is the front of, or NULL. */
static struct writer *own_writer(void)
{
    struct eosin_writer *front = eosin_thread;
    return front == &not_yet || front == &no_longer ? NULL : (struct writer *)front;
}

static void end_thread(__attribute__((unused)) void *value)
{
    struct writer *writer = own_writer();
    eosin_thread = &no_longer;
    atomic_signal_fence(memory_order_seq_cst);
    if (writer) {
        chunk_let_go(writer);
        extras_close(writer);
        leave_place(writer);
    }
}

void writers_init(void)
{
    has_thread_end = pthread_key_create(&thread_end, end_thread) == 0;
}

void writers_end(void)
{
    if (atomic_exchange(&has_thread_end, false))
        pthread_key_delete(thread_end);
}

void writers_after_fork(void)
{
    struct writer *writer = own_writer();
    size_t index = writer ? (size_t)(writer - process.unshared->writers) : WRITERS_MAX;
    for (size_t word = 0; word < WRITERS_MAX / 32; word++)
        places[word] = word == index / 32 ? 1U << index % 32 : 0;
}

static void identify(struct writer *writer)
{
    writer->tid = (uint32_t)syscall(SYS_gettid);
    prctl(PR_GET_NAME, writer->name);
}

/* Returns the thread's writer, marked busy. NULL if it is busy already, or there is none. */
static struct writer *enter_writer(void)
{
    if (eosin_thread == &not_yet) {
        /* Meanwhile a signal handler does without. One that came just before has done all this. */
        struct eosin_writer *before =
            __atomic_exchange_n(&eosin_thread, &no_longer, __ATOMIC_SEQ_CST);
        struct writer *writer = before == &not_yet ? take_place() : NULL;
        if (writer && has_thread_end)
            pthread_setspecific(thread_end, writer);
        atomic_signal_fence(memory_order_seq_cst);
        eosin_thread = writer ? &writer->inline_part : before;
    }
    struct writer *writer = own_writer();
    if (!writer || writer->inline_part.busy)
        return NULL;
    eosin_enter_(&writer->inline_part.busy);
    if (!writer->tid) {
        identify(writer);
        writer->wanted = 1;
    }
    return writer;
}

static void count_loss(uint32_t id)
{
    struct loss_count *count = &process.file->losses[id];
    if (atomic_fetch_add(&count->low, 1) == UINT32_MAX)
        atomic_fetch_add(&count->high, 1);
    /* The collector clears the flag and then reads the counts, so it cannot miss this one. */
    if (!atomic_load(&process.file->header.losses_changed))
        atomic_store(&process.file->header.losses_changed, 1);
}

/* Finds room for a record of `size` bytes in all. A writer stays busy only if the slot says so. */
static bool find_room(struct eosin_slot *slot, struct writer *writer, uint64_t size, uint32_t id)
{
    struct chunk *chunk;
    if (!writer) {
        struct writer stand_in;
        identify(&stand_in);
        chunk = chunk_take(&stand_in, false, size, id);
    } else if (writer->inline_part.used + size <= writer->limit) {
        chunk = (struct chunk *)writer->inline_part.chunk;
    } else {
        chunk = chunk_take(writer, true, size, id);
    }

    bool held = writer && chunk && (char *)chunk == writer->inline_part.chunk;
    uint32_t start = held ? writer->inline_part.used : sizeof(*chunk);
    if (held)
        writer->inline_part.used += (uint32_t)size;
    else if (writer)
        eosin_leave_(&writer->inline_part.busy);
    if (chunk)
        *slot = (struct eosin_slot){(char *)chunk + start, (uint32_t *)&chunk->published,
                                    held ? &writer->inline_part.busy : &unused_flag,
                                    start + (uint32_t)size};
    return chunk != NULL;
}

static bool reserve(struct eosin_slot *slot, uint32_t id, uint64_t size, const void *caller)
{
    /* Read again, since after a bare clone() the caller saw its parent's gate. */
    unsigned gate = atomic_load_explicit(&process.file->gates[id], memory_order_relaxed);
    if (id && gate & GATE_HELD)
        gate = chunks_await_gate(id);
    if (!gate)
        return false;
    if (id == 0) {
        count_loss(id);
        return false;
    }

    struct writer *writer = enter_writer();
    char extras[EXTRAS_SIZE_MAX];
    uint32_t more = gate & EXTRAS ? extras_gather(extras, gate, writer, caller) : 0;
    if (!find_room(slot, writer, EOSIN_RECORD_HEADER + more + size, id)) {
        /* If the recording ended while it waited, the event comes after that and is not missed. */
        if (atomic_load_explicit(&process.file->gates[id], memory_order_relaxed))
            count_loss(id);
        return false;
    }
    /* Stamped last: a collector that has not seen the chunk yet has not passed this time either. */
    eosin_stamp_(slot->at, stamp_now(process.clock), id | (gate & EXTRAS) << EXTRAS_SHIFT);
    if (more)
        memcpy(slot->at + EOSIN_RECORD_HEADER, extras, more);
    slot->at += EOSIN_RECORD_HEADER + more;
    return true;
}

EXPORT __attribute__((noinline)) int eosin_reserve(struct eosin_slot *slot,
                                                   const struct eosin_site *site, uint64_t size)
{
    int saved = errno;
    bool reserved = process_ready() && reserve(slot, site->id, size, __builtin_return_address(0));
    errno = saved;
    return reserved;
}

EXPORT void eosin_drop(const struct eosin_site *site)
{
    int saved = errno;
    if (process_ready()) {
        atomic_store_explicit(&process.file->header.too_large, 1, memory_order_relaxed);
        count_loss(site->id);
    }
    errno = saved;
}

EXPORT int eosin_prepare(void)
{
    int saved = errno, result = ENOMEM;
    if (process_ready() && process.has_file) {
        result = chunks_warm_all() ? 0 : ENOSPC;
        struct writer *writer = enter_writer();
        if (writer) {
            identify(writer);
            writer->wanted = HELD_BLOCKS_MAX;
            chunk_let_go(writer);
            chunk_take(writer, true, 0, 0);
            eosin_leave_(&writer->inline_part.busy);
        }
    }
    errno = saved;
    return result;
}
