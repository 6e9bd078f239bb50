/*
 * What a trace's metadata says, whether it came as CTF 1.8 or CTF 2 or was built by a writer.
 *
 * A schema owns everything reached from it, and copies the strings that it is given. When memory
 * runs short a builder returns NULL, which every other builder accepts, so a caller checks
 * schema_failed() once at its end. A type may be used in many places, once it is complete.
 *
 *     struct field_type *payload = schema_struct(schema);
 *     schema_add_member(schema, payload, "_px_length", schema_unsigned(schema, 32));
 *     schema_add_member(schema, payload, "px",
 *                       schema_sequence(schema, schema_real(schema, 64), "_px_length"));
 *     schema_add_event(schema, stream, id, "md:book", payload);
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/value.h"

#define CTF_PACKET_MAGIC UINT32_C(0xc1fc1fc1)
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

enum {
    UUID_SIZE = 16,
    NO_LOG_LEVEL = -1,
    SCHEMA_MAX_DEPTH = 64,         /* of types within types */
    SCHEMA_MAX_ALIGNMENT = 1 << 20 /* bits */
};

/* The parts of a packet and of an event, in the order in which they are stored. */
enum scope {
    SCOPE_PACKET_HEADER,
    SCOPE_PACKET_CONTEXT,
    SCOPE_EVENT_HEADER,
    SCOPE_STREAM_CONTEXT, /* the context common to a stream's events: vtid, procname */
    SCOPE_EVENT_CONTEXT,  /* the context of one class of event */
    SCOPE_PAYLOAD,
    SCOPE_COUNT
};

enum type_kind {
    TYPE_INTEGER, /* an enumeration is an integer with labels */
    TYPE_BOOL,
    TYPE_BITS, /* a bit array; with labels, whose ranges are bit numbers, a bit map */
    TYPE_REAL,
    TYPE_STRING, /* ends with a NUL */
    TYPE_TEXT,   /* a counted array of bytes that holds text, up to its first NUL */
    TYPE_BLOB,   /* a counted array of bytes */
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_VARIANT,
    TYPE_OPTIONAL,
};

/* What a field of a header or of a packet's context means to a reader. These are bits. */
enum role {
    ROLE_MAGIC = 1 << 0,
    ROLE_UUID = 1 << 1,
    ROLE_STREAM_CLASS = 1 << 2,
    ROLE_STREAM_INSTANCE = 1 << 3,
    ROLE_PACKET_SIZE = 1 << 4,
    ROLE_CONTENT_SIZE = 1 << 5,
    ROLE_TIME = 1 << 6, /* of an event, or of a packet's beginning */
    ROLE_END_TIME = 1 << 7,
    ROLE_DISCARDED = 1 << 8,
    ROLE_SEQUENCE = 1 << 9,
    ROLE_EVENT_CLASS = 1 << 10,
};

/* Both ends are included. They are in two's complement where the integer is signed. */
struct integer_range {
    uint64_t low, high;
};

/* A label with several ranges appears once for each. */
struct type_label {
    const char *name;
    struct integer_range range;
};

struct type_member {
    const char *name;    /* as users see it */
    const char *written; /* as CTF 1.8 metadata spelt it, if it came from there; else `name` */
    const struct field_type *type;
    /* The selector's values that choose this option. With none, the label of the same name does. */
    ARRAY(struct integer_range) ranges;
};

/* Where an earlier field is: the one that holds a length or selects an option. */
struct field_location {
    enum {
        LOCATION_SEARCHED, /* in each enclosing structure, then in the earlier scopes (CTF 1.8) */
        LOCATION_RELATIVE, /* from the enclosing structure; a NULL name goes up one (CTF 2) */
        LOCATION_ABSOLUTE, /* from the top of `scope` */
    } kind;
    enum scope scope;
    ARRAY(const char *) names; /* as users see them */
};

struct field_type {
    enum type_kind kind;
    unsigned alignment; /* in bits; for a structure or array, the least that it asks for */
    unsigned bits;      /* of a number; 0 for a variable-length integer */
    unsigned base;      /* in which an integer is shown: 2, 8, 10 or 16 */
    unsigned unit;      /* bytes in a code unit of text: 1, 2 or 4. 1 too for a CTF 1.8 character */
    unsigned roles;     /* as CTF 2 states them; see schema_roles() */
    bool is_signed, big_endian;
    bool reversed_bits; /* the bit order is not the one that goes with the byte order */
    const char *clock;  /* the name of the clock whose value an integer holds, or NULL */
    ARRAY(struct type_label) labels;
    ARRAY(struct type_member) members;     /* of a structure; a variant's or optional's options */
    const struct field_type *element;      /* of an array */
    uint64_t length;                       /* of an array, text or blob that has no `location` */
    const struct field_location *location; /* of the length or the selector */
};

struct schema_clock {
    const char *name, *description; /* the second may be NULL */
    uint64_t frequency;
    int64_t offset_seconds; /* with offset_cycles, the time of cycle 0 from the clock's origin */
    uint64_t offset_cycles;
    bool from_epoch, has_uuid;
    uint8_t uuid[UUID_SIZE];
};

