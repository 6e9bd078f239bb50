/*
 * usage: pipeline EVENTS
 *
 * Emits, through LTTng-UST, about that many events of a market data pipeline in two threads, for
 * the benchmarks of reading. A packet has one to four updates, and one update in five leads to an
 * order; the choices are random, as they would be to a processor's branch predictor.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "pipeline_provider.h"

#define EMIT(count, ...)                       \
    do {                                       \
        lttng_ust_tracepoint(md, __VA_ARGS__); \
        (count)++;                             \
    } while (0)

enum {
    QUEUE_SIZE = 64
};

static struct update {
    uint64_t seq, upd;
    bool trades, ends_packet, ends_run;
} queue[QUEUE_SIZE];
static _Atomic uint64_t pushed, popped, book_events;

static void push(struct update update)
{
    while (pushed - popped == QUEUE_SIZE)
        sched_yield();
    queue[pushed % QUEUE_SIZE] = update;
    pushed++;
}

static struct update pop(void)
{
    while (popped == pushed)
        sched_yield();
    struct update update = queue[popped % QUEUE_SIZE];
    popped++;
    return update;
}

/* On two processors the threads fill two streams, whose events a reader must interleave. */
static void stay_on_processor(int rank)
{
    cpu_set_t allowed, chosen;
    CPU_ZERO(&chosen);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && rank-- == 0)
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof(chosen), &chosen);
}

static void *keep_book(void *unused)
{
    uint64_t count = 0, oid = UINT64_C(1) << 60;
    pthread_setname_np(pthread_self(), "book");
    stay_on_processor(1);
    for (struct update update; !(update = pop()).ends_run; book_events = count) {
        EMIT(count, book_begin, update.upd);
        EMIT(count, strategy_begin, update.upd);
        if (update.trades) {
            EMIT(count, order, update.upd, ++oid);
            EMIT(count, risk_begin, oid);
            EMIT(count, risk_end, oid);
            EMIT(count, sent, oid);
        }
        EMIT(count, strategy_end, update.upd);
        EMIT(count, book_end, update.upd);
        EMIT(count, update_done, update.upd);
        if (update.ends_packet)
            EMIT(count, packet_done, update.seq);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static const char *const venues[] = {"XNYS", "BATS", "ARCX", "IEX"};
    static const char *const symbols[] = {"AAPL", "F", "MSFT", "GOOGL", "KO", "AMZN", "IBM"};
    uint64_t wanted = argc > 1 ? strtoull(argv[1], NULL, 10) : 0, count = 0, upd = 1000;
    pthread_t book;
    if (pthread_create(&book, NULL, keep_book, NULL) != 0)
        return 1;
    stay_on_processor(0);
    for (uint64_t seq = 1; count + book_events < wanted; seq++) {
        EMIT(count, packet, seq, venues[random() % 4]);
        EMIT(count, decode_begin, seq);
        for (long left = random() % 4; left >= 0; left--) {
            EMIT(count, update, seq, ++upd, symbols[random() % 7],
                 100 + (double)(random() % 1000) / 4, (uint32_t)(random() % 500));
            push((struct update){seq, upd, random() % 5 == 0, left == 0});
        }
        EMIT(count, decode_end, seq);
    }
    push((struct update){.ends_run = true});
    pthread_join(book, NULL);
    count += book_events;
    printf("emitted %llu\n", (unsigned long long)count);
    return 0;
}
