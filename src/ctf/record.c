#include "ctf/record.h"

#include <math.h>

#include "base/utf8.h"
#include "ctf/packet.h"

#define FAILED UINT64_MAX

struct walk {
    const struct view *view;
    enum record_fault fault;
    uint32_t empty_elements;
};

static uint64_t run(struct walk *walk, const struct step *step, uint64_t base);

static uint64_t fail(struct walk *walk, enum record_fault fault)
{
    walk->fault = fault;
    return FAILED;
}

/* Alignment counts from the start of the packet. */
static uint64_t align_in(const struct record *record, uint64_t position, uint32_t alignment)
{
    uint32_t shift = record->phase & ~7U;
    return align_up(position + shift, alignment) - shift;
}

static struct view other_view(const struct view *view, enum region region)
{
    if (region == REGION_PACKET)
        return (struct view){view->packet->record, view->packet, region};

    const struct stream_plan *plan = view->packet->plan;
    struct view header = {view->record, view->packet, region};
    uint32_t end;
    header.record.marks = plan->header_marks;
    view_locate(&header, &plan->event_header, header.record.phase % 8, &end);
    return header;
}

struct view event_view(const struct event *event, enum region region)
{
    struct view body = {event->record, event->packet, REGION_EVENT_BODY};
    return region == REGION_EVENT_BODY ? body : other_view(&body, region);
}

bool node_is_present(const struct view *view, const struct node *node)
{
    for (; node->is_conditional; node = node->parent)
        if (node_is_choice(node->parent) && node_option(view, node->parent) != node)
            return false;
    return true;
}

static bool read_source(const struct view *view, const struct node *node, uint64_t *integer)
{
    for (size_t i = 0; i < node->dependency->sources.count; i++) {
        const struct node *source = node->dependency->sources.items[i];
        struct view other;
        const struct view *holder = view;
        if (source->region != view->region) {
            other = other_view(view, source->region);
            holder = &other;
        }
        if (node_is_present(holder, source)) {
            *integer = node_bits(holder, source);
            return true;
        }
    }
    return false;
}

static uint64_t pass_string(struct walk *walk, uint64_t position)
{
    const struct record *record = &walk->view->record;
    const uint8_t *start = record->bytes + position / 8;
    const uint8_t *nul = memchr(start, 0, (size_t)(record->end - position) / 8);
    return nul ? position + 8 * (uint64_t)(nul + 1 - start) : fail(walk, RECORD_SHORT);
}

static uint64_t pass_wide_string(struct walk *walk, const struct node *node, uint64_t position)
{
    const struct record *record = &walk->view->record;
    struct number_format unit = {.bits = (uint8_t)(8 * node->type->unit)};
    for (; position + unit.bits <= record->end; position += unit.bits)
        if (!read_bits(record->bytes, position, unit))
            return position + unit.bits;
    return fail(walk, RECORD_SHORT);
}

/* LEB128. The tenth byte holds bit 63, and must otherwise only extend the number. */
static uint64_t pass_variable_integer(struct walk *walk, const struct node *node, uint64_t position)
{
    const struct record *record = &walk->view->record;
    for (int count = 1; position + 8 <= record->end; count++) {
        uint8_t byte = record->bytes[position / 8];
        position += 8;
        if (count == 10 && byte != 0 && byte != (node->type->is_signed ? 0x7f : 1))
            return fail(walk, RECORD_LONG_INTEGER);
        if (byte < 0x80)
            return position;
    }
    return fail(walk, RECORD_SHORT);
}

static uint64_t pass_element(struct walk *walk, const struct node *array, uint64_t position)
{
    const struct record *record = &walk->view->record;
    position = align_in(record, position, array->children->alignment);
    record->marks[array->element_mark] = (uint32_t)position;
    return run(walk, array->children->program, position);
}

