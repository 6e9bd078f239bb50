/*
 * Rules and the flows that they speak of, gathered from files, the command line and traces. Add the
 * flows and rules in any order, and then call rule_set_resolve() once. A zeroed set is empty.
 *
 * Every mistake fails with ERROR_USAGE, its file and line, carets, and the nearest valid name.
 */
#pragma once

#include "analysis/rule/rule_definition.h"
#include "base/arena.h"
#include "query/binding.h"

/* Where a definition begins. Zeroed if it is in no file. */
struct rule_origin {
    const char *file;
    size_t line;
};

struct rule_entry {
    struct rule_origin origin;
    const char *source;
    struct rule_definition *definition; /* once the set is resolved */
};

struct rule_set {
    struct flow_list flows;
    ARRAY(struct rule_entry) rules;

    /* The rest is for rule_set.c. */
    ARRAY(struct rule_origin) flow_origins;
    size_t spare_flows; /* the last so many */
    struct arena arena;
};

/*
 * These copy their strings. A flow that is added twice counts once. Two flows may share a name only
 * if neither is in a file, and no rule uses it.
 */
int rule_set_add_flow(struct rule_set *set, const char *source, struct rule_origin origin,
                      struct error *error);
int rule_set_add_rule(struct rule_set *set, const char *source, struct rule_origin origin,
                      struct error *error);

/*
 * For a trace's stored flows, after all others. A spare flow yields to a given one of its name,
 * and need not fit the trace unless a rule uses it.
 */
int rule_set_add_spare_flow(struct rule_set *set, const char *source, struct error *error);

int rule_set_resolve(struct rule_set *set, struct error *error);

/* These fail if an event or field is named that none of the classes has, or a clock is needed. */
int rule_set_check_names(const struct rule_set *set, const struct class_list *classes,
                         struct error *error);
int rule_set_check_flow(const struct rule_set *set, size_t index, const struct class_list *classes,
                        struct error *error);
int rule_set_check_rule(const struct rule_set *set, size_t rule, const struct class_list *classes,
                        struct error *error);

void rule_set_free(struct rule_set *set);

/* Puts the file, and the line of `source` that has the error's carets, before it. Returns -1. */
int rule_origin_blame(struct rule_origin origin, const char *source, struct error *error);
