/*
 * A small trading system, to learn Eosin from. README.md draws it, and lists what to try.
 * This header has what its parts share.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <eosin.h>

enum side {
    BUY,
    SELL
};
EOSIN_ENUM(side, BUY, SELL);

enum {
    SYMBOLS = 4,
    UPDATES_MAX = 6
};

struct update {
    uint32_t price; /* in cents */
    uint16_t quantity;
    uint8_t symbol, side;
};

/* One datagram of market data. One with no updates ends the day. */
struct packet {
    uint64_t seq;
    uint32_t count;
    struct update updates[UPDATES_MAX];
};

struct order {
    uint64_t id;
    struct update terms;
};

/* exchange.c: sends that many packets to a connected UDP socket. */
void exchange_run(int market, long packets);

/* feed.c: a thread that receives packets, and queues their updates. */
void feed_start(int market);
/* Waits for the next update, and returns its number; or 0 at the end of the day. */
uint64_t feed_next(struct update *update);

/* strategy.c: keeps the books, and sends orders to the gateway until the day ends. */
void strategy_run(int gateway);

/* risk.c */
void risk_start(void);
int risk_allows(const struct order *order);

/* gateway.c: a process of its own, which sends orders on until the strategy hangs up. */
void gateway_run(int strategy, int venue);

static inline long must(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        exit(1);
    }
    return result;
}

/* The same numbers on every run. */
static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}
