#include "export/ctf/ctf_shape.h"

#include "export/ctf/ctf_names.h"

static bool build(struct shaper *shaper, const struct node *node, struct shape *shape,
                  struct field_type *parent);

static unsigned greater(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

/* An element or an optional's content goes by the name of what holds it. */
static const char *known_name(const struct node *node)
{
    while (node->parent && !node->name[0])
        node = node->parent;
    return node->name;
}

static void note(struct shaper *shaper, enum ctf_change change, const struct node *node)
{
    ctf_note_change(shaper->changes, change, known_name(node));
}

static void recode(struct shaper *shaper, enum ctf_change change, const struct node *node)
{
    note(shaper, change, node);
    shaper->is_recoded = true;
}

static void lower_to_ctf1(struct shaper *shaper, const struct node *node, struct field_type *type)
{
    shaper->is_recoded |= type->reversed_bits;
    type->reversed_bits = false;
    if (type->kind == TYPE_BOOL) {
        recode(shaper, CHANGE_BOOL, node);
        type->kind = TYPE_INTEGER;
        schema_add_label(shaper->schema, type, "false", 0, 0);
        schema_add_label(shaper->schema, type, "true", 1, 1);
    } else if (type->kind == TYPE_BITS) {
        note(shaper, CHANGE_BITS, node);
        type->kind = TYPE_INTEGER;
        type->base = 16;
        type->labels.count = 0;
    } else if (type->kind == TYPE_INTEGER && !type->bits) {
        recode(shaper, CHANGE_VARIABLE_INTEGER, node);
        type->bits = 64;
    } else if (type->kind == TYPE_REAL && type->bits == 16) {
        recode(shaper, CHANGE_HALF_REAL, node);
        type->bits = 32;
    } else if (type->unit > 1) {
        recode(shaper, CHANGE_WIDE_TEXT, node);
        type->kind = TYPE_STRING;
        type->unit = 1;
    } else if (type->kind == TYPE_BLOB) {
        note(shaper, CHANGE_BLOB, node);
    } else if (type->kind == TYPE_OPTIONAL) {
        note(shaper, CHANGE_OPTIONAL, node);
        type->kind = TYPE_VARIANT;
    } else if (type->kind == TYPE_ARRAY) {
        type->alignment = 1;
    }
}

/* Returns the type without what it holds or refers to. Only the framing has roles and clocks. */
static struct field_type *bare_type(struct shaper *shaper, const struct node *node)
{
    const struct field_type *old = node->type;
    struct field_type *type = schema_type(shaper->schema, old->kind);
    if (!type)
        return NULL;
    *type = (struct field_type){
        .kind = old->kind,
        .alignment = old->alignment,
        .bits = old->bits,
        .base = old->base,
        .unit = old->unit,
        .is_signed = old->is_signed,
        .big_endian = old->big_endian,
        .reversed_bits = old->reversed_bits,
        .length = old->length,
    };
    for (size_t i = 0; i < old->labels.count; i++) {
        const struct type_label *label = &old->labels.items[i];
        schema_add_label(shaper->schema, type, label->name, label->range.low, label->range.high);
    }
    /* So a packet's own fields can be encoded once, and put after any header. */
    if (shaper->scope == SCOPE_PACKET_CONTEXT && type->alignment > 8)
        type->alignment = 8;
    if (shaper->schema->version < 2)
        lower_to_ctf1(shaper, node, type);
    return type;
}

/* The alignment that the shape asks of a structure or array that holds it. */
static unsigned outer_alignment(const struct shape *shape)
{
    return greater(shape->alignment, shape->added ? 8 : 1);
}

static bool build_members(struct shaper *shaper, const struct node *node, struct shape *shape)
{
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct node *member = &node->children[i];
        struct shape *child = &shape->children[i];
        if (!node->parent && node_is_bookkeeping(member))
            continue;
        child->name = ctf_field_name(shaper->schema, shaper->scope, shape->type, member->name,
                                     member->type, node);
        if (!child->name || !build(shaper, member, child, shape->type) ||
            !schema_add_member(shaper->schema, shape->type, child->name, child->type))
            return false;
        if (strcmp(child->name, member->name) != 0)
            note(shaper, CHANGE_NAME, member);
        shape->alignment = greater(shape->alignment, outer_alignment(child));
    }
    return true;
}

