/* Leads a sequence to its length, and a variant to its selector, in the new metadata. */
#include "ctf/tsdl_write.h"
#include "export/ctf/ctf_names.h"
#include "export/ctf/ctf_shape.h"

static bool encloses(const struct node *outer, const struct node *node)
{
    while (node && node != outer)
        node = node->parent;
    return node != NULL;
}

static enum scope scope_of(const struct shaper *shaper, const struct node *node)
{
    int scope = 0;
    while (!encloses(shaper->roots[scope], node))
        scope++;
    return (enum scope)scope;
}

/* Returns NULL for a field that is left out, or that lies within an added structure. */
static struct shape *shape_of(const struct shaper *shaper, const struct node *node)
{
    if (!node->parent)
        return shaper->shapes[scope_of(shaper, node)];
    struct shape *parent = shape_of(shaper, node->parent);
    struct shape *shape = parent ? &parent->children[node - node->parent->children] : NULL;
    return shape && shape->type && shape->added != ADDED_AROUND ? shape : NULL;
}

/* Adds the members' names from below `top`, or else from the root. False if more than these lie on
 * the way. */
static bool add_path(struct shaper *shaper, struct field_location *location, const struct node *top,
                     const struct node *node)
{
    if (node == top || !node->parent)
        return true;
    bool only_members = add_path(shaper, location, top, node->parent);
    if (node->parent->type->kind != TYPE_STRUCT)
        return false;
    (void)arena_push(&shaper->schema->arena, &location->names, shape_of(shaper, node)->name);
    return only_members;
}

/* Whether a search outwards from the node would meet the name before it reached `top`. */
static bool is_shadowed(const struct shaper *shaper, const struct node *node,
                        const struct node *top, const char *name)
{
    for (node = node->parent; node != top; node = node->parent) {
        const struct shape *shape = shape_of(shaper, node);
        if (!shape || node_member(node, name) || ctf_has_member(shape->type, name))
            return true;
    }
    return false;
}

static bool is_sibling(const struct node *node, const struct node *source)
{
    do
        node = node->parent;
    while (node->type->kind != TYPE_STRUCT);
    return node == source->parent;
}

static struct field_location *locate(struct shaper *shaper, const struct node *node)
{
    const struct node *source = node->dependency->sources.items[0], *top = source->parent;
    struct field_location *location = arena_allocate(&shaper->schema->arena, sizeof(*location));
    bool is_ctf2 = shaper->schema->version >= 2, is_only = node->dependency->sources.count == 1;
    if (!location || (!is_only && (!is_ctf2 || node->type->location->kind == LOCATION_SEARCHED)))
        return NULL;
    while (top && !encloses(top, node))
        top = top->parent;

    if (top && is_only && (!is_ctf2 || is_sibling(node, source)) &&
        add_path(shaper, location, top, source) && location->names.count &&
        !is_shadowed(shaper, node, top, location->names.items[0])) {
        location->kind = is_ctf2 ? LOCATION_RELATIVE : LOCATION_SEARCHED;
        return location;
    }
    /* A path in CTF 2 passes through whichever element or option is in hand. */
    *location = (struct field_location){LOCATION_ABSOLUTE, scope_of(shaper, source)};
    return add_path(shaper, location, NULL, source) || is_ctf2 ? location : NULL;
}

/* Returns NULL for an option that nothing chooses, which CTF allows no writer to declare. */
static const struct choice *first_choice(const struct node *node, uint32_t option)
{
    for (size_t i = 0; i < node->dependency->choices.count; i++)
        if (node->dependency->choices.items[i].option == option)
            return &node->dependency->choices.items[i];
    return NULL;
}

static bool choices_overlap(const struct node *node)
{
    const struct choice *choices = node->dependency->choices.items;
    for (size_t i = 0; i < node->dependency->choices.count; i++)
        for (size_t j = 0; j < i; j++)
            if (choices[i].option != choices[j].option &&
                (range_holds(choices[i].range, choices[j].range.low) ||
                 range_holds(choices[j].range, choices[i].range.low)))
                return true;
    return false;
}

/* Whether the label stands for the very values that choose the option. */
static bool label_fits(const struct field_type *selector, const char *label,
                       const struct node *node, uint32_t option)
{
    const struct type_label *labels = selector->labels.items;
    const struct choice *choices = node->dependency->choices.items;
    size_t label_count = selector->labels.count, choice_count = node->dependency->choices.count;
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < label_count && strcmp(labels[i].name, label) != 0)
            i++;
        while (j < choice_count && choices[j].option != option)
            j++;
        if (i == label_count || j == choice_count)
            return i == label_count && j == choice_count;
        if (memcmp(&labels[i].range, &choices[j].range, sizeof(labels[i].range)) != 0)
            return false;
    }
}

/* Readers of CTF 1.8 drop an underscore, so options must differ in more than that. */
static bool can_name_option(const struct field_type *variant, const char *written)
{
    return !ctf_has_member(variant, written + (written[0] == '_')) &&
           !ctf_has_member(variant, written);
}

/* Its type is an empty structure, until the option has been shaped. */
static struct type_member *add_option(struct shaper *shaper, struct shape *shape,
                                      const char *written)
{
    struct schema *schema = shaper->schema;
    struct type_member *member =
        written ? schema_add_member(schema, shape->type, written, schema_struct(schema)) : NULL;
    if (member && schema->version < 2 && written[0] == '_')
        member->name++;
    return member;
}