static uint64_t pass_elements(struct walk *walk, const struct node *node, uint64_t position)
{
    uint64_t count = node->type->length;
    if (node->dependency) {
        if (!read_source(walk->view, node, &count))
            return fail(walk, RECORD_NO_SOURCE);
        walk->view->record.marks[node->own_mark] = (uint32_t)count;
    }
    if (count > (uint64_t)RECORD_MAX_BYTES * 8 || count * node->stride / 8 > RECORD_MAX_BYTES)
        return fail(walk, RECORD_TOO_LARGE);
    if (node->stride)
        return count ? position + (count - 1) * node->stride + node->element_bits : position;

    for (; count && position != FAILED; count--) {
        uint64_t start = position, before = walk->empty_elements;
        position = pass_element(walk, node, start);
        if (position != start)
            continue;
        /* Having taken no room, it leaves the rest no way to differ from it. */
        uint64_t total = before + count * (1 + walk->empty_elements - before);
        if (total > RECORD_MAX_EMPTY_ELEMENTS)
            return fail(walk, RECORD_TOO_MANY_ELEMENTS);
        walk->empty_elements = (uint32_t)total;
        break;
    }
    return position;
}

/* The options' programs count from the same mark as the variant does. */
static uint64_t pass_choice(struct walk *walk, const struct step *step, uint64_t base)
{
    const struct node *node = step->node;
    uint32_t *chosen = &walk->view->record.marks[node->own_mark];
    uint64_t selector;
    if (!read_source(walk->view, node, &selector))
        return fail(walk, RECORD_NO_SOURCE);
    for (size_t i = 0; i < node->dependency->choices.count; i++) {
        const struct choice *choice = &node->dependency->choices.items[i];
        if (range_holds(choice->range, selector)) {
            *chosen = choice->option;
            return run(walk, node->children[choice->option].program, base);
        }
    }
    *chosen = UINT32_MAX;
    return node->type->kind == TYPE_OPTIONAL ? base + step->offset : fail(walk, RECORD_NO_OPTION);
}

/* Each step first checks that all before it is there, so a length or selector is safe to read. */
static uint64_t run(struct walk *walk, const struct step *step, uint64_t base)
{
    const struct record *record = &walk->view->record;
    for (;; step++) {
        uint64_t position = base + step->offset;
        if (position > record->end)
            return fail(walk, RECORD_SHORT);
        if (step->kind == STEP_END)
            return position;
        if (step->kind == STEP_STRING)
            base = pass_string(walk, position);
        else if (step->kind == STEP_ALIGN)
            base = align_in(record, position, step->node->alignment);
        else if (step->kind == STEP_COUNTED || step->kind == STEP_EACH)
            base = pass_elements(walk, step->node, position);
        else if (step->kind == STEP_SELECT)
            base = pass_choice(walk, step, base);
        else if (step->kind == STEP_WIDE_STRING)
            base = pass_wide_string(walk, step->node, position);
        else
            base = pass_variable_integer(walk, step->node, position);
        if (base == FAILED)
            return FAILED;
        record->marks[step->mark] = (uint32_t)base;
    }
}

enum record_fault view_locate(const struct view *view, const struct layout *layout, uint64_t start,
                              uint32_t *end)
{
    struct walk walk = {view};
    start = align_in(&view->record, start, layout->alignment);
    view->record.marks[layout->first_mark] = (uint32_t)start;
    *end = (uint32_t)run(&walk, layout->program, start);
    return walk.fault;
}

const char *record_fault_text(enum record_fault fault)
{
    static const char *const texts[] = {
        [RECORD_WHOLE] = "is whole",
        [RECORD_SHORT] = "runs past the end of its packet",
        [RECORD_NO_OPTION] = "has a variant whose selector chooses none of its options",
        [RECORD_NO_SOURCE] = "lacks a field that holds a length or a selector",
        [RECORD_LONG_INTEGER] = "has an integer of more than 64 bits",
        [RECORD_TOO_MANY_ELEMENTS] = "has more than the limit of 65,536 elements that take no room",
        [RECORD_TOO_LARGE] = "claims more than the limit of 64 MiB",
        [RECORD_UNKNOWN_ID] = "has an id that the metadata does not declare",
        [RECORD_EMPTY] = "takes no room, so there is no telling how many there are",
    };
    return texts[fault];
}

