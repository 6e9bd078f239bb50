/*
 * usage: stages EVENTS_A_SECOND SECONDS
 *
 * Emits flows of six stages at that rate, and sleeps between batches. Every event is of a flow,
 * sixteen flows are under way at a time, and the key changes twice. Once a second one stalls.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <eosin.h>

enum {
    STAGES = 6,
    ABREAST = 16,
    BATCHES_A_SECOND = 1000,
    NS_PER_S = 1000000000,
    STALL_NS = 20000000,
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static uint64_t update_of(uint64_t seq)
{
    return seq + 1000;
}

static uint64_t order_of(uint64_t seq)
{
    return seq + (UINT64_C(1) << 60);
}

static void send_order(uint64_t seq)
{
    eosin_trace(md, sent, (oid, order_of(seq)));
}

/* With `holds_first`, the first flow lacks its last event. */
static void emit_flows(uint64_t first, int holds_first)
{
    uint64_t end = first + ABREAST;
    for (uint64_t seq = first; seq < end; seq++)
        eosin_trace(md, packet, seq, (bytes, (uint32_t)seq % 1500));
    for (uint64_t seq = first; seq < end; seq++)
        eosin_trace(md, update, seq, (upd, update_of(seq)), (qty, (uint32_t)seq % 500));
    for (uint64_t seq = first; seq < end; seq++)
        eosin_trace(md, book_begin, (upd, update_of(seq)));
    for (uint64_t seq = first; seq < end; seq++)
        eosin_trace(md, order, (upd, update_of(seq)), (oid, order_of(seq)));
    for (uint64_t seq = first; seq < end; seq++)
        eosin_trace(md, risk_end, (oid, order_of(seq)));
    for (uint64_t seq = first + (uint64_t)holds_first; seq < end; seq++)
        send_order(seq);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t rate = strtoull(argv[1], NULL, 10), seconds = strtoull(argv[2], NULL, 10);
    uint64_t seq = 0, held = 0, held_until = 0, stalls = 0;
    eosin_prepare();

    uint64_t began = now();
    for (uint64_t batch = 1; batch <= seconds * BATCHES_A_SECOND || held_until; batch++) {
        if (held_until && now() > held_until) {
            send_order(held);
            held_until = 0;
        }
        if (!held_until && batch % BATCHES_A_SECOND == BATCHES_A_SECOND / 2) {
            emit_flows(held = seq, 1);
            held_until = now() + STALL_NS;
            seq += ABREAST;
            stalls++;
        }
        for (; seq * STAGES < rate * batch / BATCHES_A_SECOND; seq += ABREAST)
            emit_flows(seq, 0);
        uint64_t due = began + batch * (NS_PER_S / BATCHES_A_SECOND);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){(time_t)(due / NS_PER_S), (long)(due % NS_PER_S)}, NULL);
    }
    printf("emitted %llu\nstalls %llu\nseconds %f\n", (unsigned long long)seq * STAGES,
           (unsigned long long)stalls, (double)(now() - began) / NS_PER_S);
    return 0;
}
