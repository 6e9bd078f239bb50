/* Look a field up once for each event class, then read it from any event of that class. */
#pragma once

#include "base/value.h"
#include "ctf/bits.h"
#include "ctf/event.h"

/* Where to look. A set of scopes is searched from the payload back to the packet's header. */
enum {
    IN_PAYLOAD = 1 << SCOPE_PAYLOAD,
    IN_EVENT_CONTEXT = 1 << SCOPE_EVENT_CONTEXT,
    /*
     * Failing a real context of the name, this also gives the vpid, pid_ns, procname and hostname
     * that Eosin's packets list for each thread, and the hostname of any other trace's env.
     */
    IN_STREAM_CONTEXT = 1 << SCOPE_STREAM_CONTEXT,
    IN_EVENT_HEADER = 1 << SCOPE_EVENT_HEADER,
    IN_PACKET_CONTEXT = 1 << SCOPE_PACKET_CONTEXT,
    IN_PACKET_HEADER = 1 << SCOPE_PACKET_HEADER,

    IN_CONTEXTS = IN_EVENT_CONTEXT | IN_STREAM_CONTEXT | IN_PACKET_CONTEXT,
    IN_USUAL_SCOPES = IN_PAYLOAD | IN_CONTEXTS,
    IN_ALL_SCOPES = (1 << SCOPE_COUNT) - 1,
};

enum {
    FIELD_MAX_SUBSCRIPTS = 6
};

/* A handle, which may be copied and needs no freeing. A zeroed one always reads as absent. */
struct field {
    const struct field_type *type; /* NULL only in a zeroed handle */
    /* What a read gives. VALUE_ABSENT for a structure or array, and for a variant, where it varies.
     */
    enum value_kind kind;

    /* The rest is for src/ctf. */
    struct number_format format; /* of a plain integer that every event has in its body */
    uint8_t access, subscript_count;
    uint32_t mark, offset;
    const struct node *node;
    uint32_t subscripts[FIELD_MAX_SUBSCRIPTS];
};

/*
 * Finds `path`, such as `seq` or `a.b[3]`, in the first of `scopes` that has it. A variant's option
 * is named like a member. Returns false, with `*field` zeroed, if there is no such field.
 */
bool field_find(struct field *field, const struct event_class *class, const char *path,
                unsigned scopes);

void field_read_any(const struct field *field, const struct event *event, struct value *value);

/*
 * Reads the field from an event of the class for which it was found. An enumeration or boolean is
 * an integer; a character array is a string, up to its first NUL; a variant or optional is what it
 * holds. A string is valid as long as the event is (one stored as UTF-16 or UTF-32, only until that
 * field is next read).
 */
static inline void field_read(const struct field *field, const struct event *event,
                              struct value *value)
{
    if (!field->format.bits) {
        field_read_any(field, event, value);
        return;
    }
    value->kind = field->kind;
    value->unsigned_integer = read_bits(
        event->record.bytes, event->record.marks[field->mark] + field->offset, field->format);
}

/* Returns the label of a value that was read from an enumeration, or NULL. */
const char *field_label(const struct field *field, const struct value *value);

/*
 * Returns the name of the class's field number `index`, counting the top-level fields of `scopes`
 * in the order of the search, or NULL after the last. It lasts as long as the class.
 */
const char *field_name_at(const struct event_class *class, unsigned scopes, size_t index);
