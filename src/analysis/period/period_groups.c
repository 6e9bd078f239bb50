#include "analysis/period/period_groups.h"

#include <stdio.h>
#include <stdlib.h>

static bool insert_capture(struct period_groups *groups, struct group_capture capture)
{
    size_t at = 0;
    bool is_new_period = true;
    for (size_t i = 0; i < groups->captures.count; i++) {
        int order = strcmp(groups->captures.items[i].name, capture.name);
        if (order == 0)
            return true;
        at += order < 0;
        is_new_period &= groups->captures.items[i].period != capture.period;
    }
    if (!array_push(&groups->captures, capture))
        return false;
    struct group_capture *place = &groups->captures.items[at];
    memmove(place + 1, place, (groups->captures.count - 1 - at) * sizeof(*place));
    *place = capture;
    groups->period_count += is_new_period;
    return true;
}

int period_groups_add_capture(struct period_groups *groups, const struct period *period,
                              const char *name, struct error *error)
{
    static const char second[] = " at end";
    int found = 0;
    for (size_t i = 0; i < period->captures.count; i++) {
        const struct period_capture *capture = period->captures.items[i];
        if (strcmp(capture->name, name) != 0)
            continue;
        size_t size = strlen(period->name) + 1 + strlen(name) + sizeof(second);
        char *label = arena_allocate(&groups->arena, size);
        if (label)
            snprintf(label, size, "%s.%s%s", period->name, name, found++ ? second : "");
        if (!label || !insert_capture(groups, (struct group_capture){label, period, capture->slot}))
            return error_no_memory(error);
    }
    return found;
}

/* Returns NULL if the line does not pass through the capture's period. */
static const struct value *value_on_line(const struct instance *leaf,
                                         const struct group_capture *capture)
{
    while (leaf && leaf->period != capture->period)
        leaf = leaf->parent;
    return leaf ? instance_value(leaf, capture->slot) : NULL;
}

static struct period_group *add_group(struct period_groups *groups, const struct instance *leaf)
{
    struct arena *arena = &groups->arena;
    size_t count = groups->captures.count;
    struct period_group *group = arena_allocate(arena, sizeof(*group) + key_size(&groups->key));
    if (!group || !(group->values = arena_allocate(arena, count * sizeof(*group->values))) ||
        !(group->has_value = arena_allocate(arena, count * sizeof(*group->has_value))) ||
        !(group->rows = arena_allocate(arena, groups->set->periods.count * sizeof(*group->rows))))
        return NULL;

    for (size_t i = 0; i < count; i++) {
        const struct value *value = value_on_line(leaf, &groups->captures.items[i]);
        if (!value)
            continue;
        char *bytes =
            arena_allocate(arena, 1 + (value->kind == VALUE_STRING ? value->string.length : 0));
        if (!bytes)
            return NULL;
        values_copy(&group->values[i], value, 1, bytes);
        group->has_value[i] = true;
    }
    key_entry_set(&group->entry, &groups->key);
    return array_push(&groups->list, group) && key_table_add(&groups->table, &group->entry) ? group
                                                                                            : NULL;
}

static bool add_line(struct period_groups *groups, struct instance *leaf)
{
    size_t present = 0;
    key_clear(&groups->key);
    for (size_t i = 0; i < groups->captures.count; i++) {
        const struct value *value = value_on_line(leaf, &groups->captures.items[i]);
        struct value place = {VALUE_UNSIGNED, .unsigned_integer = i};
        if (value && (!key_add(&groups->key, &place) || !key_add(&groups->key, value)))
            return false;
        present += value != NULL;
    }
    if (present < groups->period_count)
        return true;

    struct key_entry *entry = key_table_find(&groups->table, &groups->key);
    if (!entry && groups->list.count >= groups->limit) {
        groups->left_out++;
        return true;
    }
    struct period_group *group =
        entry ? OWNER_OF(entry, struct period_group) : add_group(groups, leaf);
    struct line_of_descent line = {group, leaf, groups->lines.count};
    return group && array_push(&groups->lines, line);
}

static int compare_keys(const struct period_groups *groups, const struct period_group *a,
                        const struct period_group *b)
{
    int order = 0;
    for (size_t i = 0; a != b && order == 0 && i < groups->captures.count; i++)
        if (!(order = a->has_value[i] - b->has_value[i]))
            order = value_order(&a->values[i], &b->values[i]);
    return order;
}

static int compare_lines(const void *left, const void *right, void *groups)
{
    const struct line_of_descent *a = left, *b = right;
    int order = compare_keys(groups, a->group, b->group);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

bool period_groups_take_tree(struct period_groups *groups, struct instance *root)
{
    groups->lines.count = groups->next_line = 0;
    for (struct instance *at = root; at; at = instance_walk(root, at))
        if (!at->first_held && !add_line(groups, at))
            return false;
    if (groups->lines.count > 1)
        qsort_r(groups->lines.items, groups->lines.count, sizeof(*groups->lines.items),
                compare_lines, groups);
    return true;
}

static bool enlist(struct period_groups *groups, struct instance *instance)
{
    if (!instance || instance->mark == groups->mark)
        return true;
    instance->mark = groups->mark;
    memset(instance->tallies, 0, instance->period->descendant_count * sizeof(struct tally));
    return enlist(groups, instance->parent) && array_push(&groups->members, instance);
}

bool period_groups_count_next(struct period_groups *groups, const struct period_group **group,
                              uint64_t *room)
{
    const struct line_of_descent *lines = groups->lines.items;
    size_t count = groups->lines.count;
    if (!(*group = groups->next_line < count ? lines[groups->next_line].group : NULL))
        return true;

    groups->mark++;
    groups->members.count = 0;
    for (; groups->next_line < count && lines[groups->next_line].group == *group;
         groups->next_line++)
        if (!enlist(groups, lines[groups->next_line].leaf))
            return false;

    for (size_t i = groups->members.count; i--;) {
        const struct instance *member = groups->members.items[i];
        struct period_row *row = &(*group)->rows[member->period->index];
        if (!measure_add(&row->durations, instance_duration(member), room) ||
            !period_row_add_ancestor(row, member, room))
            return false;
        if (member->parent)
            instance_tally_in_parent(member);
    }
    return true;
}

static int by_key(const void *left, const void *right, void *groups)
{
    return compare_keys(groups, *(struct period_group *const *)left,
                        *(struct period_group *const *)right);
}

void period_groups_sort(struct period_groups *groups)
{
    if (groups->list.count > 1)
        qsort_r(groups->list.items, groups->list.count, sizeof(*groups->list.items), by_key,
                groups);
}

void period_groups_free(struct period_groups *groups)
{
    for (size_t i = 0; i < groups->list.count; i++)
        period_rows_free(groups->list.items[i]->rows, groups->set);
    arena_free(&groups->arena);
    key_table_free(&groups->table);
    key_free(&groups->key);
    free(groups->captures.items);
    free(groups->list.items);
    free(groups->members.items);
    free(groups->lines.items);
}
