/* The contexts that can be added to every event, under LTTng's names. */
#pragma once

#include "base/error.h"
#include "base/value.h"
#include "collector/raw_event.h"

enum context_origin {
    FROM_TID,
    FROM_PID,
    FROM_THREAD_NAME,
    FROM_PTHREAD_ID,
    FROM_HOSTNAME,
    FROM_NAMESPACE,
    FROM_EXTRA,
};

struct context {
    char name[80]; /* as a trace has it: perf_thread_page_fault */
    unsigned type; /* as a field's */
    enum context_origin origin;
    uint8_t extra; /* the gate bit that it needs, or 0 */
    uint8_t index; /* of the namespace, or of the element of the extra */
};

/*
 * Looks a context up by the name that a user typed, and makes sure that it can work here. A perf
 * counter is given a place in `counters`, which a collector's channels share.
 */
int context_find(struct context *context, const char *name, struct selection *counters,
                 struct error *error);

/* The names that context_find() knows, perf counters among them; NULL after the last. */
const char *context_name_at(size_t index);

/* Extras read 0 in a record that was written before they were asked for, or is a replay. */
struct value context_value(const struct context *context, const struct raw_event *record);

static inline struct value integer_value(uint64_t bits, unsigned type)
{
    bool is_signed = (type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_SIGNED;
    return (struct value){is_signed ? VALUE_SIGNED : VALUE_UNSIGNED, .unsigned_integer = bits};
}