static struct type_member *add_named_option(struct shaper *shaper, struct shape *shape,
                                            const char *wanted)
{
    struct schema *schema = shaper->schema;
    bool is_ctf2 = schema->version >= 2;
    const char *stem = is_ctf2 ? wanted : ctf_plain_name(schema, wanted), *name = stem;
    for (size_t number = 2; name && *name; name = ctf_numbered_name(schema, stem, number++))
        if (is_ctf2 ? !ctf_has_member(shape->type, name) : can_name_option(shape->type, name))
            break;
    return add_option(shaper, shape, name);
}

/* In CTF 1.8 an option is chosen by the label of its own name. */
static bool choose_by_labels(struct shaper *shaper, const struct node *node, struct shape *shape,
                             const struct field_type *selector)
{
    for (uint32_t option = 0; option < node->child_count; option++) {
        const char **name = &shape->children[option].name;
        const struct choice *choice = first_choice(node, option);
        if (!choice)
            continue;
        for (size_t i = 0; !*name && i < selector->labels.count; i++) {
            const char *label = selector->labels.items[i].name;
            if (selector->labels.items[i].range.low == choice->range.low &&
                tsdl_is_plain_name(label) && can_name_option(shape->type, label) &&
                label_fits(selector, label, node, option))
                *name = label;
        }
        if (!add_option(shaper, shape, *name))
            return false;
    }
    return true;
}

/* In CTF 1.8, the ranges become labels of the selector. */
static void add_range(struct shaper *shaper, struct type_member *member,
                      struct field_type *selector, struct integer_range range)
{
    if (shaper->schema->version < 2)
        schema_add_label(shaper->schema, selector, member->written, range.low, range.high);
    else
        (void)arena_push(&shaper->schema->arena, &member->ranges, range);
}

static bool choose_by_ranges(struct shaper *shaper, const struct node *node, struct shape *shape,
                             struct field_type *selector)
{
    const struct dependency *dependency = node->dependency;
    shape->type->is_signed = selector->is_signed;
    for (uint32_t option = 0; option < node->child_count; option++) {
        if (!first_choice(node, option))
            continue;
        struct type_member *member = add_named_option(shaper, shape, node->children[option].name);
        if (!member)
            return false;
        shape->children[option].name = member->name;
        for (size_t i = 0; selector->kind != TYPE_BOOL && i < dependency->choices.count; i++)
            if (dependency->choices.items[i].option == option)
                add_range(shaper, member, selector, dependency->choices.items[i].range);
    }
    return true;
}

static bool link_options(struct shaper *shaper, const struct node *node, struct shape *shape,
                         const struct node *source)
{
    struct field_type *selector = shape_of(shaper, source)->type;
    bool is_optional = node->type->kind == TYPE_OPTIONAL, by_bool = source->type->kind == TYPE_BOOL;
    if (choices_overlap(node) || (by_bool && !is_optional))
        return false;
    if (shaper->schema->version >= 2)
        return choose_by_ranges(shaper, node, shape, selector);
    if (is_optional) {
        shape->children[0].name = "true";
        return by_bool && add_option(shaper, shape, "true") && add_option(shaper, shape, "false");
    }
    if (selector->labels.count)
        return choose_by_labels(shaper, node, shape, selector);
    ctf_note_change(shaper->changes, CHANGE_LABELS, source->name);
    return choose_by_ranges(shaper, node, shape, selector);
}

bool shape_link(struct shaper *shaper, const struct node *node, struct shape *shape)
{
    const struct dependency *dependency = node->dependency;
    for (size_t i = 0; i < dependency->sources.count; i++) {
        const struct node *source = dependency->sources.items[i];
        bool is_unsigned = source->type->kind == TYPE_INTEGER && !source->type->is_signed;
        if (!shape_of(shaper, source) || (!node_is_choice(node) && !is_unsigned))
            return false;
    }
    struct field_location *location = locate(shaper, node);
    shape->type->location = location;
    if (!location || !node_is_choice(node))
        return location != NULL;

    /* babeltrace2 takes only a bare name as a selector in CTF 1.8, and no path. */
    bool is_bare = location->kind == LOCATION_SEARCHED && location->names.count == 1;
    return (shaper->schema->version >= 2 || is_bare) &&
           link_options(shaper, node, shape, dependency->sources.items[0]);
}

/* An added selector holds the number of the option, or one more than the last for none. */
struct field_type *shape_link_added(struct shaper *shaper, const struct node *node,
                                    struct shape *shape, const char *name)
{
    struct schema *schema = shaper->schema;
    struct field_type *added = schema_unsigned(schema, 32);
    struct field_location *location = arena_allocate(&schema->arena, sizeof(*location));
    if (!added || !location || !arena_push(&schema->arena, &location->names, name))
        return NULL;
    shape->type->location = location;
    if (!node_is_choice(node))
        return added;

    bool is_optional = node->type->kind == TYPE_OPTIONAL;
    uint32_t count = node->child_count + (is_optional && schema->version < 2);
    shape->type->members.count = 0;
    shape->type->is_signed = false;
    for (uint32_t option = 0; option < count; option++) {
        const char *presence = option ? "absent" : "present";
        struct type_member *member =
            add_named_option(shaper, shape, is_optional ? presence : node->children[option].name);
        if (!member)
            return NULL;
        add_range(shaper, member, added, (struct integer_range){option, option});
        if (option < node->child_count)
            shape->children[option].name = member->name;
    }
    return added;
}
