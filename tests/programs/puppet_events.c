/* Orders that emit events in one way or another. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <eosin.h>

#include "puppet.h"

static uint64_t next_seq;

void emit(uint32_t worker, uint64_t first, uint64_t count)
{
    for (uint64_t seq = first; seq < first + count; seq++) {
        errno = EDOM;
        eosin_trace(test, event, seq, worker);
        REQUIRE(errno == EDOM);
    }
}

ORDER(emit_some)
{
    emit(0, next_seq, (uint64_t)first);
    next_seq += (uint64_t)first;
}

/* So many rounds of so many events, a millisecond apart. */
ORDER(paced)
{
    for (long i = 0; i < first; i++, usleep(1000))
        emit_some(second, 0);
}

ORDER(mixed)
{
    for (long i = 0; i < first; i++) {
        const int16_t depths[] = {(int16_t)i, 7};
        eosin_trace(shop, order, (id, i), (symbol, i % 2 ? "EUR/USD" : "AAPL"), (price, i * 0.5),
                    eosin_array(depths, 1 + i % 2));
        eosin_trace_at(EOSIN_INFO, shop, fill, (id, i));
        eosin_trace_at(EOSIN_ERR, disk, fault, (code, -i));
    }
}

ORDER(large)
{
    char *text = malloc((size_t)first);
    REQUIRE(text);
    memset(text, 'x', (size_t)first);
    for (long i = 0; i < second; i++)
        eosin_trace(test, large, (size, first), eosin_text(text, first));
    free(text);
}

ORDER(negative_length)
{
    eosin_trace(test, negative, eosin_bytes("", -1 - first));
}

ORDER(state)
{
    char name[32];
    snprintf(name, sizeof(name), "name-%ld", second);
    eosin_state(test, fact, (id, (uint16_t)first), name);
}

ORDER(states)
{
    for (long id = 0; id < first; id++)
        eosin_state(test, numbered, id);
}

ORDER(withdraw)
{
    eosin_state_clear(test, fact, first);
}

static uint64_t monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Each test:time lies between its own `before` and the `after` of the event that follows it. */
ORDER(times)
{
    for (long i = 0; i < first; i++, usleep(1000)) {
        eosin_trace(test, warm_up);
        eosin_trace(test, time, (before, monotonic()));
        eosin_trace(test, bracket, (after, monotonic()));
    }
}

static pthread_barrier_t all_there;
static long events_each;

static void *work(void *worker)
{
    emit((uint32_t)(uintptr_t)worker, 0, (uint64_t)events_each);
    return NULL;
}

static void *work_and_linger(void *worker)
{
    work(worker);
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    return NULL;
}

static pthread_t *crowd;
static long crowd_size;

/* So many threads emit so many events each, and then sit idle until "dismiss". */
ORDER(gather)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    REQUIRE((crowd = calloc((size_t)first, sizeof(*crowd))));
    crowd_size = first;
    events_each = second;
    pthread_barrier_init(&all_there, NULL, (unsigned)first + 1);
    for (long i = 0; i < first; i++)
        REQUIRE(pthread_create(&crowd[i], &small, work_and_linger, (void *)(i + 1)) == 0);
    pthread_barrier_wait(&all_there);
}

ORDER(dismiss)
{
    pthread_barrier_wait(&all_there);
    for (long i = 0; i < crowd_size; i++)
        pthread_join(crowd[i], NULL);
    free(crowd);
}

/* So many threads, one after another. */
ORDER(churn)
{
    events_each = second;
    for (long i = 0; i < first; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, work, (void *)(i + 1)) == 0);
        pthread_join(thread, NULL);
    }
}

static volatile sig_atomic_t handled;

static void on_alarm(__attribute__((unused)) int number)
{
    eosin_trace(test, signal, (seq, handled));
    eosin_state(test, last_signal, (key, 0), (seq, handled));
    handled++;
}

/* Emits until so many signals have broken in. */
ORDER(signals)
{
    struct itimerval often = {{0, 100}, {0, 100}};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    while (handled < first)
        emit_some(100, 0);
    signal(SIGALRM, SIG_IGN);
    printf("emitted %llu handled %d\n", (unsigned long long)next_seq, (int)handled);
}

ORDER(prepare)
{
    REQUIRE(eosin_prepare() == 0);
}

/* The two calls of getppid() mark the stretch for strace. */
ORDER(count_faults)
{
    struct rusage before, after;
    emit_some(1, 0);
    getrusage(RUSAGE_THREAD, &before);
    getppid();
    emit_some(first, 0);
    getppid();
    getrusage(RUSAGE_THREAD, &after);
    printf("faults %ld\n", after.ru_minflt - before.ru_minflt);
}

ORDER(enabled)
{
    printf("enabled %d\n", eosin_enabled(test, event));
}

const struct order event_orders[] = {
    {"emit", emit_some},
    {"paced", paced},
    {"mixed", mixed},
    {"large", large},
    {"negative", negative_length},
    {"state", state},
    {"states", states},
    {"withdraw", withdraw},
    {"times", times},
    {"gather", gather},
    {"dismiss", dismiss},
    {"churn", churn},
    {"signals", signals},
    {"prepare", prepare},
    {"faults", count_faults},
    {"enabled", enabled},
    {0},
};