/* Each of a stream's and an event's types is a structure, or NULL. */
struct schema_stream {
    uint64_t id;
    const struct field_type *packet_context, *event_header, *event_context;
    const struct schema_clock *clock; /* readers set it; writers of CTF 1.8 need not */
    size_t source_offset;             /* in the metadata's text, for errors */
};

struct schema_event {
    const struct schema_stream *stream;
    uint64_t id;
    const char *name; /* "" if it has none */
    int log_level;    /* LTTng's, or NO_LOG_LEVEL */
    const struct field_type *context, *payload;
    size_t source_offset;
};

struct schema_env {
    const char *name;
    struct value value; /* an integer, or a string that does have a NUL after it */
};

struct schema {
    struct arena arena;
    unsigned version; /* of CTF: 1 or 2 */
    bool big_endian, has_uuid;
    uint8_t uuid[UUID_SIZE];
    const struct field_type *packet_header;
    size_t packet_header_offset; /* in the metadata's text */
    ARRAY(struct schema_env) env;
    ARRAY(struct schema_clock *) clocks;
    ARRAY(struct schema_stream *) streams;
    ARRAY(struct schema_event *) events;
};

/* Returns an empty CTF 1.8 schema in this machine's byte order, or NULL. */
struct schema *schema_create(void);
void schema_destroy(struct schema *schema);

static inline bool schema_failed(const struct schema *schema)
{
    return schema->arena.failed;
}

/* Types. Numbers are in the schema's byte order, in base 10, and byte-aligned if whole bytes. */
struct field_type *schema_type(struct schema *schema, enum type_kind kind);
struct field_type *schema_integer(struct schema *schema, unsigned bits, bool is_signed,
                                  unsigned base);
struct field_type *schema_unsigned(struct schema *schema, unsigned bits);
struct field_type *schema_signed(struct schema *schema, unsigned bits);
struct field_type *schema_timestamp(struct schema *schema, unsigned bits, const char *clock);
struct field_type *schema_real(struct schema *schema, unsigned bits);
struct field_type *schema_string(struct schema *schema);
struct field_type *schema_struct(struct schema *schema);
struct field_type *schema_array(struct schema *schema, const struct field_type *element,
                                uint64_t length);
struct field_type *schema_text(struct schema *schema, uint64_t length);

/* `length_field` and `selector` name an earlier member of an enclosing structure. */
struct field_type *schema_sequence(struct schema *schema, const struct field_type *element,
                                   const char *length_field);
/* Add its options as members, each named as one of the selector's labels. */
struct field_type *schema_variant(struct schema *schema, const char *selector);

struct type_member *schema_add_member(struct schema *schema, struct field_type *parent,
                                      const char *name, const struct field_type *type);
/* Makes an integer an enumeration. */
void schema_add_label(struct schema *schema, struct field_type *integer, const char *name,
                      uint64_t low, uint64_t high);

/* The clock runs at 1 GHz, and reads 0 at `offset_ns` from its origin. */
struct schema_clock *schema_add_clock(struct schema *schema, const char *name, int64_t offset_ns);
struct schema_stream *schema_add_stream(struct schema *schema, uint64_t id);
struct schema_event *schema_add_event(struct schema *schema, const struct schema_stream *stream,
                                      uint64_t id, const char *name,
                                      const struct field_type *payload);

/* These replace an entry of the same name. */
void schema_set_env_string(struct schema *schema, const char *name, const char *string);
void schema_set_env_integer(struct schema *schema, const char *name, int64_t integer);

/* These return NULL if there is none. */
const struct value *schema_env(const struct schema *schema, const char *name);
const char *schema_env_string(const struct schema *schema, const char *name);
struct schema_clock *schema_find_clock(const struct schema *schema, const char *name);
struct schema_stream *schema_find_stream(const struct schema *schema, uint64_t id);

/* Returns the roles of a member of `scope`. CTF 2 states them; CTF 1.8 implies them by names. */
unsigned schema_roles(const struct schema *schema, enum scope scope,
                      const struct type_member *member);

static inline bool range_holds(struct integer_range range, uint64_t integer)
{
    return integer - range.low <= range.high - range.low;
}

/* Returns the first of the integer type's labels that covers the value, or NULL. */
const char *type_label_of(const struct field_type *type, uint64_t integer);

struct uuid_text {
    char string[2 * UUID_SIZE + 5];
};

struct uuid_text format_uuid(const uint8_t *uuid);
/* False unless the string is 32 hexadecimal digits, with any dashes between pairs. */
bool parse_uuid(const char *string, uint8_t *uuid);

/* Returns the nanoseconds from the clock's origin, or the nearest that an int64_t holds. */
int64_t clock_to_ns(const struct schema_clock *clock, uint64_t cycles);
uint64_t cycles_to_ns(uint64_t cycles, uint64_t frequency);
