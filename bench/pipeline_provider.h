/* The events of bench/pipeline.c, as LTTng-UST has them declared. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER md
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "pipeline_provider.h"

#if !defined(PIPELINE_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define PIPELINE_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
#define EVENT_WITH_ID(name, id) \
    LTTNG_UST_TRACEPOINT_EVENT(md, name, LTTNG_UST_TP_ARGS(uint64_t, value), \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, id, value)))

LTTNG_UST_TRACEPOINT_EVENT(md, packet,
    LTTNG_UST_TP_ARGS(uint64_t, seq, const char *, venue),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, seq, seq)
        lttng_ust_field_string(venue, venue)))

LTTNG_UST_TRACEPOINT_EVENT(md, update,
    LTTNG_UST_TP_ARGS(uint64_t, seq, uint64_t, upd, const char *, sym, double, px, uint32_t, qty),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, seq, seq)
        lttng_ust_field_integer(uint64_t, upd, upd)
        lttng_ust_field_string(sym, sym)
        lttng_ust_field_float(double, px, px)
        lttng_ust_field_integer(uint32_t, qty, qty)))

LTTNG_UST_TRACEPOINT_EVENT(md, order,
    LTTNG_UST_TP_ARGS(uint64_t, upd, uint64_t, oid),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, upd, upd)
        lttng_ust_field_integer(uint64_t, oid, oid)))

EVENT_WITH_ID(decode_begin, seq)
EVENT_WITH_ID(decode_end, seq)
EVENT_WITH_ID(book_begin, upd)
EVENT_WITH_ID(strategy_begin, upd)
EVENT_WITH_ID(risk_begin, oid)
EVENT_WITH_ID(risk_end, oid)
EVENT_WITH_ID(sent, oid)
EVENT_WITH_ID(strategy_end, upd)
EVENT_WITH_ID(book_end, upd)
EVENT_WITH_ID(update_done, upd)
EVENT_WITH_ID(packet_done, seq)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
