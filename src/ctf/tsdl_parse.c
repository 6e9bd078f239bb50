/* TSDL's top level: the trace, env, clock, stream and event blocks. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "ctf/tsdl_parser.h"

/* An event's stream may be declared after it, so they are joined at the end. */
struct pending_event {
    struct schema_event event;
    uint64_t stream_id;
    bool names_stream;
};

struct blocks {
    bool has_byte_order;
    ARRAY(struct pending_event) events;
};

struct pending_clock {
    struct schema_clock clock;
    bool negative_cycles;
};

static int take_uuid(struct tsdl_parser *parser, const struct attribute *attribute, uint8_t *uuid)
{
    if (!parse_uuid(attribute->string, uuid))
        return lexer_fail(&parser->lexer, attribute->offset, "a uuid has 32 hexadecimal digits");
    return 0;
}

static int take_struct(struct tsdl_parser *parser, const struct attribute *attribute,
                       const struct field_type **type)
{
    if (attribute->kind != ATTRIBUTE_TYPE || attribute->type->kind != TYPE_STRUCT)
        return lexer_fail(&parser->lexer, attribute->offset, "write %s := struct { ... }",
                          attribute->name);
    *type = attribute->type;
    return 0;
}

static int take_string(struct tsdl_parser *parser, const struct attribute *attribute,
                       const char **string)
{
    if (attribute->kind != ATTRIBUTE_STRING && attribute->kind != ATTRIBUTE_WORDS)
        return lexer_fail(&parser->lexer, attribute->offset, "%s must be a string",
                          attribute->name);
    *string = arena_string(&parser->schema->arena, attribute->string);
    return *string ? 0 : error_no_memory(parser->error);
}

/* Here as in every block, an unknown attribute is passed over, as the specification asks. */
static int trace_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                           void *target)
{
    struct schema *schema = parser->schema;
    if (attribute_is(attribute, "uuid")) {
        schema->has_uuid = true;
        return take_uuid(parser, attribute, schema->uuid);
    }
    if (attribute_is(attribute, "packet.header")) {
        schema->packet_header_offset = attribute->offset;
        return take_struct(parser, attribute, &schema->packet_header);
    }
    if (attribute_is(attribute, "byte_order")) {
        bool is_native;
        if (attribute_byte_order(parser, attribute, &schema->big_endian, &is_native) < 0)
            return -1;
        ((struct blocks *)target)->has_byte_order = !is_native;
    }
    return 0;
}

static int check_named(struct tsdl_parser *parser, size_t offset)
{
    if (metadata_check_named(parser->schema, parser->error) == 0)
        return 0;
    metadata_add_place(parser->error, parser->lexer.source, offset);
    return -1;
}

static int env_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                         __attribute__((unused)) void *target)
{
    if (attribute->kind == ATTRIBUTE_NUMBER)
        schema_set_env_integer(parser->schema, attribute->name, (int64_t)attribute->number);
    else if (attribute->kind != ATTRIBUTE_TYPE)
        schema_set_env_string(parser->schema, attribute->name, attribute->string);
    return check_named(parser, attribute->offset);
}

static int clock_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                           void *target)
{
    struct pending_clock *pending = target;
    struct schema_clock *clock = &pending->clock;
    if (attribute_is(attribute, "name"))
        return take_string(parser, attribute, &clock->name);
    if (attribute_is(attribute, "description"))
        return take_string(parser, attribute, &clock->description);
    if (attribute_is(attribute, "freq"))
        return attribute_unsigned(parser, attribute, &clock->frequency);
    if (attribute_is(attribute, "absolute"))
        return attribute_bool(parser, attribute, &clock->from_epoch);
    if (attribute_is(attribute, "uuid")) {
        clock->has_uuid = true;
        return take_uuid(parser, attribute, clock->uuid);
    }
    if (attribute_is(attribute, "offset_s"))
        clock->offset_seconds = (int64_t)attribute->number;
    if (attribute_is(attribute, "offset")) {
        clock->offset_cycles = attribute->number;
        pending->negative_cycles = attribute->is_negative;
    }
    return 0;
}

static int parse_clock(struct tsdl_parser *parser, size_t offset)
{
    struct pending_clock pending = {.clock.frequency = NS_PER_S};
    struct schema_clock *clock = &pending.clock;
    if (tsdl_attributes(parser, clock_attribute, &pending) < 0)
        return -1;
    if (!clock->name || !clock->frequency)
        return lexer_fail(&parser->lexer, offset, "a clock needs a name, and a freq above 0");
    if (pending.negative_cycles) {
        uint64_t seconds = (-clock->offset_cycles - 1) / clock->frequency + 1;
        clock->offset_cycles += seconds * clock->frequency;
        clock->offset_seconds = (int64_t)((uint64_t)clock->offset_seconds - seconds);
    }
    struct schema_clock *added = schema_add_clock(parser->schema, "", 0);
    if (!added)
        return error_no_memory(parser->error);
    *added = *clock;
    return check_named(parser, offset);
}

