#include "base/json.h"

#include <math.h>

#include "base/digits.h"
#include "base/utf8.h"

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

static void add_quoted(struct text *out, const char *bytes, size_t length)
{
    char *room = text_room(out, length + 1);
    if (!room)
        return;
    size_t plain = 0;
    for (*room++ = '"'; plain < length && is_plain((unsigned char)bytes[plain]); plain++)
        room[plain] = bytes[plain];
    out->length += 1 + plain;
    for (size_t i = plain; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '"' || byte == '\\') {
            text_add_char(out, '\\');
            text_add_char(out, bytes[i]);
        } else if (byte == '\n') {
            text_add(out, "\\n");
        } else if (byte < 0x20 || byte == 0x7f) {
            text_format(out, "\\u%04x", byte);
        } else if (byte < 0x80) {
            text_add_char(out, bytes[i]);
        } else {
            uint32_t point;
            size_t size = utf8_decode(bytes + i, length - i, &point);
            text_add_bytes(out, size ? bytes + i : "\\ufffd", size ? size : 6);
            i += size ? size - 1 : 0;
        }
    }
    text_add_char(out, '"');
}

void json_add_key(struct json *json, const char *key)
{
    add_quoted(json->out, key, strlen(key));
    text_add(json->out, ": ");
}

void json_begin_object(struct json *json, const char *key)
{
    text_add_char(json_begin_value(json, key), '{');
    json->after_value = false;
}

void json_end_object(struct json *json)
{
    text_add_char(json->out, '}');
    json->after_value = true;
}

void json_begin_array(struct json *json, const char *key)
{
    text_add_char(json_begin_value(json, key), '[');
    json->after_value = false;
}

void json_end_array(struct json *json)
{
    text_add_char(json->out, ']');
    json->after_value = true;
}

void json_null(struct json *json, const char *key)
{
    text_add(json_begin_value(json, key), "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    text_add(json_begin_value(json, key), value ? "true" : "false");
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    char *room = text_room(json_begin_value(json, key), DIGITS_MAX);
    if (room)
        json->out->length += (size_t)(digits_signed(room, value) - room);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    char *room = text_room(json_begin_value(json, key), DIGITS_MAX);
    if (room)
        json->out->length += (size_t)(digits_unsigned(room, value) - room);
}

void json_real(struct json *json, const char *key, double value)
{
    char digits[DIGITS_MAX];
    size_t length = (size_t)(digits_exact_real(digits, value) - digits);
    if (isfinite(value))
        text_add_bytes(json_begin_value(json, key), digits, length);
    else
        json_string_bytes(json, key, digits, length);
}

void json_string_bytes(struct json *json, const char *key, const char *bytes, size_t length)
{
    add_quoted(json_begin_value(json, key), bytes, length);
}

void json_string(struct json *json, const char *key, const char *string)
{
    json_string_bytes(json, key, string, strlen(string));
}

void json_value(struct json *json, const char *key, const struct value *value)
{
    switch (value->kind) {
    case VALUE_ABSENT:
        json_null(json, key);
        break;
    case VALUE_SIGNED:
        json_signed(json, key, value->signed_integer);
        break;
    case VALUE_UNSIGNED:
        json_unsigned(json, key, value->unsigned_integer);
        break;
    case VALUE_REAL:
        json_real(json, key, value->real);
        break;
    case VALUE_STRING:
        json_string_bytes(json, key, value->string.bytes, value->string.length);
        break;
    }
}

void json_end_line(struct json *json)
{
    text_add_char(json->out, '\n');
    json->after_value = false;
}
