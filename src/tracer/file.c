#include "tracer/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "buffer/pool.h"
#include "buffer/selection.h"
#include "buffer/stamps.h"
#include "tracer/process.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    SMALLEST_PAGE = 4096
};

/* Used only while setting up, and static so as to spare a small thread's stack. */
static struct runtime_notice notice;
static char draft[sizeof(process.path)];

static bool populate(char *start, size_t size)
{
    char *page = start - (uintptr_t)start % (uintptr_t)getpagesize();
    if (madvise(page, (size_t)(start - page) + size, MADV_POPULATE_WRITE) == 0)
        return true;
    if (errno != EINVAL)
        return false;

    /* Before Linux 5.14: have the kernel add 0 to a word of each page, since it gets an error. */
    for (; page < start + size; page += SMALLEST_PAGE)
        if (syscall(SYS_futex, page, FUTEX_WAKE_OP_PRIVATE, 0, NULL, page,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0)
            return false;
    return true;
}

bool file_reserve(void *start, size_t size)
{
    if (populate(start, size))
        return true;
    atomic_store_explicit(&process.file->header.no_space, 1, memory_order_relaxed);
    return false;
}

bool file_grow(void *area, size_t *reserved, size_t size)
{
    size = (size + SMALLEST_PAGE - 1) / SMALLEST_PAGE * SMALLEST_PAGE;
    if (size <= *reserved)
        return true;
    if (!process.has_file || !file_reserve((char *)area + *reserved, size - *reserved))
        return false;
    *reserved = size;
    return true;
}

/* The cycle counter serves only where the kernel itself keeps time by it. */
static enum clock_kind choose_clock(void)
{
    const char *chosen = secure_getenv("EOSIN_CLOCK");
    if (!EOSIN_HAS_CYCLES_ || (chosen && strcmp(chosen, "monotonic") == 0))
        return STAMPS_MONOTONIC;

    char source[32] = "";
    int fd = open(CLOCK_SOURCE_PATH, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return STAMPS_MONOTONIC;
    bool trusted =
        read(fd, source, sizeof(source) - 1) > 0 && strcmp(source, CYCLES_SOURCE "\n") == 0;
    close(fd);
    return trusted ? STAMPS_CYCLES : STAMPS_MONOTONIC;
}

static uint32_t choose_pool_size(bool has_notice)
{
    if (has_notice && notice.pool_size)
        return pool_size_for(notice.pool_size);
    const char *chosen = secure_getenv("EOSIN_BUFFER_SIZE");
    if (!chosen || *chosen < '1' || *chosen > '9')
        return POOL_SIZE_DEFAULT;

    uint64_t size = 0;
    for (; *chosen >= '0' && *chosen <= '9' && size < POOL_SIZE_MAX; chosen++)
        size = size * 10 + (uint64_t)(*chosen - '0');
    static const char units[] = "kKmMgG";
    const char *unit = *chosen ? strchr(units, *chosen) : NULL;
    return pool_size_for(unit ? size << (10 + (unit - units) / 2 * 10) : size);
}

static void describe_self(struct identity *identity)
{
    static const char names[NAMESPACE_COUNT][8] = NAMESPACE_NAMES;
    int folder = open("/proc/self/ns", O_PATH | O_CLOEXEC);
    for (int i = 0; folder >= 0 && i < NAMESPACE_COUNT; i++) {
        struct stat status;
        if (fstatat(folder, names[i], &status, 0) == 0)
            identity->namespaces[i] = status.st_ino;
    }
    if (folder >= 0)
        close(folder);

    struct utsname system;
    if (uname(&system) == 0)
        memcpy(identity->hostname, system.nodename, sizeof(system.nodename));
    prctl(PR_GET_NAME, identity->name);
    identity->pid = process.pid;
}

/* Root's daemon traces the programs in every user's usual folder. Returns its notice, or -1. */
static int open_roots_notice(void)
{
    int fd = process.has_usual_folder ? open(ROOTS_FOLDER "/" NOTICE_NAME,
                                             O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                                      : -1;
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) < 0 || status.st_uid != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int read_notice(int fd)
{
    if (fd >= 0 &&
        (!collector_lock_is_held(fd) || pread(fd, &notice, sizeof(notice), 0) != sizeof(notice) ||
         notice.magic != BUFFER_MAGIC || notice.version != BUFFER_VERSION)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Returns the notice of a live collector, open and read; or -1. */
static int open_notice(int folder)
{
    enum {
        TRIES = 3 /* a notice loses its lock just after a newer one has taken its name */
    };
    for (int is_roots = 0; is_roots < 2; is_roots++) {
        for (int i = 0; i < TRIES; i++) {
            int fd = is_roots ? open_roots_notice()
                              : openat(folder, NOTICE_NAME,
                                       O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
            if (fd < 0)
                break;
            if (read_notice(fd) >= 0)
                return fd;
        }
    }
    return -1;
}

/* A child that has become another user goes to that user's folder, unless one was chosen. */
static bool choose_folder(void)
{
    if (process.has_usual_folder)
        folder_usual_path(process.folder, geteuid());
    if (process.folder[0])
        return true;
    if (!folder_path(process.folder))
        return false;
    folder_usual_path(draft, geteuid());
    process.has_usual_folder = strcmp(process.folder, draft) == 0;
    return true;
}

/* Returns a new, locked file under its draft name, or -1. */
static int open_draft(int folder)
{
    char *name = stpcpy(stpcpy(process.path, process.folder), "/");
    int fd;
    do {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        char *end = stpcpy(put_decimal(name, process.pid), "-");
        end = put_decimal(stpcpy(put_decimal(end, (uint32_t)(now >> 32)), "-"), (uint32_t)now);
        stpcpy(end, BUFFER_SUFFIX);
        stpcpy(stpcpy(draft, process.path), DRAFT_SUFFIX);
        fd = openat(folder, draft + (name - process.path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                    0600);
    } while (fd < 0 && errno == EEXIST);

    if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) < 0 || fchmod(fd, 0600) < 0)) {
        int code = errno;
        unlink(draft);
        close(fd);
        errno = code;
        return -1;
    }
    return fd;
}

static bool map_at_same_address(int flags, int fd)
{
    void *memory = mmap(process.file, POOL_OFFSET + (size_t)process.pool_size,
                        PROT_READ | PROT_WRITE, flags | (process.file ? MAP_FIXED : 0), fd, 0);
    if (memory != MAP_FAILED)
        process.file = memory;
    return memory != MAP_FAILED;
}

/* Returns 0 or an errno value. A parent's file stays mapped until the new one is sure to work. */
static int map_new_file(int folder)
{
    /* Growing a file past this limit would raise SIGXFSZ. */
    struct rlimit limit;
    off_t size = POOL_OFFSET + (off_t)process.pool_size;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)size)
        return EFBIG;

    int fd = open_draft(folder);
    if (fd < 0)
        return errno;
    off_t groups_size = (off_t)(process.pool_size / GROUP_SIZE * sizeof(struct block_group));
    int code = ftruncate(fd, size) < 0 ? errno : 0;
    if (!code) /* the header, the first gates, the first loss counts and the bitmaps */
        code = posix_fallocate(fd, 0, offsetof(struct buffer_file, gates) + FILE_FIRST_PAGE);
    if (!code)
        code = posix_fallocate(fd, offsetof(struct buffer_file, losses), FILE_FIRST_PAGE);
    if (!code)
        code = posix_fallocate(fd, offsetof(struct buffer_file, groups), groups_size);
    if (!code && !map_at_same_address(MAP_SHARED, fd))
        code = errno;
    if (code)
        unlink(draft);
    close(fd);
    return code;
}

static void close_both(int first, int second)
{
    if (first >= 0)
        close(first);
    if (second >= 0)
        close(second);
}

/* Tells a collector why this process is not traced, through its notice or the parent's file. */
static void go_without_file(int notice_fd, int code)
{
    struct failure failure = {.code = (uint32_t)code, .pid = process.pid};
    prctl(PR_GET_NAME, failure.name);
    bool told = notice_fd >= 0 && pwrite(notice_fd, &failure, sizeof(failure),
                                         offsetof(struct runtime_notice, failure)) > 0;
    if (!told && process.has_file && process.file->header.selection.size)
        process.file->header.child_failure = failure;
    process.has_file = false;
    map_at_same_address(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void file_create(void)
{
    int folder = choose_folder() ? folder_open(process.folder) : -1;
    int code = folder < 0 ? errno : 0;
    int notice_fd = folder < 0 ? -1 : open_notice(folder);
    if (!process.pool_size) {
        process.pool_size = choose_pool_size(notice_fd >= 0);
        process.clock = choose_clock();
    }
    /* A collector looks after its own folder, where a dead process's events await it. */
    if (folder >= 0 && notice_fd < 0)
        folder_sweep(folder, (uint32_t)clock_ns(CLOCK_MONOTONIC));
    if (folder >= 0)
        code = map_new_file(folder);

    if (code) {
        go_without_file(notice_fd, code);
    } else {
        struct buffer_header *header = &process.file->header;
        header->magic = BUFFER_MAGIC;
        header->version = BUFFER_VERSION;
        header->pool_size = process.pool_size;
        header->clock = process.clock;
        header->born_selected = notice_fd >= 0;
        describe_self(&header->identity);
        if (notice_fd >= 0)
            selection_copy(&header->selection, &notice.selection);
        /* A core dump would fill every hole. */
        madvise(process.file, POOL_OFFSET + (size_t)process.pool_size, MADV_DONTDUMP);
        process.has_file = true;
    }
    close_both(notice_fd, folder);
}

void file_give_up(int code)
{
    int folder = folder_open(process.folder);
    int notice_fd = folder < 0 ? -1 : open_notice(folder);
    unlink(draft);
    go_without_file(notice_fd, code);
    close_both(notice_fd, folder);
}

void file_announce(void)
{
    if (process.has_file && rename(draft, process.path) < 0)
        file_give_up(errno);
}

/* A collector watches the folder, so touching the file wakes it, and needs no descriptor. */
void file_wake_collector(void)
{
    _Atomic uint32_t *asleep = &process.file->header.asleep;
    if (atomic_load_explicit(asleep, memory_order_relaxed) && atomic_exchange(asleep, 0))
        utimensat(AT_FDCWD, process.path, NULL, AT_SYMLINK_NOFOLLOW);
}

static enum liveness lock_liveness(const char *path)
{
    int cancel;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
    enum liveness liveness = COLLECTOR_UNKNOWN;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) {
        liveness = collector_lock_is_held(fd) ? COLLECTOR_ALIVE : COLLECTOR_DEAD;
        close(fd);
    }
    pthread_setcancelstate(cancel, NULL);
    return liveness;
}

enum liveness file_collector_liveness(void)
{
    if (atomic_load(&process.file->header.claims))
        return lock_liveness(process.path);
    /* The collector has yet to find this process. */
    char path[sizeof(process.path)];
    stpcpy(stpcpy(path, process.folder), "/" NOTICE_NAME);
    enum liveness own = lock_liveness(path);
    if (own == COLLECTOR_ALIVE || !process.has_usual_folder)
        return own;
    enum liveness roots = lock_liveness(ROOTS_FOLDER "/" NOTICE_NAME);
    return roots == COLLECTOR_UNKNOWN ? own : roots;
}

void file_remove_if_unwanted(void)
{
    if (process.has_file && !process.file->header.selection.size &&
        !atomic_load(&process.file->header.collector_pid))
        unlink(process.path);
}
