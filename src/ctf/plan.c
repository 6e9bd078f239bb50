#include "ctf/plan.h"

#include <stdlib.h>

#define MAX_BITS ((uint64_t)RECORD_MAX_BYTES * 8)

/* A program being written, and what is known of the position that it has reached. */
struct track {
    ARRAY(struct step) steps;
    uint32_t mark, offset;
    uint32_t alignment; /* that the mark is sure to have */
};

struct compiler {
    struct planner *planner;
    struct layout *layout;
    const struct node **roots;
    enum scope scope;
    unsigned depth;
    struct error *error;
};

static int compile(struct compiler *compiler, struct node *node, struct track *track);

/* Returns the alignment that is left after moving on by `bits`. */
static uint32_t alignment_after(uint32_t alignment, uint32_t bits)
{
    uint32_t both = alignment | bits;
    return both & -both;
}

static uint32_t new_mark(struct compiler *compiler)
{
    return compiler->layout->mark_count++;
}

static int add_step(struct compiler *compiler, struct track *track, enum step_kind kind,
                    const struct node *node, uint32_t alignment)
{
    struct step step = {kind, track->offset, kind == STEP_END ? 0 : new_mark(compiler), node};
    if (!arena_push(&compiler->planner->arena, &track->steps, step))
        return error_no_memory(compiler->error);
    if (kind != STEP_END) {
        track->mark = step.mark;
        track->offset = 0;
        track->alignment = alignment;
    }
    return 0;
}

static int advance(struct compiler *compiler, struct track *track, uint64_t bits)
{
    if (bits > MAX_BITS || track->offset + bits > MAX_BITS)
        return error_fail(compiler->error, "it takes more than the limit of %d MiB",
                          RECORD_MAX_BYTES >> 20);
    track->offset += (uint32_t)bits;
    return 0;
}

static int build(struct compiler *compiler, struct node *node);

static int build_children(struct compiler *compiler, struct node *node)
{
    const struct field_type *type = node->type;
    const struct field_type *element = type->element;
    size_t count = element ? 1 : type->members.count;
    if ((compiler->planner->node_count += count) > PLAN_MAX_NODES)
        return error_fail(compiler->error, "the trace has more than the limit of %d fields",
                          PLAN_MAX_NODES);
    node->children = arena_allocate(&compiler->planner->arena, count * sizeof(*node->children));
    if (!node->children)
        return error_no_memory(compiler->error);
    node->child_count = (uint32_t)count;

    for (size_t i = 0; i < count; i++) {
        const struct type_member *member = element ? NULL : &type->members.items[i];
        struct node *child = &node->children[i];
        *child = (struct node){
            .type = element ? element : member->type,
            .member = member,
            .name = member ? member->name : "",
            .parent = node,
            .region = node->region,
            .is_conditional = node->is_conditional || node_is_choice(node),
            .is_repeated = node->is_repeated || !member,
        };
        child->name_length = strlen(child->name);
        if (member && !child->is_repeated)
            child->roles = schema_roles(compiler->planner->schema, compiler->scope, member);
        if (build(compiler, child) < 0)
            return -1;
        if (!node_is_choice(node) && child->alignment > node->alignment)
            node->alignment = child->alignment;
    }
    return 0;
}

/* Makes the tree of nodes. It comes first, since a structure is as aligned as any member. */
static int build(struct compiler *compiler, struct node *node)
{
    node->alignment = node->type->alignment;
    if (!node->type->element && !node->type->members.count)
        return 0;
    if (++compiler->depth > SCHEMA_MAX_DEPTH)
        return error_fail(compiler->error, "its types are nested more than %d deep",
                          SCHEMA_MAX_DEPTH);
    int result = build_children(compiler, node);
    compiler->depth--;
    return result;
}

/* For something whose end the step finds, and keeps in the node's own mark. */
static int compile_delimited(struct compiler *compiler, struct node *node, struct track *track,
                             enum step_kind kind)
{
    if (add_step(compiler, track, kind, node, 8) < 0)
        return -1;
    node->own_mark = track->mark;
    return 0;
}

static int compile_number(struct compiler *compiler, struct node *node, struct track *track)
{
    const struct field_type *type = node->type;
    if (!type->bits)
        return compile_delimited(compiler, node, track, STEP_VARIABLE_INTEGER);
    if (!type->reversed_bits)
        node->format = (struct number_format){type->bits, type->big_endian, type->is_signed};
    return advance(compiler, track, type->bits);
}

static int compile_counted(struct compiler *compiler, struct node *node, struct track *track)
{
    uint64_t count = node->type->length;
    if (!node->dependency) {
        uint64_t bits = count > MAX_BITS ? count : (count - 1) * node->stride + node->element_bits;
        return advance(compiler, track, count ? bits : 0);
    }
    uint32_t alignment = alignment_after(track->alignment, track->offset);
    alignment = alignment_after(alignment, node->stride | node->element_bits);
    return add_step(compiler, track, STEP_COUNTED, node, alignment);
}

static int compile_array(struct compiler *compiler, struct node *node, struct track *track)
{
    struct node *element = node->children;
    node->element_mark = new_mark(compiler);
    struct track inner = {.mark = node->element_mark, .alignment = element->alignment};
    if (compile(compiler, element, &inner) < 0)
        return -1;
    if (!inner.steps.count && inner.offset) {
        node->element_bits = inner.offset;
        node->stride = (uint32_t)align_up(inner.offset, element->alignment);
        return compile_counted(compiler, node, track);
    }
    if (add_step(compiler, &inner, STEP_END, NULL, 0) < 0)
        return -1;
    element->program = inner.steps.items;
    uint32_t alignment = alignment_after(inner.alignment, inner.offset);
    return add_step(compiler, track, STEP_EACH, node, alignment_after(alignment, node->alignment));
}

