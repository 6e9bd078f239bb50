#include "render/event_text.h"

#include <stdlib.h>

#include "base/digits.h"
#include "ctf/packet.h"
#include "render/color.h"

enum {
    COPY_UNIT = 32
};

struct pen {
    struct text *out;
    bool color;
    struct view view;
    struct event_template *template; /* if one is being built: it gets a hole for each value */
    bool brief;                      /* an enumeration is just its label, or else its integer */
};

static void write_node(struct pen *pen, const struct node *node);

static inline void paint(struct pen *pen, const char *color)
{
    if (pen->color)
        text_add(pen->out, color);
}

/* Returns what follows the backslash, 'x' for a code, or 0 if the byte stands for itself. */
static char escape_of(unsigned char byte, bool quoted)
{
    static const char letters[256] = {
        ['\a'] = 'a',  ['\b'] = 'b',  ['\t'] = 't', ['\n'] = 'n', ['\v'] = 'v',
        ['\f'] = 'f',  ['\r'] = 'r',  [0x1b] = 'e', ['"'] = '"',  ['?'] = '?',
        ['\''] = '\'', ['\\'] = '\\', [0x7f] = 'x',
    };
    if (byte < 0x20)
        return (char)(letters[byte] ? letters[byte] : 'x');
    return (char)(quoted || byte == 0x7f ? letters[byte] : 0);
}

static inline void write_escaped(struct text *out, const char *bytes, size_t length, bool quoted)
{
    char *start = text_room(out, 4 * length + 2), *at = start;
    if (!start)
        return;
    if (quoted)
        *at++ = '"';
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        char escape = escape_of(byte, quoted);
        if (!escape) {
            *at++ = bytes[i];
            continue;
        }
        *at++ = '\\';
        *at++ = escape;
        if (escape == 'x') {
            *at++ = (char)('0' + byte / 16);
            *at++ = "0123456789abcdef"[byte % 16];
        }
    }
    if (quoted)
        *at++ = '"';
    out->length += (size_t)(at - start);
}

void event_text_name(struct text *out, const char *name)
{
    write_escaped(out, name, strlen(name), false);
}

static void write_string(struct pen *pen, const char *bytes, size_t length)
{
    paint(pen, COLOR_VALUE);
    write_escaped(pen->out, bytes, length, true);
    paint(pen, COLOR_RESET);
}

/* Outside base 10 a negative number is its two's complement, in as many digits as its size needs.
 */
static char *other_base_digits(char *at, const struct field_type *type, uint64_t integer)
{
    unsigned bits = type->bits ? type->bits : 64;
    *at++ = '0';
    if (type->base == 16 || type->kind == TYPE_BITS) {
        *at++ = 'x';
        return digits_hexadecimal(at, integer & low_bits_mask((bits + 3) / 4 * 4));
    }
    unsigned step = type->base == 8 ? 3 : 1, digits = (bits + step - 1) / step;
    integer &= low_bits_mask(digits * step);
    if (type->base == 2)
        *at++ = 'b';
    while (type->base == 8 && digits > 1 && !(integer >> (digits - 1) * step))
        digits--;
    while (digits-- > 0)
        *at++ = (char)('0' + (integer >> digits * step) % type->base);
    return at;
}

static inline void write_integer(struct pen *pen, const struct field_type *type, uint64_t integer)
{
    paint(pen, COLOR_VALUE);
    char *start = text_room(pen->out, 2 + 64), *end;
    if (!start)
        return;
    if (type->base != 10 || type->kind == TYPE_BITS)
        end = other_base_digits(start, type, integer);
    else if (type->is_signed)
        end = digits_signed(start, (int64_t)integer);
    else
        end = digits_unsigned(start, integer);
    pen->out->length += (size_t)(end - start);
    paint(pen, COLOR_RESET);
}

static bool label_applies(const struct field_type *type, struct integer_range range,
                          uint64_t integer)
{
    if (type->kind == TYPE_INTEGER)
        return range_holds(range, integer);
    return range.low < 64 &&
           (integer & low_bits_mask(range.high < 64 ? (unsigned)range.high + 1 : 64)) >> range.low;
}

