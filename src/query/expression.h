/*
 * The filter language: LTTng's, plus arithmetic. An expression knows nothing of events. It lists
 * the fields that it refers to, and its user fetches their values:
 *
 *     expression_parse(&expression, "qty > 100 && $ctx.procname == \"feed*\"", &error);
 *     for each kind of event, for each i < expression->references.count:
 *         look up references.items[i]; if one is missing, no event of this kind passes
 *     for each event:
 *         if (expression_holds(expression, fetch, event)) ...
 *
 * Periods write their conditions in a dialect of it; see enum dialect.
 *
 * Once parsed it does not change, so any number of threads may evaluate it. Evaluating allocates
 * nothing. Numbers are read in the "C" locale's notation.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/value.h"
#include "query/scanner.h"
#include "query/suggestion.h"

enum dialect {
    DIALECT_FILTER,
    /*
     * That of lttng-analyses. A field says which event it is from, `!` covers a whole test, and
     * only `=*` takes patterns. A test that has no answer is false on its own, and `!=` then true.
     */
    DIALECT_PERIOD,
};

enum reference_scope {
    REFERENCE_PLAIN,   /* NAME */
    REFERENCE_CONTEXT, /* $ctx.NAME and $app.PROVIDER:NAME */
    /* The rest are of the periods' dialect, in which an enumeration is its label. */
    REFERENCE_SCOPED, /* $evt.NAME and $evt.$payload.NAME */
    REFERENCE_EVENT_NAME,
};

/* Which event a reference reads. These are bits. */
enum reference_event {
    OF_THIS_EVENT = 1 << 0,
    OF_BEGIN_EVENT = 1 << 1,
    OF_PARENT_EVENT = 1 << 2,
};

/* What the expression does with a field. A field of the other type makes it false. */
enum reference_use {
    USED_AS_EITHER,
    USED_AS_NUMBER,
    USED_AS_STRING,
};

/* `.member`, or else `[index]`. */
struct reference_step {
    char *member;
    uint64_t index;
};

/* One mention of a field. */
struct reference {
    enum reference_scope scope;
    enum reference_event event;
    unsigned scopes;   /* of REFERENCE_SCOPED: where to look, as for field_find() */
    char *name;        /* as typed, without "$ctx.": perf:thread:page-fault */
    char *stored_name; /* as a trace has it: perf_thread_page_fault */
    ARRAY(struct reference_step) path;
    enum reference_use use;
    struct span span;
};

struct expression {
    char *source; /* the whole text that the spans refer to */
    enum dialect dialect;
    ARRAY(struct reference) references;
    ARRAY(struct instruction) program; /* private */
};

/* Fails with ERROR_USAGE and carets under the mistake. */
int expression_parse(struct expression **out, const char *source, struct error *error);

/* For an expression inside another language: stops before the first thing that cannot go on. */
int expression_scan(struct expression **out, struct scanner *scanner);
int expression_scan_dialect(struct expression **out, enum dialect dialect, struct scanner *scanner);

void expression_free(struct expression *expression);

/* Gives the value of references.items[reference]. A string must last until evaluation ends. */
typedef struct value reference_fetcher(void *context, size_t reference);

/* False also on meeting an absent value, unlike types, division by 0 or a shift outside 0 to 63. */
bool expression_holds(const struct expression *expression, reference_fetcher *fetch, void *context);

/* For sorting: below, at or above 0. Absent values come first, then numbers, NaN and strings. */
int value_order(const struct value *left, const struct value *right);

/* Reads one field's name and path. Free the reference afterwards, even if this failed. */
int reference_scan(struct reference *reference, struct scanner *scanner);
int reference_scan_period(struct reference *reference, struct scanner *scanner);
void reference_free(struct reference *reference);

/* Tells whether the two would read the same from one event. */
bool reference_same_field(const struct reference *a, const struct reference *b);

/* Returns how the periods' dialect writes the first of the scopes, such as "$payload". */
const char *reference_scope_word(unsigned scopes);

/*
 * Fills a usage error and returns -1. `owner` is an event's name or pattern, or NULL for all
 * events; `known` was offered the fields that there are.
 *
 *     md:order_new has no field "udp"
 *     udp > 5
 *     ^^^
 *     did you mean "upd"? Its fields are upd, oid.
 */
int reference_unknown(const struct reference *reference, const char *source, const char *owner,
                      const struct suggestion *known, struct error *error);

/* The same for a field that exists, but is not what the expression uses it as. */
int reference_misused(const struct reference *reference, const char *source, struct error *error);
