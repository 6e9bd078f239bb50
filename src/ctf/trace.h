/* A schema, compiled: all that is needed to decode the packets of one trace. It opens no file. */
#pragma once

#include "ctf/event.h"
#include "ctf/plan.h"

/* What Eosin's packets say of each thread that has events in them. */
enum thread_fact {
    THREAD_VPID,
    THREAD_PID_NS,
    THREAD_PROCNAME,
    THREAD_HOSTNAME,
    THREAD_FACT_COUNT
};

extern const char *const thread_fact_names[THREAD_FACT_COUNT];

/* An unsigned number in a header that begins at a byte: one load, a shift and a mask. */
struct header_number {
    uint64_t mask; /* 0 if the header has no such number */
    uint32_t byte;
    uint8_t shift;
    bool is_swapped;
};

enum {
    MAX_HEADER_FORMS = 4
};

/* One shape of an event's header in which everything has a fixed place. */
struct header_form {
    struct integer_range selected_by;
    uint32_t bits;
    struct header_number id, time;
};

struct class_plan {
    struct layout body; /* the contexts and the payload */
    struct event_class class;
    const struct trace *trace;
    const struct node *roots[SCOPE_COUNT];
    const struct node *vtid; /* the key to the packet's threads; NULL if it lists none */
    unsigned implied_facts;  /* a bit for each thread_fact that is known, and is not a context */
};

struct stream_plan {
    const struct trace *trace;
    const struct schema_stream *declaration;
    const struct node *roots[SCOPE_COUNT];
    struct layout packet_context, event_header;
    uint32_t *header_marks; /* scratch: an event keeps only the marks of its body */

    struct header_number selector;
    size_t form_count;
    struct header_form
        forms[MAX_HEADER_FORMS]; /* a header that fits none is decoded by its program */

    ARRAY(struct class_plan *) classes; /* in the order of their ids */
    const struct class_plan **by_small_id;
    size_t small_id_count;

    const struct schema_clock *clock;
    int64_t clock_offset;
    bool counts_ns;
    bool stamps_events;
};

struct trace {
    struct schema *schema;
    struct planner planner;
    const struct node *header_root;
    struct layout packet_header;
    struct stream_plan *streams; /* one for each of the schema's */
    struct class_plan *classes;  /* likewise */
    uint32_t most_body_marks, most_packet_marks;

    const struct node *magic;     /* if every packet begins with it */
    bool has_trailers;            /* see ctf/trailer.h */
    const struct value *hostname; /* from the env, or NULL */
    bool loss_is_upper_bound;
    int64_t end_time_error; /* by how many ns an event may follow the end of its packet */

    /* A cursor keeps these as it reads. A growing trace never ends. */
    size_t unfinished_streams; /* of those whose last file is this trace's */
    bool has_ended;            /* all of its items have been given */
    int64_t covered_until;     /* once it has ended: the end of its latest packet */
};

/*
 * Takes the schema over, even on failure. Classes are numbered from `first_class_index` on.
 * `source` is the text that the schema was parsed from, for an error's line and column; or NULL.
 */
int trace_compile(struct trace **out, struct schema *schema, const char *source,
                  size_t first_class_index, struct error *error);
void trace_destroy(struct trace *trace);

const struct class_plan *stream_plan_search(const struct stream_plan *plan, uint64_t id);

/* Returns the class of event with this id, or NULL. */
static inline const struct class_plan *stream_plan_class(const struct stream_plan *plan,
                                                         uint64_t id)
{
    return id < plan->small_id_count ? plan->by_small_id[id] : stream_plan_search(plan, id);
}

static inline int64_t stream_plan_time(const struct stream_plan *plan, uint64_t cycles)
{
    int64_t time;
    if (!plan->counts_ns)
        cycles = plan->clock ? cycles_to_ns(cycles, plan->clock->frequency) : 0;
    return __builtin_add_overflow(plan->clock_offset, cycles, &time) ? INT64_MAX : time;
}