/* Returns, of the labels that apply, the one that follows `previous` in the alphabet; or NULL. */
static const char *next_label(const struct field_type *type, uint64_t integer, const char *previous)
{
    const char *next = NULL;
    for (size_t i = 0; i < type->labels.count; i++) {
        const struct type_label *label = &type->labels.items[i];
        if (label_applies(type, label->range, integer) &&
            (!previous || strcmp(label->name, previous) > 0) &&
            (!next || strcmp(label->name, next) < 0))
            next = label->name;
    }
    return next;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* They are sorted, since a search for each in turn would take the square of their number. */
static void write_labels_after(struct pen *pen, const struct field_type *type, uint64_t integer,
                               const char *previous)
{
    ARRAY(const char *) names = {0};
    for (size_t i = 0; i < type->labels.count; i++)
        if (label_applies(type, type->labels.items[i].range, integer))
            pen->out->failed |= !array_push(&names, type->labels.items[i].name);
    if (names.count)
        qsort(names.items, names.count, sizeof(*names.items), by_name);
    for (size_t i = 0; i < names.count; previous = names.items[i++]) {
        if (strcmp(names.items[i], previous) != 0) {
            text_add(pen->out, ", ");
            write_string(pen, names.items[i], strlen(names.items[i]));
        }
    }
    free(names.items);
}

static void write_labels(struct pen *pen, const struct field_type *type, uint64_t integer,
                         const char *first)
{
    const char *next = next_label(type, integer, first);
    bool braces = next || type->kind == TYPE_BITS;
    text_add(pen->out, braces ? "{ " : "");
    write_string(pen, first, strlen(first));
    if (next)
        write_labels_after(pen, type, integer, first);
    text_add(pen->out, braces ? " }" : "");
}

static void write_labelled(struct pen *pen, const struct field_type *type, uint64_t integer)
{
    const char *first = next_label(type, integer, NULL);
    if (type->kind == TYPE_BITS) {
        write_integer(pen, type, integer);
        if (first) {
            text_add_char(pen->out, ' ');
            write_labels(pen, type, integer, first);
        }
        return;
    }
    if (pen->brief) {
        if (first)
            write_labels(pen, type, integer, first);
        else
            write_integer(pen, type, integer);
        return;
    }
    text_add(pen->out, "( ");
    if (first) {
        write_labels(pen, type, integer, first);
    } else {
        paint(pen, COLOR_UNKNOWN);
        text_add(pen->out, "<unknown>");
        paint(pen, COLOR_RESET);
    }
    text_add(pen->out, " : container = ");
    write_integer(pen, type, integer);
    text_add(pen->out, " )");
}

static void write_value(struct pen *pen, const struct node *node)
{
    struct value value;
    node_value(&pen->view, node, &value);
    if (value.kind == VALUE_STRING) {
        write_string(pen, value.string.bytes, value.string.length);
        return;
    }
    paint(pen, COLOR_VALUE);
    char digits[DIGITS_MAX];
    if (value.kind == VALUE_REAL)
        text_add_bytes(pen->out, digits, (size_t)(digits_real(digits, value.real) - digits));
    else
        text_add(pen->out, value.unsigned_integer ? "true" : "false");
    paint(pen, COLOR_RESET);
}

static void write_blob(struct pen *pen, const struct node *node)
{
    const uint8_t *bytes = node_bytes(&pen->view, node);
    text_add(pen->out, "{ ");
    for (uint64_t i = 0; i < node_count(&pen->view, node); i++) {
        text_add_hex(pen->out, &bytes[i], 1);
        text_add_char(pen->out, ' ');
    }
    text_add_char(pen->out, '}');
}

static void write_array(struct pen *pen, const struct node *node)
{
    text_add_char(pen->out, '[');
    for (struct element element = {0}; node_next_element(&pen->view, node, &element);) {
        char *start = text_room(pen->out, DIGITS_MAX + 8), *at = start;
        if (!start)
            return;
        *at = ',';
        at = mempcpy(at + (element.index > 1), " [", 2);
        at = mempcpy(digits_unsigned(at, element.index - 1), "] = ", 4);
        pen->out->length += (size_t)(at - start);
        write_node(pen, node->children);
    }
    text_add(pen->out, " ]");
}

static void write_members(struct pen *pen, const struct node *node, const char *before_first)
{
    const char *before = before_first;
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct node *member = &node->children[i];
        if (node_is_bookkeeping(member))
            continue;
        text_add(pen->out, before);
        before = ", ";
        paint(pen, COLOR_FIELD);
        write_escaped(pen->out, member->name, member->name_length, false);
        paint(pen, COLOR_RESET);
        text_add(pen->out, " = ");
        write_node(pen, member);
    }
}

