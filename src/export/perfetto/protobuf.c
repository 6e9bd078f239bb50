#include "export/perfetto/protobuf.h"

#include "base/utf8.h"

void protobuf_put_padded(char out[PROTOBUF_PADDED_SIZE], uint32_t number)
{
    for (int i = 0; i < PROTOBUF_PADDED_SIZE - 1; i++, number >>= 7)
        out[i] = (char)(number | 0x80);
    out[PROTOBUF_PADDED_SIZE - 1] = (char)number;
}

const char *protobuf_get_varint(const char *in, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0;; shift += 7) {
        *number |= (uint64_t)(*in & 0x7f) << shift;
        if (!(*in++ & 0x80))
            return in;
    }
}

void protobuf_end_long(struct text *out, size_t start)
{
    size_t length = out->length - start, more = protobuf_varint_size(length) - 1;
    if (!text_room(out, more))
        return;
    memmove(out->data + start + more, out->data + start, length);
    protobuf_put_varint(out->data + start - 1, length);
    out->length += more;
}

static size_t well_formed_length(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        uint32_t point;
        size_t size = bytes[at] & 0x80 ? utf8_decode(bytes + at, length - at, &point) : 1;
        if (!size)
            break;
        at += size;
    }
    return at;
}

void protobuf_string_bytes(struct text *out, unsigned field, const char *bytes, size_t length)
{
    size_t start = protobuf_begin(out, field);
    for (size_t at = 0; at < length;) {
        size_t good = well_formed_length(bytes + at, length - at);
        text_add_bytes(out, bytes + at, good);
        at += good;
        if (at < length)
            text_format(out, "\\x%02x", (unsigned char)bytes[at++]);
    }
    protobuf_end(out, start);
}
