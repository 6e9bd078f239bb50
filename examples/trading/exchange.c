/* Stands in for the outside world: a random walk of prices, a few updates to a packet. */
#include <sys/socket.h>
#include <unistd.h>

#include "trading.h"

void exchange_run(int market, long packets)
{
    uint32_t prices[SYMBOLS] = {19000, 41000, 13500, 87000};
    uint64_t random = 1;

    usleep(100000); /* the market opens */
    for (long seq = 1; seq <= packets; seq++) {
        struct packet packet = {.seq = (uint64_t)seq,
                                .count = 1 + next_random(&random) % UPDATES_MAX};
        for (uint32_t i = 0; i < packet.count; i++) {
            uint8_t symbol = next_random(&random) % SYMBOLS;
            prices[symbol] += next_random(&random) % 9 - 4;
            packet.updates[i] = (struct update){prices[symbol], 1 + next_random(&random) % 500,
                                                symbol, next_random(&random) % 2};
        }
        must(send(market, &packet, sizeof(packet), 0), "send");
        usleep(20 + next_random(&random) % 100);
    }
    must(send(market, &(struct packet){0}, sizeof(struct packet), 0), "send");
}
