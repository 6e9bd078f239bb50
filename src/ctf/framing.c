#include "ctf/framing.h"

/* CTF 1.8 knows the field by its name, and CTF 2 by its role. */
static struct field_type *add_known(struct schema *schema, struct field_type *parent,
                                    const char *name, struct field_type *type, enum role role)
{
    if (type)
        type->roles = role;
    schema_add_member(schema, parent, name, type);
    return type;
}

static struct field_type *uuid_type(struct schema *schema)
{
    if (schema->version < 2)
        return schema_array(schema, schema_unsigned(schema, 8), UUID_SIZE);
    struct field_type *blob = schema_type(schema, TYPE_BLOB);
    if (blob)
        blob->length = UUID_SIZE;
    return blob;
}

struct field_type *framing_packet_header(struct schema *schema)
{
    struct field_type *header = schema_struct(schema);
    add_known(schema, header, "magic", schema_unsigned(schema, 32), ROLE_MAGIC);
    add_known(schema, header, "uuid", uuid_type(schema), ROLE_UUID);
    add_known(schema, header, "stream_id", schema_unsigned(schema, 32), ROLE_STREAM_CLASS);
    add_known(schema, header, "stream_instance_id", schema_unsigned(schema, 64),
              ROLE_STREAM_INSTANCE);
    return header;
}

struct field_type *framing_packet_context(struct schema *schema, const struct schema_clock *clock)
{
    struct field_type *context = schema_struct(schema);
    if (clock) {
        add_known(schema, context, "timestamp_begin", schema_timestamp(schema, 64, clock->name),
                  ROLE_TIME);
        add_known(schema, context, "timestamp_end", schema_timestamp(schema, 64, clock->name),
                  ROLE_END_TIME);
    }
    add_known(schema, context, "content_size", schema_unsigned(schema, 64), ROLE_CONTENT_SIZE);
    add_known(schema, context, "packet_size", schema_unsigned(schema, 64), ROLE_PACKET_SIZE);
    add_known(schema, context, "packet_seq_num", schema_unsigned(schema, 64), ROLE_SEQUENCE);
    add_known(schema, context, "events_discarded", schema_unsigned(schema, 64), ROLE_DISCARDED);
    return context;
}

struct field_type *framing_event_header(struct schema *schema, const struct schema_clock *clock)
{
    static const struct {
        const char *name;
        struct integer_range ids;
        unsigned id_bits, time_bits;
    } forms[] = {
        {"compact", {0, ID_WIDE - 1}, 0, COMPACT_TIME_BITS},
        {"wide", {ID_WIDE, ID_WIDE}, 16, 32},
        {"extended", {ID_EXTENDED, ID_EXTENDED}, 32, 64},
    };
    struct field_type *header = schema_struct(schema);
    struct field_type *id =
        add_known(schema, header, "id", schema_unsigned(schema, clock ? 8 : 32), ROLE_EVENT_CLASS);
    if (!clock)
        return header;

    struct field_type *rest = schema_variant(schema, "id");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct field_type *form = schema_struct(schema);
        if (forms[i].id_bits)
            add_known(schema, form, "id", schema_unsigned(schema, forms[i].id_bits),
                      ROLE_EVENT_CLASS);
        add_known(schema, form, "timestamp",
                  schema_timestamp(schema, forms[i].time_bits, clock->name), ROLE_TIME);
        schema_add_label(schema, id, forms[i].name, forms[i].ids.low, forms[i].ids.high);
        struct type_member *option = schema_add_member(schema, rest, forms[i].name, form);
        if (option)
            (void)arena_push(&schema->arena, &option->ranges, forms[i].ids);
    }
    schema_add_member(schema, header, "v", rest);
    return header;
}
