/*
 * A streaming JSON writer that appends to a text. It places the commas; the caller balances the
 * brackets. `key` is the member's name inside an object, and NULL elsewhere.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "base/value.h"

/* Start with `{.out = &text}`. */
struct json {
    struct text *out;
    bool after_value;
};

void json_add_key(struct json *json, const char *key);

/* For a value that the caller writes itself, to the text that this returns. */
static inline struct text *json_begin_value(struct json *json, const char *key)
{
    if (json->after_value)
        text_add(json->out, ", ");
    if (key)
        json_add_key(json, key);
    json->after_value = true;
    return json->out;
}

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_signed(struct json *json, const char *key, int64_t value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
/* Digits enough to read back the same double. JSON lacks "nan", "inf" and "-inf": they are strings.
 */
void json_real(struct json *json, const char *key, double value);
/* Bytes that are not UTF-8 become U+FFFD. */
void json_string_bytes(struct json *json, const char *key, const char *bytes, size_t length);
void json_string(struct json *json, const char *key, const char *string);
void json_value(struct json *json, const char *key, const struct value *value);

/* Ends a top-level value with a newline, so that another may follow. */
void json_end_line(struct json *json);
