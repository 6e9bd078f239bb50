/* Starts the exchange and the gateway, each as a process, and then trades. */
#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trading.h"

/* Makes ends[0] receive what ends[1] sends, by UDP on loopback. */
static void udp_pair(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    ends[0] = (int)must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    ends[1] = (int)must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    must(bind(ends[0], (struct sockaddr *)&address, size), "bind");
    must(getsockname(ends[0], (struct sockaddr *)&address, &size), "getsockname");
    must(connect(ends[1], (struct sockaddr *)&address, size), "connect");
}

int main(int argc, char **argv)
{
    char *end = "";
    long packets = argc > 1 ? strtol(argv[1], &end, 10) : 20000;
    if (argc > 2 || packets <= 0 || *end) {
        fprintf(stderr, "usage: %s [PACKETS]\n", argv[0]);
        return 2;
    }

    int market[2], venue[2], orders[2];
    udp_pair(market);
    udp_pair(venue); /* nobody reads the orders that arrive there */
    must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, orders), "socketpair");
    if (must(fork(), "fork") == 0) {
        pthread_setname_np(pthread_self(), "gateway");
        close(orders[1]);
        gateway_run(orders[0], venue[1]);
        return 0;
    }
    if (must(fork(), "fork") == 0) {
        pthread_setname_np(pthread_self(), "exchange");
        close(orders[1]);
        exchange_run(market[1], packets);
        return 0;
    }

    feed_start(market[0]);
    risk_start();
    pthread_setname_np(pthread_self(), "strategy");
    strategy_run(orders[1]);

    close(orders[1]);
    int status, failed = 0;
    while (wait(&status) > 0)
        failed |= status != 0;
    return failed;
}
