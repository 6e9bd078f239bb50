/* The feed handler: one packet in, several updates out, through a queue to the strategy. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "trading.h"

enum {
    QUEUE_SIZE = 4096
};

static struct {
    uint64_t id;
    struct update update;
} queue[QUEUE_SIZE];
static sem_t filled, vacant;
static int market_socket;

static void enqueue(uint64_t id, struct update update)
{
    static size_t tail;
    sem_wait(&vacant);
    queue[tail].id = id;
    queue[tail].update = update;
    tail = (tail + 1) % QUEUE_SIZE;
    sem_post(&filled);
}

uint64_t feed_next(struct update *update)
{
    static size_t head;
    sem_wait(&filled);
    uint64_t id = queue[head].id;
    *update = queue[head].update;
    head = (head + 1) % QUEUE_SIZE;
    sem_post(&vacant);
    return id;
}

static void *receive(void *unused)
{
    pthread_setname_np(pthread_self(), "feed");
    eosin_prepare(); /* now no event has to wait for memory */

    struct packet packet;
    uint64_t id = 0;
    while (recv(market_socket, &packet, sizeof(packet), 0) == sizeof(packet) && packet.count) {
        /* A field is named after its expression, unless it is written (name, expression). */
        eosin_trace(feed, packet, packet.seq, (updates, packet.count));
        for (uint32_t i = 0; i < packet.count && i < UPDATES_MAX; i++) {
            const struct update *update = &packet.updates[i];
            id++;
            /* With both seq and the update's own number, a flow can pass from one to the other. */
            eosin_trace(feed, update, packet.seq, (update, id), update->symbol,
                        eosin_enum(side, update->side), update->price);
            enqueue(id, *update);
        }
    }
    enqueue(0, (struct update){0});
    return unused;
}

void feed_start(int market)
{
    /* UDP may lose the packet that ends the day. */
    struct timeval silence = {.tv_sec = 2};
    must(setsockopt(market, SOL_SOCKET, SO_RCVTIMEO, &silence, sizeof(silence)), "setsockopt");
    market_socket = market;
    sem_init(&filled, 0, 0);
    sem_init(&vacant, 0, QUEUE_SIZE);

    pthread_t thread;
    must(-pthread_create(&thread, NULL, receive, NULL), "pthread_create");
    pthread_detach(thread);
}
