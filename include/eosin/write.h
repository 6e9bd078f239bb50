/*
 * The part of writing an event that is compiled into the program: test the gate, stamp, store,
 * publish. Types are constants at every call, so each branch on them folds away.
 */
#ifndef EOSIN_WRITE_H
#define EOSIN_WRITE_H

#include "abi.h"

/* A static inline function could not be called from a C99 inline one. */
#ifdef __cplusplus
#define EOSIN_INLINE_ inline __attribute__((always_inline, artificial))
#else
#define EOSIN_INLINE_ extern inline __attribute__((gnu_inline, always_inline, artificial))
#endif

/*
 * Chunks pass between threads by way of the collector, which ThreadSanitizer cannot see, so in a
 * program built with it a record is hidden from it.
 */
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define EOSIN_TSAN_
#endif
#endif
#if (defined(EOSIN_TSAN_) || defined(__SANITIZE_THREAD__)) && !defined(EOSIN_SHOW_TO_TSAN_)
void eosin_hide_(const char *file, int line) __asm__("AnnotateIgnoreReadsBegin");
void eosin_show_(const char *file, int line) __asm__("AnnotateIgnoreReadsEnd");
#else
#define eosin_hide_(file, line) ((void)0)
#define eosin_show_(file, line) ((void)0)
#endif

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define EOSIN_HAS_CYCLES_ 1
#else
#define EOSIN_HAS_CYCLES_ 0
#endif

EOSIN_INLINE_ uint64_t eosin_cycles_(void)
{
    uint64_t cycles = 0;
#if defined(__x86_64__) || defined(__i386__)
    cycles = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(cycles));
#endif
    return cycles;
}

/* Returns the site's gate, which is 0 while the event is off. */
EOSIN_INLINE_ unsigned eosin_gate_(struct eosin_site *site)
{
    const char *byte = __atomic_load_n(&site->gate, __ATOMIC_RELAXED);
    unsigned gate = (unsigned char)__atomic_load_n(byte, __ATOMIC_RELAXED);
    if (__builtin_expect(gate == 0, 1))
        return 0;
    if (__builtin_expect(gate & EOSIN_GATE_UNBOUND, 0))
        return eosin_bind(site);
#if !defined(__x86_64__) && !defined(__i386__)
    /* Makes the site's id visible. Pairs with the release store of its gate in the library. */
    (void)__atomic_load_n(&site->gate, __ATOMIC_ACQUIRE);
#endif
    return gate;
}

EOSIN_INLINE_ void eosin_stamp_(char *record, uint64_t time, uint32_t id)
{
    __builtin_memcpy(record, &time, sizeof(time));
    __builtin_memcpy(record + sizeof(time), &id, sizeof(id));
}

