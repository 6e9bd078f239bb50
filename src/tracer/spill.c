/* Fields that are put together before they are written, and may outgrow the stack's room. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include <eosin/write.h>

#include "tracer/process.h"

enum {
    KEPT_SIZE = 64 << 10,
    KEPT_COUNT = 64
};

/* Memory for the next spill, since mapping it anew takes a hundred times as long as an event. */
static _Atomic(char *) kept[KEPT_COUNT];

/* mmap(), because the caller may be a signal handler or malloc() itself. */
EXPORT char *eosin_spill(uint64_t size)
{
    char *bytes;
    for (int i = 0; size <= KEPT_SIZE && i < KEPT_COUNT; i++)
        if (atomic_load_explicit(&kept[i], memory_order_relaxed) &&
            (bytes = atomic_exchange(&kept[i], NULL)))
            return bytes;
    if (size > POOL_SIZE_MAX / 8)
        return NULL;

    int saved = errno;
    bytes = mmap(NULL, size < KEPT_SIZE ? KEPT_SIZE : (size_t)size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    return bytes == MAP_FAILED ? NULL : bytes;
}

EXPORT void eosin_unspill(char *bytes, uint64_t size)
{
    for (int i = 0; bytes && size <= KEPT_SIZE && i < KEPT_COUNT; i++) {
        char *none = NULL;
        if (atomic_compare_exchange_strong(&kept[i], &none, bytes))
            return;
    }
    if (bytes)
        munmap(bytes, size < KEPT_SIZE ? KEPT_SIZE : (size_t)size);
}

/* Formats a string field into `room`, as far as it fits. Returns the size that it needs. */
static uint64_t format_field(char *room, size_t size, const char *format, va_list arguments)
{
    int saved = errno; /* which %m shows, each time */
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(room + sizeof(uint32_t), size - sizeof(uint32_t), format, copy);
    va_end(copy);
    errno = saved;

    /* The NUL counts, so the field is as long as the room that it needs. */
    uint32_t count = length < 0 ? UINT32_MAX : (uint32_t)length + 1;
    __builtin_memcpy(room, &count, sizeof(count));
    return sizeof(count) + (uint64_t)count;
}

EXPORT void eosin_write_formatted(const struct eosin_site *site, const char *format, ...)
{
    char room[EOSIN_CAPTURE_ROOM];
    struct eosin_capture capture = {.end = (struct eosin_site *)site};
    va_list arguments;
    va_start(arguments, format);
    uint64_t size = format_field(room, sizeof(room), format, arguments);
    char *bytes = eosin_capture_begin_(&capture, room, size);
    if (bytes && bytes != room) {
        format_field(bytes, (size_t)size, format, arguments);
        /* Another thread may have changed an argument since. */
        EOSIN_STORE_(bytes, uint32_t, size - sizeof(uint32_t));
    }
    va_end(arguments);
    eosin_capture_end_(&capture);
}
