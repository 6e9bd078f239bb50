/*
 * Eosin's tracepoints, for C11 and C++17.
 *
 *     eosin_trace(md, packet, seq, msg->venue, (bytes, n * 8));
 *
 * records the event md:packet with the fields seq, venue and bytes. Any thread may use these
 * macros at any time, also in a signal handler (eosin_printf aside), and they leave errno alone.
 * With -DEOSIN_DISABLE they compile to nothing, and the library is not needed.
 *
 * Names that end in an underscore, and the headers under eosin/ that this one includes, are not for
 * programs to use.
 */
#ifndef EOSIN_H
#define EOSIN_H

/* The macros rest on extensions that GCC and Clang share. Warnings in the caller's code remain. */
#pragma GCC system_header

/* Log levels, the most severe first. They have LTTng's numbers. */
enum eosin_level {
    EOSIN_EMERG,
    EOSIN_ALERT,
    EOSIN_CRIT,
    EOSIN_ERR,
    EOSIN_WARNING,
    EOSIN_NOTICE,
    EOSIN_INFO,
    EOSIN_DEBUG_SYSTEM,
    EOSIN_DEBUG_PROGRAM,
    EOSIN_DEBUG_PROCESS,
    EOSIN_DEBUG_MODULE,
    EOSIN_DEBUG_UNIT,
    EOSIN_DEBUG_FUNCTION,
    EOSIN_DEBUG_LINE, /* that of an event given no level */
    EOSIN_DEBUG
};

/*
 * eosin_trace(provider, name, fields...)
 *
 * Records provider:name with up to 32 fields. A field is an expression, or (name, expression). The
 * expressions are evaluated once, in order, while the event is on, and not at all while it is off.
 * They may be integers, reals, strings, pointers, or one of these wrappers:
 *
 *     eosin_hex(integer)            shown in hexadecimal
 *     eosin_text(pointer, length)   text with no NUL at its end
 *     eosin_bytes(pointer, length)  any bytes
 *     eosin_array(pointer, count)   integers or reals
 *     eosin_enum(side, integer)     shown with its label, after this line at file scope,
 *                                   in which BUY and SELL are the program's own constants:
 *                                       EOSIN_ENUM(side, BUY, SELL);
 */
#define eosin_trace(provider, ...) \
    EOSIN_TRACE_(EOSIN_DEBUG_LINE, #provider ":" #__VA_ARGS__, , _##__VA_ARGS__)

/* eosin_trace_at(level, provider, name, fields...): the same, with a constant log level. */
#define eosin_trace_at(level, provider, ...) \
    EOSIN_TRACE_(level, #provider ":" #__VA_ARGS__, , _##__VA_ARGS__)

/*
 * eosin_span(provider, name, fields...)
 *
 * Records provider:name_begin now, and provider:name_end with the same values when the scope is
 * left. It is a declaration, and jumping over it is a compile error.
 */
#define eosin_span(provider, ...) \
    EOSIN_SPAN_(__COUNTER__, #provider ":" #__VA_ARGS__, , _##__VA_ARGS__)

/*
 * eosin_state(provider, name, key, fields...)
 *
 * Records a fact, such as "id 7 is AAPL", and keeps the newest for each key, so that a recording
 * that starts later has it too. The fields are always evaluated. It takes a lock: use it when a
 * fact changes, not on a hot path.
 */
#define eosin_state(provider, ...) \
    EOSIN_STATE_(EOSIN_KIND_STATE, eosin_state_keep, #provider ":" #__VA_ARGS__, , _##__VA_ARGS__)

/* eosin_state_clear(provider, name, key): withdraws one fact. */
#define eosin_state_clear(provider, ...)                                              \
    EOSIN_STATE_(EOSIN_KIND_NAME, eosin_state_withdraw, #provider ":" #__VA_ARGS__, , \
                 _##__VA_ARGS__)

/* Whether provider:name (an event or a span) is being recorded, to skip costly preparation. */
#define eosin_enabled(provider, name) EOSIN_ENABLED_(#provider ":" #name)

/* eosin_printf(format, ...): records eosin:printf, with the text in its field msg. */
#define eosin_printf(...) EOSIN_PRINTF_(__VA_ARGS__)

/*
 * int eosin_prepare(void)
 *
 * Maps and touches the process's whole pool, and sets the calling thread up, so that no later event
 * pays for either. Returns 0, or an errno value if the memory cannot be had; tracing then goes on
 * with what there is.
 */

#ifdef EOSIN_DISABLE
#include "eosin/disabled.h"
#else
#include "eosin/enabled.h"
#endif

#endif