/* Marks the writer busy, as a signal handler on this thread sees it. */
EOSIN_INLINE_ void eosin_enter_(uint32_t *busy)
{
    __atomic_store_n(busy, 1, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

EOSIN_INLINE_ void eosin_leave_(uint32_t *busy)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(busy, 0, __ATOMIC_RELAXED);
}

/* Starts a record. Unless this returns 0, the caller fills the slot and commits it. */
EOSIN_INLINE_ int eosin_open_(struct eosin_slot *slot, const struct eosin_site *site, unsigned gate,
                              uint64_t size)
{
    struct eosin_writer *writer = eosin_thread;
    struct eosin_slot reserved; /* apart from `slot`, which can then stay in registers */

    eosin_hide_(__FILE__, __LINE__);
    if (__builtin_expect(EOSIN_HAS_CYCLES_ && !((gate & EOSIN_GATE_DETOUR) | writer->busy), 1)) {
        uint64_t end;
        eosin_enter_(&writer->busy);
        end = writer->used + (EOSIN_RECORD_HEADER + size);
        if (__builtin_expect(end <= writer->room, 1)) {
            char *chunk = writer->chunk, *record = chunk + writer->used;
            writer->used = (uint32_t)end;
            eosin_stamp_(record, eosin_cycles_(), site->id);
            /* So that no event waits for a new cache line, or for a new page's translation. */
            __builtin_prefetch((const void *)((uintptr_t)record + 256), 1);
            slot->at = record + EOSIN_RECORD_HEADER;
            slot->published = (uint32_t *)(void *)chunk;
            slot->busy = &writer->busy;
            slot->end = (uint32_t)end;
            return 1;
        }
        eosin_leave_(&writer->busy);
    }
    if (!eosin_reserve(&reserved, site, size)) {
        eosin_show_(__FILE__, __LINE__);
        return 0;
    }
    *slot = reserved;
    return 1;
}

EOSIN_INLINE_ void eosin_commit_(const struct eosin_slot *slot)
{
    /* Publishes the record. Pairs with the collector's acquire load in chunk_published(). */
    __atomic_store_n(slot->published, slot->end, __ATOMIC_RELEASE);
    eosin_leave_(slot->busy);
    eosin_show_(__FILE__, __LINE__);
}

/* A field's value: the bits of an integer, a real, or the elements of a sequence. */
struct eosin_value {
    uint64_t bits; /* for a sequence, the count */
    double real;
    const void *elements;
};

EOSIN_INLINE_ struct eosin_value eosin_number_(uint64_t bits, double real)
{
    struct eosin_value value = {bits, real, ""};
    return value;
}

/* A count that cannot be stored, as from a negative length, makes the event too large. */
EOSIN_INLINE_ struct eosin_value eosin_sequence_(const void *elements, uint64_t count)
{
    struct eosin_value value = {count < 0xffffffffU ? count : 0xffffffffU, 0, elements};
    if (!elements) {
        value.bits = 0;
        value.elements = "";
    }
    return value;
}

EOSIN_INLINE_ struct eosin_value eosin_text_(const void *text, uint64_t length)
{
    return text || !length ? eosin_sequence_(text, length) : eosin_sequence_("(null)", 6);
}

/* `array_size` is 0 for a string that ends at its NUL. The collector cuts an array at one. */
EOSIN_INLINE_ struct eosin_value eosin_string_(const char *string, size_t array_size)
{
    const char *end;
    if (!string)
        return eosin_text_(string, 1);
    if (!array_size)
        return eosin_sequence_(string, __builtin_strlen(string));
    if (array_size <= 32)
        return eosin_sequence_(string, array_size);
    end = (const char *)__builtin_memchr(string, 0, array_size);
    return eosin_sequence_(string, end ? (size_t)(end - string) : array_size);
}

EOSIN_INLINE_ uint64_t eosin_size_(unsigned type, struct eosin_value value)
{
    unsigned size = type & EOSIN_TYPE_SIZE;
    return type & EOSIN_TYPE_SEQUENCE ? sizeof(uint32_t) + value.bits * size : size;
}

#define EOSIN_STORE_(at, stored_type, from)                          \
    do {                                                             \
        stored_type eosin_stored_ = (stored_type)(from);             \
        __builtin_memcpy(at, &eosin_stored_, sizeof(eosin_stored_)); \
    } while (0)

/* Stores a field, and returns where the next one goes. */
EOSIN_INLINE_ char *eosin_put_(char *at, unsigned type, struct eosin_value value)
{
    unsigned size = type & EOSIN_TYPE_SIZE;
    if (type & EOSIN_TYPE_SEQUENCE) {
        EOSIN_STORE_(at, uint32_t, value.bits);
        __builtin_memcpy(at + sizeof(uint32_t), value.elements, (size_t)value.bits * size);
    } else if ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_REAL) {
        if (size == sizeof(float))
            EOSIN_STORE_(at, float, value.real);
        else
            EOSIN_STORE_(at, double, value.real);
    } else if (size == 1) {
        EOSIN_STORE_(at, uint8_t, value.bits);
    } else if (size == 2) {
        EOSIN_STORE_(at, uint16_t, value.bits);
    } else if (size == 4) {
        EOSIN_STORE_(at, uint32_t, value.bits);
    } else {
        EOSIN_STORE_(at, uint64_t, value.bits);
    }
    return at + eosin_size_(type, value);
}

/* Fields copied aside, for a span's end or a fact: the strings they came from may not last. */
struct eosin_capture {
    char *bytes; /* NULL if there was no memory for them */
    uint64_t size;
    struct eosin_site *end; /* the event that eosin_capture_end_() writes, if any */
};

EOSIN_INLINE_ char *eosin_capture_begin_(struct eosin_capture *capture, char *room, uint64_t size)
{
    capture->size = size;
    capture->bytes = size <= EOSIN_CAPTURE_ROOM ? room : eosin_spill(size);
    return capture->bytes;
}

EOSIN_INLINE_ void eosin_write_(struct eosin_site *site, const char *fields, uint64_t size)
{
    unsigned gate = eosin_gate_(site);
    struct eosin_slot slot;
    if (gate && !fields) {
        eosin_drop(site);
    } else if (gate && eosin_open_(&slot, site, gate, size)) {
        __builtin_memcpy(slot.at, fields, (size_t)size);
        eosin_commit_(&slot);
    }
}

EOSIN_INLINE_ void eosin_capture_end_(struct eosin_capture *capture)
{
    if (capture->end)
        eosin_write_(capture->end, capture->bytes, capture->size);
    if (capture->size > EOSIN_CAPTURE_ROOM)
        eosin_unspill(capture->bytes, capture->size);
}

#endif