static int compile_choice(struct compiler *compiler, struct node *node, struct track *track)
{
    uint32_t alignment = alignment_after(track->alignment, track->offset);
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct track inner = {
            .mark = track->mark, .offset = track->offset, .alignment = track->alignment};
        if (compile(compiler, &node->children[i], &inner) < 0 ||
            add_step(compiler, &inner, STEP_END, NULL, 0) < 0)
            return -1;
        node->children[i].program = inner.steps.items;
        alignment = alignment_after(alignment, inner.alignment | inner.offset);
    }
    return add_step(compiler, track, STEP_SELECT, node, alignment);
}

static int compile_kind(struct compiler *compiler, struct node *node, struct track *track)
{
    switch (node->type->kind) {
    case TYPE_STRING:
        return compile_delimited(compiler, node, track,
                                 node->type->unit > 1 ? STEP_WIDE_STRING : STEP_STRING);
    case TYPE_TEXT:
    case TYPE_BLOB:
        node->element_bits = node->stride = 8;
        return compile_counted(compiler, node, track);
    case TYPE_ARRAY:
        return compile_array(compiler, node, track);
    case TYPE_STRUCT:
        for (uint32_t i = 0; i < node->child_count; i++)
            if (compile(compiler, &node->children[i], track) < 0)
                return -1;
        return 0;
    case TYPE_VARIANT:
    case TYPE_OPTIONAL:
        return compile_choice(compiler, node, track);
    default:
        return compile_number(compiler, node, track);
    }
}

static int place(struct compiler *compiler, struct node *node, struct track *track)
{
    int result = node->alignment > track->alignment
                     ? add_step(compiler, track, STEP_ALIGN, node, node->alignment)
                     : advance(compiler, track, -track->offset & (node->alignment - 1));
    node->mark = track->mark;
    node->offset = track->offset;
    return result;
}

static int compile(struct compiler *compiler, struct node *node, struct track *track)
{
    struct planner *planner = compiler->planner;
    if (node->roles && !arena_push(&planner->arena, &compiler->layout->with_roles, node))
        return error_no_memory(compiler->error);
    if (node->type->unit > 1) {
        node->converted = arena_allocate(&planner->arena, sizeof(*node->converted));
        if (!node->converted || !array_push(&planner->conversions, node->converted))
            return error_no_memory(compiler->error);
    }

    int result = place(compiler, node, track);
    if (result == 0 && (node->type->location || node_is_choice(node))) {
        node->own_mark = new_mark(compiler);
        result = plan_dependency(planner, node, compiler->roots, compiler->scope, compiler->error);
    }
    if (result < 0 || compile_kind(compiler, node, track) < 0)
        return node->member ? error_prefix(compiler->error, "field %s: ", node->name) : -1;
    node->is_complete = true;
    return 0;
}

static enum region region_of(enum scope scope)
{
    if (scope == SCOPE_EVENT_HEADER)
        return REGION_EVENT_HEADER;
    return scope < SCOPE_EVENT_HEADER ? REGION_PACKET : REGION_EVENT_BODY;
}

int plan_layout(struct planner *planner, struct layout *layout,
                const struct field_type *const types[SCOPE_COUNT],
                const struct node *roots[SCOPE_COUNT], enum scope first, enum scope last,
                uint32_t first_mark, struct error *error)
{
    struct compiler compiler = {planner, layout, roots, .error = error};
    struct track track = {.mark = first_mark};
    *layout =
        (struct layout){.alignment = 1, .first_mark = first_mark, .mark_count = first_mark + 1};

    for (compiler.scope = first; compiler.scope <= last; compiler.scope++) {
        if (!types[compiler.scope])
            continue;
        struct node *root = arena_allocate(&planner->arena, sizeof(*root));
        if (!root)
            return error_no_memory(error);
        *root = (struct node){types[compiler.scope], .region = region_of(first), .name = ""};
        roots[compiler.scope] = root;
        if (build(&compiler, root) < 0)
            return -1;
        if (!track.alignment)
            layout->alignment = track.alignment = root->alignment;
        if (compile(&compiler, root, &track) < 0)
            return -1;
    }
    layout->is_fixed = !track.steps.count;
    layout->fixed_bits = track.offset;
    if (add_step(&compiler, &track, STEP_END, NULL, 0) < 0)
        return -1;
    layout->program = track.steps.items;
    return 0;
}

void planner_free(struct planner *planner)
{
    for (size_t i = 0; i < planner->conversions.count; i++)
        text_free(planner->conversions.items[i]);
    free(planner->conversions.items);
    arena_free(&planner->arena);
}

const struct node *node_child(const struct node *node, const char *name, size_t length)
{
    for (uint32_t i = 0; node && i < node->child_count; i++) {
        const struct node *child = &node->children[i];
        if (child->member && child->name_length == length && !memcmp(child->name, name, length))
            return child;
    }
    return NULL;
}

bool node_is_bookkeeping(const struct node *node)
{
    if (node->region != REGION_PACKET)
        return false;
    if (node->type->kind != TYPE_STRUCT)
        return node->roles || node->type->clock;
    for (uint32_t i = 0; i < node->child_count; i++)
        if (!node_is_bookkeeping(&node->children[i]))
            return false;
    return node->child_count > 0;
}
