#include "export/ctf/ctf_encode.h"

/* Moves on to bit `end`, over zeros. */
static bool extend(struct bit_text *out, uint64_t end)
{
    size_t more = (size_t)((end + 7) / 8) - out->bytes.length;
    char *room = text_room(&out->bytes, more);
    if (!room)
        return false;
    memset(room, 0, more);
    out->bytes.length += more;
    out->bits = end;
    return true;
}

void bit_text_align(struct bit_text *out, unsigned alignment)
{
    if (out->bits & (alignment - 1))
        extend(out, align_up(out->bits, alignment));
}

static void add_bits(struct bit_text *out, uint64_t number, const struct field_type *type)
{
    uint64_t position = out->bits;
    if ((position | type->bits) % 8 == 0) {
        bit_text_add_number(out, number, type->bits, type->big_endian);
        return;
    }
    if (!extend(out, position + type->bits))
        return;
    for (unsigned left = type->bits; left > 0;) {
        unsigned room = 8 - position % 8, taken = left < room ? left : room;
        uint64_t part = number >> (type->big_endian ? left - taken : type->bits - left);
        ((uint8_t *)out->bytes.data)[position / 8] |=
            (part & low_bits_mask(taken)) << (type->big_endian ? room - taken : 8 - room);
        position += taken;
        left -= taken;
    }
}

/* Returns the bits that a number is to be stored as. */
static uint64_t new_bits(const struct view *view, const struct node *node,
                         const struct field_type *type)
{
    if (type->reversed_bits)
        return read_bits(view->record.bytes, node_position(view, node),
                         (struct number_format){(uint8_t)type->bits, type->big_endian});
    if (node->type->kind == TYPE_BOOL && type->kind != TYPE_BOOL)
        return node_bits(view, node) != 0;
    if (type->kind != TYPE_REAL || type->bits == node->type->bits)
        return node_bits(view, node);

    struct value value;
    node_value(view, node, &value);
    union {
        float real;
        uint32_t bits;
    } widened = {(float)value.real};
    return widened.bits;
}

/* For a string or a variable-length integer. */
static void copy_delimited(struct bit_text *out, const struct view *view, const struct node *node)
{
    uint32_t bits = view->record.marks[node->own_mark] - node_position(view, node);
    bit_text_add_bytes(out, node_bytes(view, node), bits / 8);
}

static void add_string(struct bit_text *out, const struct view *view, const struct node *node,
                       const struct field_type *type)
{
    struct value value;
    if (type->unit == node->type->unit) {
        copy_delimited(out, view, node);
        return;
    }
    node_value(view, node, &value);
    out->bytes.failed |= node->converted->failed;
    bit_text_add_bytes(out, value.string.bytes, value.string.length);
    bit_text_add_bytes(out, "", 1);
}

static void add_source(struct bit_text *out, const struct view *view, const struct node *node,
                       const struct shape *shape)
{
    uint64_t number = node_count(view, node);
    if (node_is_choice(node)) {
        const struct node *option = node_option(view, node);
        number = option ? (uint64_t)(option - node->children) : node->child_count;
    }
    if (shape->added == ADDED_AROUND)
        bit_text_align(out, shape->alignment);
    bit_text_add_number(out, number, 32, shape->added_big_endian);
}

void ctf_encode(struct bit_text *out, const struct view *view, const struct node *node,
                const struct shape *shape)
{
    if (!node || !shape->type)
        return;
    if (shape->added)
        add_source(out, view, node, shape);
    bit_text_align(out, shape->alignment);

    const struct node *option;
    switch (shape->type->kind) {
    case TYPE_STRUCT:
        for (uint32_t i = 0; i < node->child_count; i++)
            ctf_encode(out, view, &node->children[i], &shape->children[i]);
        break;
    case TYPE_ARRAY:
        for (struct element element = {0}; node_next_element(view, node, &element);)
            ctf_encode(out, view, node->children, shape->children);
        break;
    case TYPE_VARIANT:
    case TYPE_OPTIONAL:
        if ((option = node_option(view, node)))
            ctf_encode(out, view, option, &shape->children[option - node->children]);
        break;
    case TYPE_STRING:
        add_string(out, view, node, shape->type);
        break;
    case TYPE_TEXT:
    case TYPE_BLOB:
        bit_text_add_bytes(out, node_bytes(view, node), (size_t)node_count(view, node));
        break;
    default:
        if (shape->type->bits)
            add_bits(out, new_bits(view, node, shape->type), shape->type);
        else
            copy_delimited(out, view, node);
    }
}
