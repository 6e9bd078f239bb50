/* Protobuf's wire format, added to a text. When memory runs short, the text remembers it. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/text.h"

enum {
    PROTOBUF_VARINT_MAX = 10,
    PROTOBUF_PADDED_SIZE = 5,
    PROTOBUF_FIELD_MAX = 16, /* a tag and a number */
};

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_COUNTED = 2,
};

/* Returns the end of what it wrote. */
static inline char *protobuf_put_varint(char *out, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out = (char)number;
    return out + 1;
}

/* Writes a varint whose size does not depend on its value, so that another can replace it. */
void protobuf_put_padded(char out[PROTOBUF_PADDED_SIZE], uint32_t number);

/* For bytes that were written here: it checks nothing. Returns the end of what it read. */
const char *protobuf_get_varint(const char *in, uint64_t *number);

static inline size_t protobuf_varint_size(uint64_t number)
{
    return (size_t)(70 - __builtin_clzll(number | 1)) / 7;
}

static inline void protobuf_tagged(struct text *out, unsigned field, enum wire_type type,
                                   uint64_t number)
{
    char *at = text_room(out, PROTOBUF_FIELD_MAX);
    if (!at)
        return;
    at = protobuf_put_varint(at, field << 3 | type);
    if (type == WIRE_FIXED64) {
        number = htole64(number);
        memcpy(at, &number, sizeof(number));
        at += sizeof(number);
    } else {
        at = protobuf_put_varint(at, number);
    }
    out->length = (size_t)(at - out->data);
}

static inline void protobuf_unsigned(struct text *out, unsigned field, uint64_t number)
{
    protobuf_tagged(out, field, WIRE_VARINT, number);
}

static inline void protobuf_signed(struct text *out, unsigned field, int64_t number)
{
    protobuf_tagged(out, field, WIRE_VARINT, (uint64_t)number);
}

static inline void protobuf_real(struct text *out, unsigned field, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof(bits));
    protobuf_tagged(out, field, WIRE_FIXED64, bits);
}

/* Begins a message or string, and returns what protobuf_end() needs. */
static inline size_t protobuf_begin(struct text *out, unsigned field)
{
    protobuf_tagged(out, field, WIRE_COUNTED, 0);
    return out->length;
}

void protobuf_end_long(struct text *out, size_t start);

/* Most lengths fit the one byte that was left for them. Otherwise the contents move. */
static inline void protobuf_end(struct text *out, size_t start)
{
    if (out->failed)
        return;
    if (out->length - start > 0x7f)
        protobuf_end_long(out, start);
    else
        out->data[start - 1] = (char)(out->length - start);
}

/* A string must be UTF-8, so each byte that is not becomes an escape such as \xff. */
void protobuf_string_bytes(struct text *out, unsigned field, const char *bytes, size_t length);

static inline void protobuf_string(struct text *out, unsigned field, const char *string)
{
    protobuf_string_bytes(out, field, string, strlen(string));
}
