/*
 * A type, compiled for decoding.
 *
 * Every use of a type becomes a node, which lies a fixed number of bits after a *mark*. A mark is a
 * position that only the data can tell: the start, the end of a string, an element of an array. A
 * short program of steps finds the marks, and with them the record's end, without decoding
 * anything else. Where all sizes are fixed there is one mark, and nothing to run.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ctf/bits.h"
#include "ctf/schema.h"

enum {
    PLAN_MAX_NODES = 1 << 19,           /* in one trace */
    PLAN_MAX_SEARCH = 1 << 25,          /* fields looked at, to find lengths and selectors */
    RECORD_MAX_BYTES = 64 << 20,        /* of an event, or of a packet's header and context */
    RECORD_MAX_EMPTY_ELEMENTS = 1 << 16 /* array elements that take no room, in one record */
};

/* The scopes that share one set of marks. */
enum region {
    REGION_PACKET,
    REGION_EVENT_HEADER,
    REGION_EVENT_BODY,
};

enum step_kind {
    STEP_END,
    STEP_ALIGN,
    STEP_STRING,
    STEP_WIDE_STRING,
    STEP_VARIABLE_INTEGER,
    STEP_COUNTED, /* a number of elements of one size */
    STEP_EACH,    /* elements whose sizes vary */
    STEP_SELECT,
};

/* Moves on by `offset` bits from the last mark, passes `node`, and sets `mark` there. */
struct step {
    enum step_kind kind;
    uint32_t offset, mark;
    const struct node *node;
};

struct choice {
    struct integer_range range;
    uint32_t option;
};

struct node {
    const struct field_type *type;
    uint32_t mark, offset;
    /* Holds a counted node's count, a variant's chosen option, or where a string ends. */
    uint32_t own_mark;
    uint32_t alignment;
    struct number_format format;
    uint8_t region;
    bool is_conditional; /* it is inside a variant or optional */
    bool is_repeated;    /* it is inside an array */
    bool is_complete;
    unsigned roles;

    const struct type_member *member; /* NULL for a scope's root and for an element */
    const char *name;
    size_t name_length;
    const struct node *parent;
    struct node *children; /* members, options, or the one element */
    uint32_t child_count;

    uint32_t element_bits, stride; /* of a counted node; 0 if its elements vary in size */
    uint32_t element_mark;
    const struct step *program; /* of an option, or of an element whose size varies */
    struct dependency *dependency;
    struct text *converted; /* holds the UTF-8 of text that is stored in another encoding */
};

/* Where a length or selector comes from: whichever of `sources` the record has. */
struct dependency {
    ARRAY(const struct node *) sources;
    ARRAY(struct choice) choices;
};

/* One or more scopes that are passed in one go. */
struct layout {
    const struct step *program;
    uint32_t alignment;
    uint32_t first_mark, mark_count; /* the count includes the marks of the region before these */
    bool is_fixed;
    uint32_t fixed_bits;
    ARRAY(const struct node *) with_roles; /* in the order of the data */
};

/* Owns what is compiled for one trace. Start with `{.schema = schema}`. */
struct planner {
    const struct schema *schema;
    struct arena arena;
    size_t node_count, searched;
    ARRAY(struct text *) conversions;
};

/*
 * Compiles types[first] to types[last], of which any may be NULL, and stores their nodes in
 * `roots`, which must hold those of the earlier scopes. `first_mark` is the first unused mark.
 */
int plan_layout(struct planner *planner, struct layout *layout,
                const struct field_type *const types[SCOPE_COUNT],
                const struct node *roots[SCOPE_COUNT], enum scope first, enum scope last,
                uint32_t first_mark, struct error *error);
void planner_free(struct planner *planner);

/* Finds what the node's length or selector refers to. */
int plan_dependency(struct planner *planner, struct node *node,
                    const struct node *const roots[SCOPE_COUNT], enum scope scope,
                    struct error *error);

/* Returns the member or option of this name, or NULL. `node` may be NULL. */
const struct node *node_child(const struct node *node, const char *name, size_t length);

static inline const struct node *node_member(const struct node *node, const char *name)
{
    return node_child(node, name, strlen(name));
}

/* A name may be in several contexts; as in a search for a field, the later one has it. */
static inline bool context_is_hidden(const struct node *const roots[SCOPE_COUNT], int scope,
                                     const char *name)
{
    for (int later = SCOPE_STREAM_CONTEXT; later < SCOPE_PAYLOAD; later++)
        if (later > scope && node_member(roots[later], name))
            return true;
    return false;
}

/* True of a packet's sizes, times and counters, and of a structure that holds only those. */
bool node_is_bookkeeping(const struct node *node);

static inline bool node_is_choice(const struct node *node)
{
    return node->type->kind == TYPE_VARIANT || node->type->kind == TYPE_OPTIONAL;
}