static int stream_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                            void *target)
{
    struct schema_stream *stream = target;
    if (attribute_is(attribute, "id"))
        return attribute_unsigned(parser, attribute, &stream->id);
    if (attribute_is(attribute, "packet.context"))
        return take_struct(parser, attribute, &stream->packet_context);
    if (attribute_is(attribute, "event.header"))
        return take_struct(parser, attribute, &stream->event_header);
    if (attribute_is(attribute, "event.context"))
        return take_struct(parser, attribute, &stream->event_context);
    return 0;
}

static int parse_stream(struct tsdl_parser *parser, size_t offset)
{
    struct schema_stream stream = {.source_offset = offset}, *added;
    if (tsdl_attributes(parser, stream_attribute, &stream) < 0)
        return -1;
    if (metadata_add_stream(&added, parser->schema, stream.id, parser->error) < 0) {
        metadata_add_place(parser->error, parser->lexer.source, offset);
        return -1;
    }
    *added = stream;
    return 0;
}

static int event_attribute(struct tsdl_parser *parser, const struct attribute *attribute,
                           void *target)
{
    struct pending_event *pending = target;
    struct schema_event *event = &pending->event;
    if (attribute_is(attribute, "name"))
        return take_string(parser, attribute, &event->name);
    if (attribute_is(attribute, "id"))
        return attribute_unsigned(parser, attribute, &event->id);
    if (attribute_is(attribute, "context"))
        return take_struct(parser, attribute, &event->context);
    if (attribute_is(attribute, "fields"))
        return take_struct(parser, attribute, &event->payload);
    if (attribute_is(attribute, "stream_id")) {
        pending->names_stream = true;
        return attribute_unsigned(parser, attribute, &pending->stream_id);
    }
    if (attribute_is(attribute, "loglevel") && attribute->kind == ATTRIBUTE_NUMBER &&
        attribute->number <= INT32_MAX)
        event->log_level = (int)attribute->number;
    return 0;
}

static int ignore_attribute(__attribute__((unused)) struct tsdl_parser *parser,
                            __attribute__((unused)) const struct attribute *attribute,
                            __attribute__((unused)) void *target)
{
    return 0;
}

static int parse_block(struct tsdl_parser *parser, struct blocks *blocks)
{
    struct lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    if (lexer_take(lexer, "event")) {
        struct pending_event pending = {
            {.name = "", .log_level = NO_LOG_LEVEL, .source_offset = offset}};
        if (tsdl_attributes(parser, event_attribute, &pending) < 0)
            return -1;
        return array_push(&blocks->events, pending) ? 0 : error_no_memory(parser->error);
    }
    if (lexer_take(lexer, "trace"))
        return tsdl_attributes(parser, trace_attribute, blocks);
    if (lexer_take(lexer, "env"))
        return tsdl_attributes(parser, env_attribute, NULL);
    if (lexer_take(lexer, "callsite"))
        return tsdl_attributes(parser, ignore_attribute, NULL);
    if (lexer_take(lexer, "clock"))
        return parse_clock(parser, offset);
    if (lexer_take(lexer, "stream"))
        return parse_stream(parser, offset);
    return lexer_expected(lexer, "trace, env, clock, stream, event or a type's declaration");
}

static int join_events(struct tsdl_parser *parser, const struct blocks *blocks)
{
    struct schema *schema = parser->schema;
    if (!schema->streams.count && !schema_add_stream(schema, 0))
        return error_no_memory(parser->error);
    for (size_t i = 0; i < blocks->events.count; i++) {
        struct pending_event *pending = &blocks->events.items[i];
        pending->event.stream = !pending->names_stream && schema->streams.count == 1
                                    ? schema->streams.items[0]
                                    : schema_find_stream(schema, pending->stream_id);
        if (!pending->event.stream)
            return lexer_fail(&parser->lexer, pending->event.source_offset,
                              "event \"%s\" is of stream %" PRIu64 ", which is not declared",
                              pending->event.name, pending->stream_id);
        struct schema_event *added = schema_add_event(schema, pending->event.stream, 0, "", NULL);
        if (!added)
            return error_no_memory(parser->error);
        *added = pending->event;
    }
    return 0;
}

static int parse_all(struct tsdl_parser *parser, struct blocks *blocks)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->length >= 3 && memcmp(lexer->source, "\xef\xbb\xbf", 3) == 0)
        lexer->token.length = 3;
    for (lexer_advance(lexer); lexer->token.kind != TOKEN_END;) {
        if (tsdl_at_declaration(parser)) {
            if (tsdl_declaration(parser) < 0)
                return -1;
        } else if (parse_block(parser, blocks) < 0 || lexer_expect(lexer, ";") < 0) {
            return -1;
        }
    }
    if (!blocks->has_byte_order)
        return lexer_expected(lexer, "a trace block with a byte_order of le or be");
    for (size_t i = 0; i < parser->orders.count; i++)
        parser->orders.items[i].type->big_endian = *parser->orders.items[i].big_endian;
    return join_events(parser, blocks);
}

int tsdl_parse(struct schema *schema, const char *text, size_t length, struct error *error)
{
    struct tsdl_parser parser = {{text, length, &schema->arena, error}, schema, error};
    struct blocks blocks = {0};
    int result = parse_all(&parser, &blocks);
    free(blocks.events.items);
    free(parser.aliases.items);
    free(parser.orders.items);
    return result;
}
