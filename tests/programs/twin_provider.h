/* The events of twin.c, for LTTng-UST, which includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER shop
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "twin_provider.h"

#if !defined(TWIN_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TWIN_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
#define TWIN_EVENT(level, name)                                                             \
    LTTNG_UST_TRACEPOINT_EVENT(shop, name,                                                  \
        LTTNG_UST_TP_ARGS(int, round, int, id, const char *, symbol),                       \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, round, round)                      \
                            lttng_ust_field_integer(int, id, id)                            \
                            lttng_ust_field_string(symbol, symbol)))                        \
    LTTNG_UST_TRACEPOINT_LOGLEVEL(shop, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_##level)
/* clang-format on */

TWIN_EVENT(DEBUG_LINE, order_new)
TWIN_EVENT(INFO, order_fill)
TWIN_EVENT(DEBUG, beat)
TWIN_EVENT(WARNING, disk_slow)
TWIN_EVENT(ERR, disk_fault)

#endif

#include <lttng/tracepoint-event.h>
