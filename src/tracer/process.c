#include "tracer/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/facts.h"
#include "tracer/file.h"
#include "tracer/registry.h"
#include "tracer/writer.h"

struct process process;

enum {
    UNSET,
    SETTING_UP,
    READY
};

static _Atomic uint32_t first_setup;
static _Atomic(void *) lock_holder;
static THREAD_LOCAL bool locked_for_fork;

/* nanosleep() itself is a point of cancellation. */
void process_nap(long microseconds)
{
    long duration[2] = {0, microseconds * 1000};
    syscall(SYS_nanosleep, duration, NULL);
}

/* Sleeps rather than spins, so that a real-time thread lets the one that it waits for run. */
static void pause_briefly(void)
{
    process_nap(20);
}

bool process_lock(void)
{
    void *self = &locked_for_fork, *holder = NULL;
    while (!atomic_compare_exchange_strong(&lock_holder, &holder, self)) {
        if (holder == self)
            return false;
        holder = NULL;
        pause_briefly();
    }
    return true;
}

void process_unlock(bool taken)
{
    if (taken)
        atomic_store(&lock_holder, NULL);
}

/* Runs `step` in one thread, with no signal or cancellation to break in, while the others wait. */
static void run_once(_Atomic uint32_t *state, void (*step)(void))
{
    if (atomic_load_explicit(state, memory_order_acquire) == READY)
        return;

    sigset_t all, mask;
    int cancel;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);

    uint32_t unset = UNSET;
    if (atomic_compare_exchange_strong(state, &unset, SETTING_UP)) {
        step();
        atomic_store(state, READY);
    }
    while (atomic_load(state) != READY)
        pause_briefly();

    pthread_setcancelstate(cancel, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void map_unshared(void)
{
    void *memory = mmap(NULL, sizeof(struct unshared), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, sizeof(struct unshared), MADV_NOHUGEPAGE);
    madvise(memory, sizeof(struct unshared), MADV_WIPEONFORK);
    process.unshared = memory;
    writers_init();
}

/* Runs in the first process, and again in each child. */
static void set_up(void)
{
    atomic_store(&lock_holder, NULL);
    process.pid = (uint32_t)getpid();
    file_create();
    if (!process.file)
        return;
    registry_publish();
    facts_publish();
    file_announce();
}

bool process_ready(void)
{
    run_once(&first_setup, map_unshared);
    if (!process.unshared)
        return false;
    run_once(&process.unshared->setup, set_up);
    return process.file != NULL;
}

static void before_fork(void)
{
    locked_for_fork = process_lock();
}

static void after_fork_in_parent(void)
{
    process_unlock(locked_for_fork);
}

static void after_fork_in_child(void)
{
    int saved = errno;
    atomic_store(&lock_holder, NULL);
    /* Another thread may have been in the middle of this. */
    atomic_store(&first_setup, process.unshared ? READY : UNSET);
    if (process.unshared) {
        /* Kernels before 4.14, and emulators, do not wipe. */
        if (process.unshared->setup == READY && process.pid != (uint32_t)getpid() &&
            mmap(process.unshared, sizeof(struct unshared), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED)
            memset(process.unshared, 0, sizeof(struct unshared));
        writers_after_fork();
        process_ready();
    }
    errno = saved;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* The mapping stays: other threads, and later destructors, may still trace. */
__attribute__((destructor)) static void leave(void)
{
    int saved = errno;
    if (process.unshared && process.unshared->setup == READY && process.pid == (uint32_t)getpid()) {
        writers_end();
        file_remove_if_unwanted();
    }
    errno = saved;
}