bool node_next_element(const struct view *view, const struct node *array, struct element *element)
{
    if (element->index >= node_count(view, array))
        return false;
    if (array->stride) {
        view->record.marks[array->element_mark] =
            node_position(view, array) + (uint32_t)element->index++ * array->stride;
        return true;
    }
    if (!element->located)
        element->end = node_position(view, array);
    for (element->index++; element->located < element->index; element->located++)
        element->end = (uint32_t)pass_element(&(struct walk){view}, array, element->end);
    return true;
}

unsigned node_width(const struct view *view, const struct node *node)
{
    if (node->type->bits)
        return node->type->bits;
    return (view->record.marks[node->own_mark] - node_position(view, node)) / 8 * 7;
}

uint64_t node_unusual_bits(const struct view *view, const struct node *node)
{
    const struct field_type *type = node->type;
    unsigned width = node_width(view, node);
    uint64_t integer = 0;
    if (type->bits) {
        struct number_format format = {(uint8_t)width, type->big_endian, false};
        uint64_t reversed = read_bits(view->record.bytes, node_position(view, node), format);
        for (unsigned bit = 0; bit < width; bit++, reversed >>= 1)
            integer = integer << 1 | (reversed & 1);
    } else {
        for (unsigned bit = 0; bit < width; bit += 7)
            integer |= (uint64_t)(node_bytes(view, node)[bit / 7] & 0x7f) << bit;
    }
    uint64_t mask = low_bits_mask(width);
    return type->is_signed && integer > mask / 2 ? integer | ~mask : integer;
}

static double real_from_bits(uint64_t bits, unsigned width)
{
    union {
        uint64_t bits;
        double real;
    } wide = {bits};
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    if (width != 16)
        return width == 64 ? wide.real : narrow.real;

    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static void convert_text(const struct node *node, const uint8_t *bytes, size_t size,
                         struct value *value)
{
    struct text *out = node->converted;
    size_t unit = node->type->unit;
    struct number_format format = {(uint8_t)(8 * unit), node->type->big_endian, false};
    out->length = 0;
    for (size_t at = 0; at + unit <= size; at += unit) {
        uint32_t point = (uint32_t)read_bits(bytes + at, 0, format);
        if (!point)
            break;
        if (unit == 2 && point >> 10 == 0xd800 >> 10 && at + 4 <= size) {
            uint32_t low = (uint32_t)read_bits(bytes + at + 2, 0, format);
            if (low >> 10 == 0xdc00 >> 10) {
                point = 0x10000 + ((point & 1023) << 10 | (low & 1023));
                at += 2;
            }
        }
        char character[4];
        text_add_bytes(out, character, utf8_encode(character, point));
    }
    *value = (struct value){VALUE_STRING, .string = {text_string(out), out->length}};
}

static void text_value(const struct view *view, const struct node *node, struct value *value)
{
    const char *bytes = (const char *)node_bytes(view, node);
    bool counted = node->type->kind == TYPE_TEXT;
    size_t size = counted ? (size_t)node_count(view, node)
                          : (view->record.marks[node->own_mark] - node_position(view, node)) / 8;
    if (node->converted) {
        convert_text(node, (const uint8_t *)bytes, size, value);
        return;
    }
    value->kind = VALUE_STRING;
    value->string.bytes = bytes;
    value->string.length = counted ? strnlen(bytes, size) : size - 1;
}

void node_value(const struct view *view, const struct node *node, struct value *value)
{
    while (node && node_is_choice(node))
        node = node_option(view, node);
    switch (node ? node->type->kind : TYPE_STRUCT) {
    case TYPE_INTEGER:
    case TYPE_BITS:
        value->kind = node->type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
        value->unsigned_integer = node_bits(view, node);
        break;
    case TYPE_BOOL:
        value->kind = VALUE_UNSIGNED;
        value->unsigned_integer = node_bits(view, node) != 0;
        break;
    case TYPE_REAL:
        value->kind = VALUE_REAL;
        value->real = real_from_bits(node_bits(view, node), node->type->bits);
        break;
    case TYPE_STRING:
    case TYPE_TEXT:
        text_value(view, node, value);
        break;
    default:
        value->kind = VALUE_ABSENT;
    }
}
