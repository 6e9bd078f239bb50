#include "export/csv/csv_cell.h"

#include "base/digits.h"
#include "base/utf8.h"
#include "render/event_json.h"

/* Apostrophes in front are passed over, so that taking one away always undoes the guard. */
static bool could_be_formula(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length &&
           (bytes[at] == '\'' || bytes[at] == ' ' || bytes[at] == '\t' || bytes[at] == '\n'))
        at++;
    return at < length &&
           (bytes[at] == '=' || bytes[at] == '+' || bytes[at] == '-' || bytes[at] == '@');
}

/* Returns the size of the character at `bytes`, or 0 if it is a control or is not UTF-8. */
static size_t harmless_size(const char *bytes, size_t available)
{
    unsigned char byte = (unsigned char)*bytes;
    if (byte < 0x80)
        return (byte >= 0x20 && byte != 0x7f) || byte == '\n' || byte == '\t';
    uint32_t point;
    size_t size = utf8_decode(bytes, available, &point);
    return size && point >= 0xa0 ? size : 0;
}

void csv_cell_string(struct csv_pen *pen, struct csv_file *file, const char *bytes, size_t length)
{
    char *start = text_room(&file->pending, 4 * length + 3), *at = start;
    if (!start)
        return;
    *at++ = '"';
    if (!pen->verbatim && could_be_formula(bytes, length)) {
        *at++ = '\'';
        pen->guarded++;
    }
    for (size_t i = 0; i < length;) {
        size_t size = pen->verbatim ? 1 : harmless_size(bytes + i, length - i);
        if (!size) {
            unsigned char byte = (unsigned char)bytes[i++];
            at = mempcpy(at, "\\x", 2);
            *at++ = "0123456789abcdef"[byte / 16];
            *at++ = "0123456789abcdef"[byte % 16];
            pen->escaped++;
            continue;
        }
        if (bytes[i] == '"')
            *at++ = '"';
        file->is_beyond_ascii |= size > 1;
        while (size--)
            *at++ = bytes[i++];
    }
    *at++ = '"';
    file->pending.length += (size_t)(at - start);
}

void csv_cell_value(struct csv_pen *pen, struct csv_file *file, const struct value *value)
{
    if (value->kind == VALUE_STRING) {
        csv_cell_string(pen, file, value->string.bytes, value->string.length);
        return;
    }
    char *start = text_room(&file->pending, DIGITS_MAX), *end = start;
    if (!start)
        return;
    if (value->kind == VALUE_SIGNED)
        end = digits_signed(start, value->signed_integer);
    else if (value->kind == VALUE_UNSIGNED)
        end = digits_unsigned(start, value->unsigned_integer);
    else if (value->kind == VALUE_REAL)
        end = digits_exact_real(start, value->real);
    file->pending.length += (size_t)(end - start);
}

void csv_cell_node(struct csv_pen *pen, struct csv_file *file, const struct view *view,
                   const struct node *node)
{
    while (node && node_is_choice(node))
        node = node_option(view, node);
    if (!node)
        return;
    enum type_kind kind = node->type->kind;
    if (kind == TYPE_STRUCT || kind == TYPE_ARRAY) {
        pen->scratch.length = 0;
        event_json_node(&(struct json){.out = &pen->scratch}, NULL, view, node);
        file->pending.failed |= pen->scratch.failed;
        csv_cell_string(pen, file, pen->scratch.data, pen->scratch.length);
    } else if (kind == TYPE_BLOB || kind == TYPE_BOOL) {
        /* Their JSON is a cell already. */
        event_json_node(&(struct json){.out = &file->pending}, NULL, view, node);
    } else {
        struct value value;
        node_value(view, node, &value);
        csv_cell_value(pen, file, &value);
    }
}
