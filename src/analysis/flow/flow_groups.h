/* The figures of complete flows: of all together, and of each group that --group-by makes. */
#pragma once

#include "analysis/figures.h"
#include "analysis/flow/chain.h"
#include "analysis/flow/flow_definition.h"
#include "base/arena.h"

struct flow_figures {
    struct figures total;
    struct figures *hops; /* one fewer than the stages */
};

/* False when memory is short. */
bool flow_figures_add(struct flow_figures *figures, size_t hop_count, const struct chain *complete);
/* Frees what the figures hold, but not the `hops` array. */
void flow_figures_free(struct flow_figures *figures, size_t hop_count);

struct group_field {
    const char *name; /* as written */
    size_t stage;     /* of its LABEL, or SIZE_MAX for the latest event that has it */
    struct reference reference;
    struct field_reader reader;
};

struct group_value {
    struct value value;
    const char *label; /* of an enumeration's value, or NULL */
};

struct flow_group {
    struct group_value *values; /* one for each field */
    struct flow_figures figures;
    struct key_entry entry;
};

/* A zeroed one has no fields, and makes no groups. */
struct flow_groups {
    ARRAY(struct group_field *) fields;
    ARRAY(struct flow_group *) list;
    uint64_t left_out; /* flows that would have needed a group beyond the limit */

    /* The rest is private. */
    const struct flow_definition *definition;
    uint64_t limit;
    const char *source;
    struct group_value *values;
    struct key key;
    struct key_table table;
    struct arena arena;
};

/* `fields` is a list such as "venue,sent.side". It borrows the definition. */
int flow_groups_start(struct flow_groups *groups, const struct flow_definition *definition,
                      const char *fields, uint64_t limit, struct error *error);
int flow_groups_check(const struct flow_groups *groups, const struct class_list *classes,
                      struct error *error);

/* False when memory is short. */
bool flow_groups_add(struct flow_groups *groups, const struct chain *complete);

/* Puts the list in the order of the groups' values. */
void flow_groups_sort(struct flow_groups *groups);
void flow_groups_free(struct flow_groups *groups);
