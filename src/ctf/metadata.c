#include "ctf/metadata.h"

#include <inttypes.h>

#include "ctf/bits.h"

#define METADATA_MAGIC UINT32_C(0x75d11d57)

/* Offsets in a metadata packet's header. */
enum {
    AT_CONTENT_SIZE = 24,
    AT_PACKET_SIZE = 28,
    AT_SCHEMES = 32, /* a byte each for compression, encryption and checksum */
    AT_MAJOR = 35,
    CTF1_HEADER_SIZE = 37,
    CTF2_HEADER_SIZE = 44,
};

static uint32_t word_at(const char *bytes, bool big_endian)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof(word));
    return big_endian ? be32toh(word) : le32toh(word);
}

int metadata_unpack(struct text *metadata, struct error *error)
{
    char *bytes = metadata->data;
    size_t size = metadata->length, length = 0;
    bool big_endian = size >= 4 && word_at(bytes, true) == METADATA_MAGIC;
    if (size < 4 || word_at(bytes, big_endian) != METADATA_MAGIC)
        return 0;

    /* Less than a header is left by tracers that put a stray byte after the last packet. */
    for (size_t at = 0; at < size && size - at >= CTF1_HEADER_SIZE;) {
        const char *header = bytes + at;
        if (word_at(header, big_endian) == 0)
            break;
        size_t header_size = header[AT_MAJOR] >= 2 ? CTF2_HEADER_SIZE : CTF1_HEADER_SIZE;
        size_t content = word_at(header + AT_CONTENT_SIZE, big_endian) / 8;
        size_t packet = word_at(header + AT_PACKET_SIZE, big_endian) / 8;
        if (word_at(header, big_endian) != METADATA_MAGIC || content < header_size ||
            content > packet) {
            error_fill(error, ERROR_FAILED, 0, "the packet at byte %zu has a corrupt header", at);
            metadata_add_place(error, bytes, length);
            return -1;
        }
        if (header[AT_SCHEMES] || header[AT_SCHEMES + 1])
            return error_fail(error, "it is compressed or encrypted, for which CTF has no scheme");
        size_t present = content < size - at ? content : size - at;
        if (present > header_size) {
            memmove(bytes + length, header + header_size, present - header_size);
            length += present - header_size;
        }
        if (present < content) {
            error_fill(error, ERROR_FAILED, 0, "the file ends inside the packet at byte %zu", at);
            metadata_add_place(error, bytes, length);
            return -1;
        }
        at += packet;
    }
    metadata->length = length;
    return 0;
}

int metadata_parse(struct schema **out, const char *text, size_t length, struct error *error)
{
    struct schema *schema = schema_create();
    if (!schema)
        return error_no_memory(error);
    while (length && !text[length - 1])
        length--;

    /* CTF 2 is a sequence of JSON texts, each after a record separator. */
    int result = length && text[0] == '\x1e' ? ctf2_parse(schema, text, length, error)
                                             : tsdl_parse(schema, text, length, error);
    if (schema_failed(schema))
        result = error_no_memory(error);
    if (result < 0) {
        schema_destroy(schema);
        return -1;
    }
    *out = schema;
    return 0;
}

void metadata_add_place(struct error *error, const char *text, size_t offset)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + ((text[i] & 0xc0) != 0x80);
    }
    error_add_before(error, "line %zu, column %zu: ", line, column);
}

int metadata_add_stream(struct schema_stream **out, struct schema *schema, uint64_t id,
                        struct error *error)
{
    if (schema_find_stream(schema, id))
        return error_fail(error, "stream %" PRIu64 " is declared twice", id);
    if (schema->streams.count == METADATA_MAX_STREAMS)
        return error_fail(error, "there are more than the limit of %d classes of stream",
                          METADATA_MAX_STREAMS);
    *out = schema_add_stream(schema, id);
    return *out ? 0 : error_no_memory(error);
}

int metadata_check_named(const struct schema *schema, struct error *error)
{
    if (schema->env.count <= METADATA_MAX_NAMED && schema->clocks.count <= METADATA_MAX_NAMED)
        return 0;
    return error_fail(error, "there are more than the limit of %d %s", METADATA_MAX_NAMED,
                      schema->env.count > METADATA_MAX_NAMED ? "entries in the env" : "clocks");
}

int metadata_check_alignment(uint64_t bits, struct error *error)
{
    if (bits && !(bits & (bits - 1)) && bits <= SCHEMA_MAX_ALIGNMENT)
        return 0;
    return error_fail(error, "an alignment must be a power of two from 1 to %d, not %" PRIu64,
                      SCHEMA_MAX_ALIGNMENT, bits);
}
