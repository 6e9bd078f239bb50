/* CTF 2 metadata: a sequence of JSON fragments. */
#include <inttypes.h>
#include <stdlib.h>

#include "ctf/ctf2_parser.h"
#include "ctf/ctf2_words.h"

enum {
    RECORD_SEPARATOR = 0x1e,
    JSON_MAX_DEPTH = 3 * SCHEMA_MAX_DEPTH + 8, /* a structure takes three levels of JSON */
};

int ctf2_property(struct ctf2_parser *parser, struct json_object *object, const char *name,
                  enum json_type type, enum presence presence, struct json_object **value)
{
    *value = json_object_object_get(object, name);
    if (!*value && presence == REQUIRED_PROPERTY)
        return error_fail(parser->error, "\"%s\" is missing", name);
    if (*value && !json_object_is_type(*value, type))
        return error_fail(parser->error, "\"%s\" must be a JSON %s", name, json_type_to_name(type));
    return 0;
}

uint64_t ctf2_integer(struct json_object *integer)
{
    int64_t as_signed = json_object_get_int64(integer);
    return as_signed < 0 ? (uint64_t)as_signed : json_object_get_uint64(integer);
}

int ctf2_unsigned(struct ctf2_parser *parser, struct json_object *object, const char *name,
                  enum presence presence, uint64_t *number)
{
    struct json_object *value;
    if (ctf2_property(parser, object, name, json_type_int, presence, &value) < 0)
        return -1;
    if (value && json_object_get_int64(value) < 0)
        return error_fail(parser->error, "\"%s\" must not be negative", name);
    if (value)
        *number = ctf2_integer(value);
    return 0;
}

int ctf2_string(struct ctf2_parser *parser, struct json_object *object, const char *name,
                enum presence presence, const char **string)
{
    struct json_object *value;
    if (ctf2_property(parser, object, name, json_type_string, presence, &value) < 0)
        return -1;
    if (value)
        *string = json_object_get_string(value);
    return 0;
}

int ctf2_word(struct ctf2_parser *parser, struct json_object *object, const char *name,
              enum presence presence, const char *const *words, int *index)
{
    const char *word = NULL;
    if (ctf2_string(parser, object, name, presence, &word) < 0)
        return -1;
    if (!word)
        return 0;
    for (*index = 0; words[*index]; ++*index)
        if (strcmp(word, words[*index]) == 0)
            return 0;
    error_fill(parser->error, ERROR_FAILED, 0, "\"%s\" is \"%s\", but must be one of", name, word);
    for (size_t i = 0; words[i]; i++)
        error_add_after(parser->error, "%s %s", i ? "," : "", words[i]);
    return -1;
}

static int read_scope(struct ctf2_parser *parser, struct json_object *fragment, const char *name,
                      const struct field_type **type)
{
    if (ctf2_type(parser, fragment, name, OPTIONAL_PROPERTY, type) < 0)
        return error_prefix(parser->error, "%s: ", name);
    if (*type && (*type)->kind != TYPE_STRUCT)
        return error_fail(parser->error, "\"%s\" must be a structure", name);
    return 0;
}

/* An extension may change how anything is decoded, so one that is not known cannot be ignored. */
static int refuse_extensions(struct ctf2_parser *parser, struct json_object *preamble)
{
    struct json_object *extensions;
    if (ctf2_property(parser, preamble, "extensions", json_type_object, OPTIONAL_PROPERTY,
                      &extensions) < 0)
        return -1;
    if (!extensions)
        return 0;
    json_object_object_foreach(extensions, owner, names)
    {
        if (!json_object_is_type(names, json_type_object) || json_object_object_length(names))
            return error_fail(parser->error,
                              "the trace needs an extension of \"%s\", which Eosin lacks", owner);
    }
    return 0;
}

static int read_preamble(struct ctf2_parser *parser, struct json_object *fragment)
{
    struct json_object *uuid;
    uint64_t version = 0;
    if (ctf2_unsigned(parser, fragment, "version", REQUIRED_PROPERTY, &version) < 0 ||
        ctf2_property(parser, fragment, "uuid", json_type_array, OPTIONAL_PROPERTY, &uuid) < 0)
        return -1;
    if (version != 2)
        return error_fail(parser->error, "this is CTF %" PRIu64 "; Eosin reads 1.8 and 2", version);
    if (uuid && json_object_array_length(uuid) != UUID_SIZE)
        return error_fail(parser->error, "\"uuid\" must have %d bytes", UUID_SIZE);
    parser->schema->version = 2;
    parser->schema->has_uuid = uuid != NULL;
    for (size_t i = 0; uuid && i < UUID_SIZE; i++)
        parser->schema->uuid[i] = (uint8_t)json_object_get_int(json_object_array_get_idx(uuid, i));
    return refuse_extensions(parser, fragment);
}

