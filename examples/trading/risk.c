/* The risk check, whose limits another thread keeps up to date. */
#include <pthread.h>
#include <unistd.h>

#include "trading.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned largest_quantity = 450;

/* A stall: the lock is held while the new limits are fetched. */
static void reload(unsigned round)
{
    pthread_mutex_lock(&lock);
    eosin_span(risk, reload, round);
    usleep(1500);
    largest_quantity = 440 + round % 20;
    pthread_mutex_unlock(&lock);
}

static void *keep_reloading(void *unused)
{
    pthread_setname_np(pthread_self(), "limits");
    for (unsigned round = 1; usleep(400000) == 0; round++)
        reload(round);
    return unused;
}

void risk_start(void)
{
    pthread_t thread;
    must(-pthread_create(&thread, NULL, keep_reloading, NULL), "pthread_create");
    pthread_detach(thread);
}

int risk_allows(const struct order *order)
{
    pthread_mutex_lock(&lock);
    int allowed = order->terms.quantity <= largest_quantity;
    pthread_mutex_unlock(&lock);

    if (allowed)
        eosin_trace(risk, passed, (order, order->id));
    else
        eosin_trace_at(EOSIN_WARNING, risk, rejected, (order, order->id), order->terms.quantity);
    return allowed;
}
