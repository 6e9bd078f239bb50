/* Ties a sequence to the field that holds its length, and a variant to its selector. */
#include "ctf/plan.h"

struct search {
    struct planner *planner;
    const struct node *dependent;
    const struct field_location *location;
    ARRAY(const char *) names; /* the location's, without the steps up */
};

/* Each search is short in real metadata, but there may be as many searches as fields. */
static bool may_look(const struct search *search, size_t fields)
{
    return (search->planner->searched += fields) <= PLAN_MAX_SEARCH;
}

static bool encloses(const struct node *outer, const struct node *node)
{
    while (node && node != outer)
        node = node->parent;
    return node != NULL;
}

static const struct node *enclosing_struct(const struct node *node)
{
    do
        node = node->parent;
    while (node && node->type->kind != TYPE_STRUCT);
    return node;
}

static bool comes_before(const struct search *search, const struct node *node)
{
    return node != search->dependent && (node->is_complete || encloses(node, search->dependent));
}

/* `a` and `_a` in CTF 1.8 are both called "a"; the nearer is meant. */
static const struct node *child_called(const struct search *search, const struct node *node,
                                       const char *name)
{
    for (uint32_t i = node->child_count; i-- > 0 && may_look(search, 1);)
        if (!strcmp(node->children[i].name, name) && comes_before(search, &node->children[i]))
            return &node->children[i];
    return NULL;
}

/* A label may spell its option with or without the underscore that readers drop. */
static const struct node *option_for_label(const struct node *variant, const char *label)
{
    for (uint32_t i = 0; i < variant->child_count; i++)
        if (strcmp(variant->children[i].member->written, label) == 0)
            return &variant->children[i];
    const struct node *option = node_member(variant, label);
    return option || label[0] != '_' ? option : node_member(variant, label + 1);
}

/* Follows the names from number `at` on, and notes each earlier integer that they lead to. */
static void descend(struct search *search, const struct node *node, size_t at)
{
    if (!node || !may_look(search, 1) || !comes_before(search, node))
        return;
    enum type_kind kind = node->type->kind;
    bool more = at < search->names.count;

    if (kind == TYPE_ARRAY && !node->is_complete) {
        descend(search, node->children, at);
    } else if (kind == TYPE_STRUCT && more) {
        descend(search, child_called(search, node, search->names.items[at]), at + 1);
    } else if (node_is_choice(node)) {
        const struct node *option = more && search->planner->schema->version < 2
                                        ? child_called(search, node, search->names.items[at])
                                        : NULL;
        descend(search, option, at + 1);
        for (uint32_t i = 0; !option && i < node->child_count; i++)
            descend(search, &node->children[i], at);
    } else if (!more && (kind == TYPE_INTEGER || kind == TYPE_BOOL)) {
        search->planner->node_count += search->dependent->dependency->sources.count > 0;
        (void)arena_push(&search->planner->arena, &search->dependent->dependency->sources, node);
    }
}

static void find_sources(struct search *search, const struct node *const *roots, enum scope scope)
{
    const struct field_location *location = search->location;
    const struct dependency *dependency = search->dependent->dependency;
    const struct node *start = enclosing_struct(search->dependent);
    if (location->kind == LOCATION_ABSOLUTE)
        start = location->scope <= scope ? roots[location->scope] : NULL;

    for (size_t i = 0; i < location->names.count && may_look(search, 1); i++) {
        if (location->names.items[i])
            (void)arena_push(&search->planner->arena, &search->names, location->names.items[i]);
        else if (search->names.count)
            search->names.count--;
        else if (start)
            start = enclosing_struct(start);
    }
    descend(search, start, 0);
    if (location->kind != LOCATION_SEARCHED)
        return;
    while (!dependency->sources.count && start && (start = enclosing_struct(start)))
        descend(search, start, 0);
    for (int earlier = (int)scope - 1; !dependency->sources.count && earlier >= 0; earlier--)
        descend(search, roots[earlier], 0);
}

static void add_choice(struct planner *planner, struct node *node, struct integer_range range,
                       uint32_t option)
{
    if (++planner->node_count <= PLAN_MAX_NODES)
        (void)arena_push(&planner->arena, &node->dependency->choices,
                         (struct choice){range, option});
}

static void find_choices(struct search *search, struct node *node)
{
    const struct field_type *selector = node->dependency->sources.items[0]->type;
    if (node->type->kind == TYPE_OPTIONAL && selector->kind == TYPE_BOOL) {
        add_choice(search->planner, node, (struct integer_range){1, UINT64_MAX}, 0);
        return;
    }
    for (uint32_t option = 0; option < node->child_count; option++) {
        const struct type_member *member = node->children[option].member;
        for (size_t i = 0; i < member->ranges.count; i++)
            add_choice(search->planner, node, member->ranges.items[i], option);
    }
    for (size_t i = 0; search->planner->schema->version < 2 && i < selector->labels.count; i++) {
        if (!may_look(search, node->child_count))
            return;
        const struct type_label *label = &selector->labels.items[i];
        const struct node *option = option_for_label(node, label->name);
        if (option && !option->member->ranges.count)
            add_choice(search->planner, node, label->range, (uint32_t)(option - node->children));
    }
}

static int report_missing(const struct node *node, struct error *error)
{
    const struct field_location *location = node->type->location;
    error_fill(error, ERROR_FAILED, 0, "its %s, \"", node_is_choice(node) ? "selector" : "length");
    for (size_t i = 0; i < location->names.count; i++)
        error_add_after(error, "%s%s", i ? "." : "",
                        location->names.items[i] ? location->names.items[i] : "(parent)");
    return error_append(error, "\", is not an integer field that comes before it");
}

int plan_dependency(struct planner *planner, struct node *node,
                    const struct node *const roots[SCOPE_COUNT], enum scope scope,
                    struct error *error)
{
    struct search search = {planner, node, node->type->location};
    if (!search.location)
        return error_fail(error, "the variant has no selector; write variant <FIELD>");
    node->dependency = arena_allocate(&planner->arena, sizeof(*node->dependency));
    if (node->dependency)
        find_sources(&search, roots, scope);
    if (!node->dependency || planner->arena.failed)
        return error_no_memory(error);
    if (node->dependency->sources.count && node_is_choice(node))
        find_choices(&search, node);

    if (planner->searched > PLAN_MAX_SEARCH)
        return error_fail(error,
                          "finding the trace's lengths and selectors takes more than the limit of "
                          "%d steps",
                          PLAN_MAX_SEARCH);
    if (planner->node_count > PLAN_MAX_NODES)
        return error_fail(error, "the trace has more than the limit of %d fields and options",
                          PLAN_MAX_NODES);
    if (planner->arena.failed)
        return error_no_memory(error);
    if (!node->dependency->sources.count)
        return report_missing(node, error);
    if (node_is_choice(node) && !node->dependency->choices.count)
        return error_fail(error, "no value of its selector chooses any of its options");
    return 0;
}
