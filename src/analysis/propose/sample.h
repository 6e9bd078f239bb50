/*
 * The first events of a trace, kept so that flows can be looked for in them and tried on them. Each
 * kind of event is a table, with a row an event and a column a field.
 *
 * It is for one thread at a time. It keeps copies of events: free it before their source is closed.
 */
#pragma once

#include "analysis/key_table.h"
#include "ctf/field.h"

enum {
    SAMPLE_MOST_EVENTS = 250000,
    SAMPLE_MOST_CELLS = 1500000,
    SAMPLE_MOST_BYTES = 64 << 20, /* of the events' copies */
    MOST_COLUMNS = 48,            /* of one kind */
    CELL_ABSENT = 0
};

struct column {
    const char *name; /* as a flow writes it */
    struct kind *kind;
    ARRAY(uint64_t) cells; /* a hash of each row's value, or CELL_ABSENT */

    bool is_label; /* an enumeration or a boolean */
    bool is_place; /* a context that says where the event happened, such as vtid */
    bool is_text, is_hex;
    uint64_t own_thread; /* how many of its values are the id of the event's thread or process */
    double least, greatest;
};

/* All the events of one name. */
struct kind {
    const char *name;
    size_t number;
    ARRAY(uint32_t) rows; /* each one's place among the sample's events */
    ARRAY(struct column *) columns;
};

struct sample {
    ARRAY(struct event *) events;
    ARRAY(struct kind *) kinds;
    bool is_full; /* an event had to be left out */

    /* The rest is for sample.c. */
    ARRAY(struct sampled_class *) classes; /* all of its capacity is in use */
    size_t cells, bytes;
    struct key key;
    struct arena arena;
};

/* A zeroed sample is empty. Events come in time order. False when memory is short. */
bool sample_add(struct sample *sample, const struct event *event);
void sample_free(struct sample *sample);

/* Spreads a word's bits, all but the lowest, which is set so as never to give CELL_ABSENT. */
static inline uint64_t cell_scramble(uint64_t word)
{
    word = (word ^ word >> 31) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    word = (word ^ word >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return (word ^ word >> 32) | 1;
}
