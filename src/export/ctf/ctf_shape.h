/*
 * Gives each field of a trace that is being read its type in the CTF that is being written.
 *
 * A tree of shapes runs parallel to a tree of nodes (ctf/plan.h), and lives in the new schema's
 * arena. The nodes of a stream's common context differ for each class, but share their shapes.
 */
#pragma once

#include "ctf/plan.h"

/* How a length or selector is given where the new metadata cannot name the original one. */
enum added_field {
    ADDED_NONE,
    ADDED_BEFORE, /* as a u32 before the field, in the same structure */
    ADDED_AROUND, /* likewise, in a new structure around an element or option */
};

struct shape {
    struct field_type *type; /* NULL if the field is left out */
    const char *name;
    struct shape *children;
    unsigned alignment; /* of the field itself; an added one is aligned to a byte */
    enum added_field added;
    bool added_big_endian;
};

/* What the new version cannot hold as it was. */
enum ctf_change {
    CHANGE_BOOL,
    CHANGE_BITS,
    CHANGE_BLOB,
    CHANGE_OPTIONAL,
    CHANGE_VARIABLE_INTEGER,
    CHANGE_WIDE_TEXT,
    CHANGE_HALF_REAL,
    CHANGE_NAME,
    CHANGE_LABELS,
    CHANGE_ADDED_FIELD,
    CHANGE_HEADER_FIELD,
    CHANGE_LOG_LEVEL,
    CHANGE_COUNT
};

struct ctf_changes {
    uint64_t counts[CHANGE_COUNT];
    const char *examples[CHANGE_COUNT]; /* borrowed from the cursor */
};

static inline void ctf_note_change(struct ctf_changes *changes, enum ctf_change change,
                                   const char *name)
{
    if (!changes->counts[change]++)
        changes->examples[change] = name;
}

struct shaper {
    struct schema *schema; /* the new one, which says when memory has run short */
    struct ctf_changes *changes;
    const struct node *const *roots; /* of the stream or class in hand, by scope */
    struct shape *shapes[SCOPE_COUNT];
    enum scope scope;

    /* These sum up the scopes that were shaped since the caller cleared them. */
    bool is_recoded; /* some field is stored differently */
    unsigned most_alignment;
};

/*
 * Sets `shapes[scope]`, and returns its type; both are NULL if there is no such scope. The fields
 * of a packet's context, without its sizes, times and counters, are appended to `framing`.
 */
struct field_type *shape_scope(struct shaper *shaper, enum scope scope, struct field_type *framing);

/*
 * Gives the shape's type the location of the node's length or selector. False if the new version
 * cannot lead there. For a choice it also names the options, each of which must have a shape.
 */
bool shape_link(struct shaper *shaper, const struct node *node, struct shape *shape);

/* Gives the shape an added field instead, called `name`, and returns that field's type. */
struct field_type *shape_link_added(struct shaper *shaper, const struct node *node,
                                    struct shape *shape, const char *name);
