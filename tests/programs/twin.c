/*
 * The same events through Eosin or, with -DWITH_LTTNG, through LTTng-UST. For each number on its
 * standard input it emits a round of them, and says "done".
 */
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "twin_provider.h"
#define EMIT(level, name) lttng_ust_tracepoint(shop, name, round, id, symbol)
#else
#include <eosin.h>
#define EMIT(level, name) eosin_trace_at(EOSIN_##level, shop, name, round, id, symbol)
#endif

int main(void)
{
    for (char line[32]; fgets(line, sizeof(line), stdin); puts("done"), fflush(stdout)) {
        int round = (int)strtol(line, NULL, 10);
        for (int id = 0; id < 12; id++) {
            const char *symbol = id % 3 ? "EUR/USD" : "AAPL";
            EMIT(DEBUG_LINE, order_new);
            EMIT(INFO, order_fill);
            EMIT(DEBUG, beat);
            EMIT(WARNING, disk_slow);
            EMIT(ERR, disk_fault);
        }
    }
    return 0;
}
