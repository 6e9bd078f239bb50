/*
 * Times an event of a uint64_t and a uint32_t, with Eosin or (-DWITH_LTTNG) with LTTng-UST.
 * It prints its figures, in nanoseconds, and how many events it emitted, as "name value" lines.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#define EVENT(seq) lttng_ust_tracepoint(bench, event, seq, (uint32_t)(seq))
#else
#include <eosin.h>
#define EVENT(number) eosin_trace(bench, event, (seq, number), (value, (uint32_t)(number)))
#endif

enum {
    BURST = 100000,
    BURSTS = 31,
    CALLS = 500000,
    RARE_CALLS = 301
};

static _Atomic uint64_t emitted;
static double ns_per_cycle;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline uint64_t cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return (uint64_t)now();
#endif
}

/* Waits for the instructions before it, and holds back those after. */
static inline uint64_t fenced_cycles(void)
{
#if defined(__x86_64__)
#define FENCE "lfence"
#elif defined(__aarch64__)
#define FENCE "isb"
#else
#define FENCE ""
#endif
    __asm__ volatile(FENCE ::: "memory");
    uint64_t count = cycles();
    __asm__ volatile(FENCE ::: "memory");
    return count;
}

static void calibrate(void)
{
    double start = now();
    uint64_t start_cycles = fenced_cycles();
    usleep(50000);
    ns_per_cycle = (now() - start) / (double)(fenced_cycles() - start_cycles);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof(*values), by_value);
    return values[(size_t)(share * (double)(count - 1))];
}

__attribute__((noinline)) static void emit(uint64_t count)
{
    for (uint64_t seq = 0; seq < count; seq++)
        EVENT(seq);
    emitted += count;
}

/* The least that a tracer can do: read the cycle counter, and store it with the fields. */
__attribute__((noinline)) static void emit_floor(uint64_t count)
{
    static volatile struct {
        uint64_t time, seq;
        uint32_t value;
    } records[BURST];
    for (uint64_t seq = 0; seq < count; seq++) {
        records[seq].time = cycles();
        records[seq].seq = seq;
        records[seq].value = (uint32_t)seq;
    }
}

static double time_each(void (*loop)(uint64_t), uint64_t count)
{
    double start = now();
    loop(count);
    return (now() - start) / (double)count;
}

/* Bursts that fit the buffers, with pauses in which the collector catches up. */
static void cost(void)
{
    double events[BURSTS], floors[BURSTS];
    for (int i = 0; i < BURSTS; i++) {
        usleep(30000);
        floors[i] = time_each(emit_floor, BURST);
        events[i] = time_each(emit, BURST);
    }
    printf("cost %f\nfloor %f\n", quantile(events, BURSTS, 0.5), quantile(floors, BURSTS, 0.5));
}

static void off(void)
{
    double events[BURSTS];
    for (int i = 0; i < BURSTS; i++)
        events[i] = time_each(emit, 100 * BURST);
    printf("cost %f\n", quantile(events, BURSTS, 0.5));
}

__attribute__((noinline)) static double time_one(uint64_t seq)
{
    uint64_t start = fenced_cycles();
    EVENT(seq);
    double ns = (double)(fenced_cycles() - start) * ns_per_cycle;
    emitted++;
    return ns;
}

/* Single calls a microsecond apart. What the timer usually takes is subtracted. */
static void tail(void)
{
    static double calls[CALLS], timers[CALLS];
    calibrate();
    memset(calls, 1, sizeof(calls));
    memset(timers, 1, sizeof(timers));
    for (size_t i = 0; i < CALLS; i++) {
        uint64_t start = fenced_cycles();
        timers[i] = (double)(fenced_cycles() - start) * ns_per_cycle;
        calls[i] = time_one(i);
        while ((double)(cycles() - start) * ns_per_cycle < 1000)
            ;
    }
    double timer = quantile(timers, CALLS, 0.5);
    printf("p50 %f\np99 %f\np99.9 %f\ntimer %f\n", quantile(calls, CALLS, 0.5) - timer,
           quantile(calls, CALLS, 0.99) - timer, quantile(calls, CALLS, 0.999) - timer, timer);
}

static void *time_first(void *result)
{
    *(double *)result = time_one(0);
    return NULL;
}

static void first(void)
{
    double calls[RARE_CALLS];
    calibrate();
    for (int i = 0; i < RARE_CALLS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, time_first, &calls[i]);
        pthread_join(thread, NULL);
        usleep(2000);
    }
    printf("cost %f\n", quantile(calls, RARE_CALLS, 0.5));
}

/* Between calls it walks more memory than the caches hold. */
static void cold(void)
{
    static volatile char other[96 << 20];
    double calls[RARE_CALLS];
    calibrate();
    for (int i = 0; i < RARE_CALLS; i++) {
        for (size_t at = 0; at < sizeof(other); at += 64)
            other[at]++;
        calls[i] = time_one((uint64_t)i);
    }
    printf("cost %f\n", quantile(calls, RARE_CALLS, 0.5));
}

static pthread_barrier_t together;

static void *time_bursts(void *results)
{
    for (int i = 0; i < BURSTS; i++) {
        usleep(40000);
        pthread_barrier_wait(&together);
        ((double *)results)[i] = time_each(emit, BURST / 2);
    }
    return NULL;
}

static void pair(void)
{
    double events[2 * BURSTS];
    pthread_t other;
    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&other, NULL, time_bursts, events + BURSTS);
    time_bursts(events);
    pthread_join(other, NULL);
    printf("cost %f\n", quantile(events, 2 * BURSTS, 0.5));
}

static uint64_t flood_events = 300 * BURST;

static void flood(void)
{
    printf("began %f\n", now());
    emit(flood_events);
}

static void start_only(void)
{
}

static void idle(void)
{
    emit(1);
    sleep(6);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"cost", cost},   {"off", off},   {"tail", tail},
                 {"first", first}, {"cold", cold}, {"pair", pair},
                 {"flood", flood}, {"idle", idle}, {"start", start_only}};

    if (argc == 3)
        flood_events = strtoull(argv[2], NULL, 10);
    for (size_t i = 0; argc >= 2 && i < sizeof(modes) / sizeof(modes[0]); i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            printf("emitted %llu\n", (unsigned long long)emitted);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s cost|off|tail|first|cold|pair|idle|start|flood [EVENTS]\n", argv[0]);
    return 2;
}