static int read_alias(struct ctf2_parser *parser, struct json_object *fragment)
{
    const char *name = "";
    const struct field_type *type = NULL;
    if (ctf2_string(parser, fragment, "name", REQUIRED_PROPERTY, &name) < 0 ||
        ctf2_type(parser, fragment, "field-class", REQUIRED_PROPERTY, &type) < 0)
        return -1;
    struct json_object *index = json_object_new_int((int)parser->aliases.count);
    if (index && array_push(&parser->aliases, type) &&
        json_object_object_add(parser->alias_indexes, name, index) == 0)
        return 0;
    json_object_put(index);
    return error_no_memory(parser->error);
}

static int read_trace(struct ctf2_parser *parser, struct json_object *fragment)
{
    struct json_object *env;
    parser->schema->packet_header_offset = parser->offset;
    if (read_scope(parser, fragment, "packet-header-field-class", &parser->schema->packet_header) <
            0 ||
        ctf2_property(parser, fragment, "environment", json_type_object, OPTIONAL_PROPERTY, &env) <
            0)
        return -1;

    /* CTF 2 gives a trace no byte order. Eosin's trailers are in that of the magic number. */
    const struct field_type *header = parser->schema->packet_header;
    if (header && header->members.count)
        parser->schema->big_endian = header->members.items[0].type->big_endian;
    if (!env)
        return 0;
    json_object_object_foreach(env, name, value)
    {
        if (json_object_is_type(value, json_type_int))
            schema_set_env_integer(parser->schema, name, (int64_t)ctf2_integer(value));
        else if (value)
            schema_set_env_string(parser->schema, name, json_object_get_string(value));
        if (metadata_check_named(parser->schema, parser->error) < 0)
            return -1;
    }
    return 0;
}

static int read_clock(struct ctf2_parser *parser, struct json_object *fragment)
{
    const char *id = "", *description = NULL;
    struct json_object *offset, *seconds;
    if (ctf2_string(parser, fragment, "id", REQUIRED_PROPERTY, &id) < 0 ||
        ctf2_string(parser, fragment, "description", OPTIONAL_PROPERTY, &description) < 0)
        return -1;
    struct schema_clock *clock = schema_add_clock(parser->schema, id, 0);
    if (!clock)
        return error_no_memory(parser->error);
    if (ctf2_unsigned(parser, fragment, "frequency", REQUIRED_PROPERTY, &clock->frequency) < 0 ||
        ctf2_property(parser, fragment, "offset-from-origin", json_type_object, OPTIONAL_PROPERTY,
                      &offset) < 0 ||
        ctf2_property(parser, offset, "seconds", json_type_int, OPTIONAL_PROPERTY, &seconds) < 0 ||
        ctf2_unsigned(parser, offset, "cycles", OPTIONAL_PROPERTY, &clock->offset_cycles) < 0)
        return -1;
    if (!clock->frequency)
        return error_fail(parser->error, "\"frequency\" must be above 0");
    clock->offset_seconds = json_object_get_int64(seconds);
    clock->description = description ? arena_string(&parser->schema->arena, description) : NULL;
    const char *uid = json_object_get_string(json_object_object_get(fragment, "uid"));
    clock->has_uuid = uid && parse_uuid(uid, clock->uuid);
    clock->from_epoch =
        json_object_is_type(json_object_object_get(fragment, "origin"), json_type_string);
    return metadata_check_named(parser->schema, parser->error);
}

static int read_stream(struct ctf2_parser *parser, struct json_object *fragment)
{
    struct schema_stream *stream;
    const char *clock = NULL;
    uint64_t id = 0;
    if (ctf2_unsigned(parser, fragment, "id", OPTIONAL_PROPERTY, &id) < 0 ||
        ctf2_string(parser, fragment, "default-clock-class-id", OPTIONAL_PROPERTY, &clock) < 0 ||
        metadata_add_stream(&stream, parser->schema, id, parser->error) < 0)
        return -1;
    stream->source_offset = parser->offset;
    if (clock && !(stream->clock = schema_find_clock(parser->schema, clock)))
        return error_fail(parser->error, "the clock \"%s\" is not declared", clock);
    if (read_scope(parser, fragment, "packet-context-field-class", &stream->packet_context) < 0 ||
        read_scope(parser, fragment, "event-record-header-field-class", &stream->event_header) < 0)
        return -1;
    return read_scope(parser, fragment, "event-record-common-context-field-class",
                      &stream->event_context);
}

/* LTTng and babeltrace2 keep it by name, among the attributes. */
static int find_log_level(struct json_object *fragment)
{
    static const char *const owners[] = {"lttng.org,2009", "babeltrace.org,2020"};
    struct json_object *attributes = json_object_object_get(fragment, "attributes");
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        const char *name = json_object_get_string(
            json_object_object_get(json_object_object_get(attributes, owners[i]), "log-level"));
        for (size_t level = 0; name && ctf2_level_words[level]; level++)
            if (strcmp(name, ctf2_level_words[level]) == 0)
                return (int)level;
    }
    return NO_LOG_LEVEL;
}