static void write_choice(struct pen *pen, const struct node *node)
{
    const struct node *option = node_option(&pen->view, node);
    text_add(pen->out, option ? "{ " : "<none>");
    if (option) {
        write_node(pen, option);
        text_add(pen->out, " }");
    }
}

static void add_hole(struct pen *pen, const struct node *node)
{
    bool is_plain = node && node->type->kind == TYPE_INTEGER && node->format.bits &&
                    node->type->base == 10 && !node->type->labels.count && !pen->color;
    if (!array_push(&pen->template->holes,
                    (struct template_hole){pen->out->length, node, is_plain}))
        pen->out->failed = true;
}

static void write_node(struct pen *pen, const struct node *node)
{
    const struct field_type *type = node->type;
    if (type->kind == TYPE_STRUCT) {
        text_add_char(pen->out, '{');
        write_members(pen, node, " ");
        text_add(pen->out, " }");
    } else if (pen->template) {
        add_hole(pen, node);
    } else if (type->labels.count) {
        write_labelled(pen, type, node_bits(&pen->view, node));
    } else if (type->kind == TYPE_INTEGER || type->kind == TYPE_BITS) {
        write_integer(pen, type, node_bits(&pen->view, node));
    } else if (type->kind == TYPE_ARRAY) {
        write_array(pen, node);
    } else if (type->kind == TYPE_BLOB) {
        write_blob(pen, node);
    } else if (node_is_choice(node)) {
        write_choice(pen, node);
    } else {
        write_value(pen, node);
    }
}

/* `event` is NULL for a template. */
static void write_scopes(struct pen *pen, const struct event_class *class,
                         const struct event *event)
{
    const char *before = "";
    for (int scope = SCOPE_PACKET_CONTEXT; scope < SCOPE_COUNT; scope++) {
        const struct node *root = class->plan->roots[scope];
        if (!root || scope == SCOPE_EVENT_HEADER || node_is_bookkeeping(root))
            continue;
        text_add(pen->out, before);
        before = ", ";
        if (event)
            pen->view = event_view(event, root->region);
        write_node(pen, root);
    }
}

void event_text_scopes(struct text *out, const struct event *event, bool color)
{
    write_scopes(&(struct pen){out, color}, event->class, event);
}

void event_text_fields(struct text *out, const struct event *event)
{
    const struct node *payload = event->class->plan->roots[SCOPE_PAYLOAD];
    if (payload)
        write_members(
            &(struct pen){out, false, event_view(event, REGION_EVENT_BODY), .brief = true}, payload,
            "");
}

void event_template_build(struct event_template *template, const struct event_class *class,
                          bool color)
{
    template->color = color;
    struct pen pen = {&template->constant, color, .template = template};
    write_scopes(&pen, class, NULL);
    text_add_char(pen.out, '\n');
    add_hole(&pen, NULL);
    text_room(pen.out, COPY_UNIT);
}

/* Copies in whole units, which costs less than an exact length. Both sides have room to spare. */
static inline char *copy_roughly(char *to, const char *from, size_t size)
{
    memcpy(to, from, COPY_UNIT);
    for (size_t done = COPY_UNIT; done < size; done += COPY_UNIT)
        memcpy(to + done, from + done, COPY_UNIT);
    return to + size;
}

void event_template_fill(const struct event_template *template, const struct event *event,
                         struct text *out)
{
    size_t room = template->constant.length + template->holes.count * DIGITS_MAX + COPY_UNIT;
    const char *constant = template->constant.data;
    size_t done = 0;
    out->failed |= template->constant.failed;
    char *at = template->constant.failed ? NULL : text_room(out, room);

    for (const struct template_hole *hole = template->holes.items; at; done = hole++->at) {
        const struct node *node = hole->node;
        at = copy_roughly(at, constant + done, hole->at - done);
        const struct record *record =
            node && node->region == REGION_PACKET ? &event->packet->record : &event->record;
        if (node && hole->is_plain) {
            uint64_t integer =
                read_bits(record->bytes, record->marks[node->mark] + node->offset, node->format);
            at = node->format.is_signed ? digits_signed(at, (int64_t)integer)
                                        : digits_unsigned(at, integer);
            continue;
        }
        out->length = (size_t)(at - out->data);
        if (!node)
            return;
        write_node(&(struct pen){out, template->color, {*record, event->packet, node->region}},
                   node);
        at = text_room(out, room);
    }
}

void event_template_free(struct event_template *template)
{
    text_free(&template->constant);
    free(template->holes.items);
}
