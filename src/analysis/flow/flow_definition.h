/* A flow as the user wrote it. Parsing needs no trace, and checks no name against one. */
#pragma once

#include "ctf/event.h"
#include "query/expression.h"

/* What happens to a chain when an event of the stage continues it. */
enum flow_use {
    FLOW_FAN_OUT, /* it stays */
    FLOW_ONCE,
    FLOW_FIFO,
};

struct flow_key {
    struct reference own, earlier;
};

struct flow_pattern {
    char *name;
    bool stands_in; /* it counts only in a trace that does not define the one before it */
};

struct flow_stage {
    char *event; /* its patterns, as they were written */
    struct span event_span;
    ARRAY(struct flow_pattern) patterns; /* at least one */
    bool fits_several;                   /* names of events */
    bool is_itself; /* it is the event of the stage before, whose patterns it has */
    char *label;
    struct expression *condition; /* or NULL */
    ARRAY(struct flow_key) keys;
    enum flow_use use;
    struct reference at; /* its name is NULL if there is none */
    /* Or NULL. Its events drop the chains that wait for this stage, with keys in the same order. */
    struct flow_stage *unless;
};

struct flow_definition {
    char *source;     /* as it was given */
    const char *text; /* what the spans refer to: `source`, or what its @NAME stands for */
    char *name;
    ARRAY(struct flow_stage) stages; /* at least two */
    int64_t within;                  /* INT64_MAX if there is no limit */
};

/* Fails with ERROR_USAGE and carets under the mistake. */
int flow_definition_parse(struct flow_definition **out, const char *source, struct error *error);
void flow_definition_free(struct flow_definition *definition);

static inline bool flow_is_ready_made(const struct flow_definition *definition)
{
    return definition->text != definition->source;
}

/* Tells whether the class's name fits the stage. */
bool flow_stage_fits(const struct flow_stage *stage, const struct event_class *class);

/* Puts the flow's name before the error's message, and returns -1. */
int flow_definition_blame(const struct flow_definition *definition, struct error *error);

/*
 * For languages that speak of flows. A word is an event's name, a flow's or a label: in quotes, or
 * up to the next blank or punctuation. `what` says what was expected, if there is none.
 */
int flow_scan_word(struct scanner *scanner, const char *what, struct span *word);
int flow_scan_duration(struct scanner *scanner, int64_t *ns);