static int read_event(struct ctf2_parser *parser, struct json_object *fragment)
{
    const char *name = "";
    uint64_t id = 0, stream_id = 0;
    if (ctf2_string(parser, fragment, "name", OPTIONAL_PROPERTY, &name) < 0 ||
        ctf2_unsigned(parser, fragment, "id", OPTIONAL_PROPERTY, &id) < 0 ||
        ctf2_unsigned(parser, fragment, "data-stream-class-id", OPTIONAL_PROPERTY, &stream_id) < 0)
        return -1;
    const struct schema_stream *stream = schema_find_stream(parser->schema, stream_id);
    if (!stream)
        return error_fail(parser->error, "its stream, %" PRIu64 ", is not declared", stream_id);
    struct schema_event *event = schema_add_event(parser->schema, stream, id, name, NULL);
    if (!event)
        return error_no_memory(parser->error);
    event->source_offset = parser->offset;
    event->log_level = find_log_level(fragment);
    if (read_scope(parser, fragment, "specific-context-field-class", &event->context) < 0)
        return -1;
    return read_scope(parser, fragment, "payload-field-class", &event->payload);
}

static int read_fragment(struct ctf2_parser *parser, struct json_object *fragment)
{
    static const char *const names[] = {
        "preamble",          "field-class-alias",  "trace-class", "clock-class",
        "data-stream-class", "event-record-class", NULL,
    };
    static int (*const readers[])(struct ctf2_parser *, struct json_object *) = {
        read_preamble, read_alias, read_trace, read_clock, read_stream, read_event,
    };
    int kind = 0;
    if (ctf2_word(parser, fragment, "type", REQUIRED_PROPERTY, names, &kind) < 0)
        return -1;
    if ((readers[kind] == read_preamble) != (parser->schema->version != 2))
        return error_fail(parser->error, "the first fragment, and no other, must be the preamble");
    if (readers[kind](parser, fragment) < 0)
        return error_prefix(parser->error, "%s: ", names[kind]);
    return 0;
}

static size_t skip_blanks(const char *text, size_t at, size_t end)
{
    while (at < end && text[at] && strchr(" \t\r\n", text[at]))
        at++;
    return at;
}

/* On failure, `*at` is where the fault is. */
static int parse_fragment(struct ctf2_parser *parser, struct json_tokener *tokener,
                          const char *text, size_t *at, size_t end)
{
    json_tokener_reset(tokener);
    struct json_object *fragment = json_tokener_parse_ex(tokener, text + *at, (int)(end - *at));
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    size_t stop = skip_blanks(text, *at + json_tokener_get_parse_end(tokener), end);
    int result = -1;
    if (fault == json_tokener_success && stop == end)
        result = read_fragment(parser, fragment);
    else
        *at = stop;
    json_object_put(fragment);

    if (fault == json_tokener_continue)
        return error_fail(parser->error, "the text ends in the middle of a fragment");
    if (fault == json_tokener_error_depth)
        return error_fail(parser->error, "types are nested more than the limit of %d deep",
                          SCHEMA_MAX_DEPTH);
    if (fault != json_tokener_success)
        return error_fail(parser->error, "this is not JSON: %s", json_tokener_error_desc(fault));
    if (stop != end)
        return error_fail(parser->error, "a record separator (byte 30) must come before this");
    return result;
}

static int parse_fragments(struct ctf2_parser *parser, struct json_tokener *tokener,
                           const char *text, size_t length)
{
    for (size_t at = 1, end; at < length; at = end + 1) {
        const char *separator = memchr(text + at, RECORD_SEPARATOR, length - at);
        end = separator ? (size_t)(separator - text) : length;
        parser->offset = at = skip_blanks(text, at, end);
        if (at < end && parse_fragment(parser, tokener, text, &at, end) < 0) {
            metadata_add_place(parser->error, text, at);
            return -1;
        }
    }
    if (parser->schema->version != 2) {
        error_fill(parser->error, ERROR_FAILED, 0, "the text ends before its preamble");
        metadata_add_place(parser->error, text, length);
        return -1;
    }
    return parser->schema->streams.count || schema_add_stream(parser->schema, 0)
               ? 0
               : error_no_memory(parser->error);
}

int ctf2_parse(struct schema *schema, const char *text, size_t length, struct error *error)
{
    struct ctf2_parser parser = {schema, error, .alias_indexes = json_object_new_object()};
    struct json_tokener *tokener = json_tokener_new_ex(JSON_MAX_DEPTH);
    int result = tokener && parser.alias_indexes ? parse_fragments(&parser, tokener, text, length)
                                                 : error_no_memory(error);
    if (tokener)
        json_tokener_free(tokener);
    json_object_put(parser.alias_indexes);
    free(parser.aliases.items);
    return result;
}
