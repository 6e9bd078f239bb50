/* The books and the strategy: it trades against a price that strays from its recent average. */
#include <sys/socket.h>

#include "trading.h"

enum {
    HISTORY = 8192,
    STRAY_CENTS = 13
};

static struct book {
    double average;
    uint32_t median;
    size_t count;
    uint32_t history[HISTORY];
} books[SYMBOLS];

static int by_price(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* A stall: when the history is full, the update that filled it pays for sorting it all. */
static void compact(struct book *book, uint8_t symbol)
{
    /* Records book:compact_begin now, and book:compact_end on return. */
    eosin_span(book, compact, symbol);
    qsort(book->history, book->count, sizeof(*book->history), by_price);
    book->median = book->history[book->count / 2];
    book->count = 0;
}

/* Returns how far the price is from the average. */
static double apply(const struct update *update)
{
    struct book *book = &books[update->symbol % SYMBOLS];
    book->history[book->count++] = update->price;
    if (book->count == HISTORY)
        compact(book, update->symbol);
    book->average =
        book->average ? book->average + (update->price - book->average) / 32 : update->price;
    return update->price - book->average;
}

void strategy_run(int gateway)
{
    /* Facts reach even a recording that starts later, as with `eosin record -p`. */
    static const char *const names[SYMBOLS] = {"ACME", "BOLT", "CRUX", "DUNE"};
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        eosin_state(book, symbol, symbol, (name, names[symbol]));
    eosin_prepare();

    struct order order = {0};
    for (uint64_t update; (update = feed_next(&order.terms));) {
        eosin_trace(book, apply, update);
        double stray = apply(&order.terms);
        if (order.terms.side == SELL ? stray > -STRAY_CENTS : stray < STRAY_CENTS)
            continue;

        order.id++;
        order.terms.side = order.terms.side == SELL ? BUY : SELL;
        eosin_trace(strategy, order, update, (order, order.id),
                    (name, names[order.terms.symbol % SYMBOLS]), eosin_enum(side, order.terms.side),
                    order.terms.quantity);
        if (risk_allows(&order))
            must(send(gateway, &order, sizeof(order), 0), "send");
    }
}