/* Returns the type of an element or option, with any structure that has to go around it. */
static struct field_type *build_inner(struct shaper *shaper, const struct node *node,
                                      struct shape *shape)
{
    struct field_type *around = node->dependency ? schema_struct(shaper->schema) : NULL;
    if (schema_failed(shaper->schema) || !build(shaper, node, shape, around))
        return NULL;
    if (!shape->added)
        return shape->type;
    return schema_add_member(shaper->schema, around, "value", shape->type) ? around : NULL;
}

/* The link has made a member for each option that can be chosen, with that option's name. */
static bool build_options(struct shaper *shaper, const struct node *node, struct shape *shape)
{
    struct type_member *member = shape->type->members.items;
    for (uint32_t i = 0; i < node->child_count; i++)
        if (shape->children[i].name &&
            !((member++)->type = build_inner(shaper, &node->children[i], &shape->children[i])))
            return false;
    return true;
}

static bool add_link(struct shaper *shaper, const struct node *node, struct shape *shape,
                     struct field_type *parent)
{
    if (shape_link(shaper, node, shape))
        return !schema_failed(shaper->schema);
    recode(shaper, CHANGE_ADDED_FIELD, node);
    const char *name = node_is_choice(node) ? "selector" : "length";
    shape->added = node->parent->type->kind == TYPE_STRUCT ? ADDED_BEFORE : ADDED_AROUND;
    shape->added_big_endian = shaper->schema->big_endian;
    if (shape->added == ADDED_BEFORE) {
        struct text joined = {0};
        text_format(&joined, "%s_%s", shape->name, name);
        name = joined.failed ? NULL
                             : ctf_field_name(shaper->schema, shaper->scope, parent,
                                              text_string(&joined), NULL, node->parent);
        text_free(&joined);
    }
    return name && schema_add_member(shaper->schema, parent, name,
                                     shape_link_added(shaper, node, shape, name));
}

/* `parent` is the structure that takes an added field. */
static bool build(struct shaper *shaper, const struct node *node, struct shape *shape,
                  struct field_type *parent)
{
    struct schema *schema = shaper->schema;
    if (!shape->type && !(shape->type = bare_type(shaper, node)))
        return false;
    struct field_type *type = shape->type;
    shape->alignment = type->alignment;
    if (node->child_count)
        shape->children = arena_allocate(&schema->arena, node->child_count * sizeof(*shape));
    if (schema_failed(schema))
        return false;
    if (node->dependency && type->kind != TYPE_STRING && !add_link(shaper, node, shape, parent))
        return false;

    if (type->kind == TYPE_ARRAY) {
        if (!(type->element = build_inner(shaper, node->children, shape->children)))
            return false;
        shape->alignment = greater(shape->alignment, outer_alignment(shape->children));
    } else if (!(node_is_choice(node) ? build_options : build_members)(shaper, node, shape)) {
        return false;
    }
    shaper->is_recoded |= shape->alignment != node->alignment;
    shaper->most_alignment = greater(shaper->most_alignment, shape->alignment);
    return true;
}

struct field_type *shape_scope(struct shaper *shaper, enum scope scope, struct field_type *framing)
{
    const struct node *root = shaper->roots[scope];
    struct shape *shape = root ? arena_allocate(&shaper->schema->arena, sizeof(*shape)) : NULL;
    shaper->scope = scope;
    shaper->shapes[scope] = shape;
    if (!shape)
        return NULL;
    shape->type = framing;
    if (build(shaper, root, shape, NULL))
        return shape->type;
    shaper->schema->arena.failed = true;
    return NULL;
}
