/* The order gateway: it notes each order in a journal, and sends it to the venue. */
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "trading.h"

enum {
    ENTRY_SIZE = 4096,
    SEGMENT_SIZE = 1024 * ENTRY_SIZE
};

static char *segment;

/* A stall: a new segment of the journal is a thousand page faults. */
static void begin_segment(void)
{
    eosin_span(gateway, new_segment);
    if (segment)
        munmap(segment, SEGMENT_SIZE);
    segment = mmap(NULL, SEGMENT_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(segment == MAP_FAILED ? -1 : 0, "mmap");
    memset(segment, ' ', SEGMENT_SIZE);
}

void gateway_run(int strategy, int venue)
{
    eosin_prepare();
    begin_segment();

    struct order order;
    for (size_t used = 0; must(recv(strategy, &order, sizeof(order), 0), "recv");
         used += ENTRY_SIZE) {
        eosin_trace(gateway, received, (order, order.id));
        if (used == SEGMENT_SIZE) {
            begin_segment();
            used = 0;
        }
        memcpy(segment + used, &order, sizeof(order));
        must(send(venue, &order, sizeof(order), 0), "send");
        eosin_trace(gateway, sent, (order, order.id));
    }
}
