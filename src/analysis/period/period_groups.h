/*
 * The groups that --group-by makes. Each line of descent in a complete tree has a key, made of the
 * listed captures along it, and an instance counts once in the group of each line that it is on.
 */
#pragma once

#include "analysis/key_table.h"
#include "analysis/period/period_tables.h"

struct group_capture {
    const char *name; /* pkt.venue */
    const struct period *period;
    struct slot slot;
};

struct period_group {
    /* One of each for each capture. A line may end above a capture's period, and so lack it. */
    struct value *values;
    bool *has_value;
    struct period_row *rows;
    struct key_entry entry;
};

struct line_of_descent {
    struct period_group *group;
    struct instance *leaf;
    size_t order;
};

/* Start with the first two. */
struct period_groups {
    const struct period_set *set;
    uint64_t limit;

    ARRAY(struct group_capture) captures; /* in the order of their names */
    ARRAY(struct period_group *) list;
    uint64_t left_out; /* lines that would have needed a group beyond the limit */

    /* The instances of the tree in hand that are in the group in hand, parents first. */
    ARRAY(struct instance *) members;
    uint64_t mark; /* which each of them has */

    /* The rest is private. */
    size_t period_count;
    ARRAY(struct line_of_descent) lines;
    size_t next_line;
    struct key key;
    struct key_table table;
    struct arena arena;
};

/* A name in both of the period's lists gives two captures. Returns their number, or -1. */
int period_groups_add_capture(struct period_groups *groups, const struct period *period,
                              const char *name, struct error *error);

/* Finds the groups of a complete root and all that it holds. False when memory is short. */
bool period_groups_take_tree(struct period_groups *groups, struct instance *root);

/*
 * Gives each of those groups in turn, then NULL in `*group`, having counted its members in it. It
 * overwrites their tallies. False when memory is short.
 */
bool period_groups_count_next(struct period_groups *groups, const struct period_group **group,
                              uint64_t *room);

/* Puts the list in the order of the groups' values. */
void period_groups_sort(struct period_groups *groups);
void period_groups_free(struct period_groups *groups);
