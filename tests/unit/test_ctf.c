/* A schema is built, written as TSDL, parsed back and compiled, and then decodes from memory. */
#include "unit.h"

#include <stdlib.h>

#include "ctf/decoder.h"
#include "ctf/field.h"
#include "ctf/metadata.h"
#include "ctf/tsdl_write.h"
#include "render/event_text.h"

#define AWKWARD "quote \" backslash \\ newline \n bell \a7 \xc3\xa9"

struct fixture {
    struct text metadata;
    struct trace *trace;
    struct decoder decoder;
    uint8_t bytes[128];
};

static struct field_type *build_payload(struct schema *schema)
{
    struct field_type *side = schema_signed(schema, 8);
    schema_add_label(schema, side, "sell", (uint64_t)-2, (uint64_t)-1);
    schema_add_label(schema, side, "buy", 1, 1);
    struct field_type *detail = schema_variant(schema, "side");
    schema_add_member(schema, detail, "sell", schema_unsigned(schema, 8));
    schema_add_member(schema, detail, "buy", schema_string(schema));
    struct field_type *level = schema_struct(schema);
    schema_add_member(schema, level, "venue", schema_string(schema));
    schema_add_member(schema, level, "sizes", schema_array(schema, schema_unsigned(schema, 8), 2));

    struct field_type *payload = schema_struct(schema);
    schema_add_member(schema, payload, "side", side);
    schema_add_member(schema, payload, "detail", detail);
    schema_add_member(schema, payload, "_levels_length", schema_unsigned(schema, 8));
    schema_add_member(schema, payload, "levels", schema_sequence(schema, level, "_levels_length"));
    schema_add_member(schema, payload, "struct", schema_text(schema, 4));
    schema_add_member(schema, payload, "where", schema_unsigned(schema, 8));
    return payload;
}

static struct field_type *one_byte(struct schema *schema, const char *name)
{
    struct field_type *type = schema_struct(schema);
    schema_add_member(schema, type, name, schema_unsigned(schema, 8));
    return type;
}

static void write_metadata(struct text *out)
{
    struct error error;
    struct schema *schema = schema_create();
    assert_non_null(schema);
    schema_set_env_string(schema, "hostname", AWKWARD);
    schema_set_env_integer(schema, "lowest", INT64_MIN);
    schema_add_clock(schema, "monotonic", -1500000000);

    struct field_type *header = one_byte(schema, "id");
    schema_add_member(schema, header, "timestamp", schema_timestamp(schema, 8, "monotonic"));
    struct schema_stream *stream = schema_add_stream(schema, 0);
    stream->packet_context = one_byte(schema, "cpu_id");
    stream->event_header = header;
    stream->event_context = one_byte(schema, "where");
    schema_add_event(schema, stream, 3, "md:book", build_payload(schema));
    assert_int_equal(tsdl_write(schema, out, &error), 0);
    schema_destroy(schema);
}

static int set_up(void **state)
{
    static const char data[] = "\x05"
                               "\x03\xf0\x08\xff\x2a\x02X\0\x01\x02YZ\0\x03\x04text\x09"
                               "\x03\x10\x08\x01why\0\0hi\0?\x0a";
    struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
    struct schema *schema = NULL;
    struct packet *packet = NULL;
    struct error error;
    size_t size = sizeof(data) - 1;
    memcpy(fixture->bytes, data, size);
    write_metadata(&fixture->metadata);
    if (metadata_parse(&schema, fixture->metadata.data, fixture->metadata.length, &error) < 0 ||
        trace_compile(&fixture->trace, schema, NULL, 0, &error) < 0 ||
        packet_open(&packet, fixture->trace, fixture->bytes, size, &error) != PACKET_GOOD ||
        decoder_enter(&fixture->decoder, packet, &error) < 0)
        return -1;
    decoder_supply(&fixture->decoder, fixture->bytes, 0, size);
    decoder_next(&fixture->decoder, 8 * size);
    return fixture->decoder.event_count == 2 ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    decoder_free(&fixture->decoder);
    trace_destroy(fixture->trace);
    text_free(&fixture->metadata);
    free(fixture);
    return 0;
}

static const struct event *events_of(void **state)
{
    return ((struct fixture *)*state)->decoder.events;
}

static struct value read_field(const struct event *event, const char *path, unsigned scopes)
{
    struct field field;
    struct value value = {0};
    assert_true(field_find(&field, event->class, path, scopes));
    field_read(&field, event, &value);
    return value;
}

static void assert_text(struct value value, const char *expected)
{
    assert_int_equal(value.kind, VALUE_STRING);
    assert_int_equal(value.string.length, strlen(expected));
    assert_memory_equal(value.string.bytes, expected, strlen(expected));
}

TEST(written_metadata_reads_back_the_same)
{
    struct fixture *fixture = *state;
    struct text again = {0};
    struct error error;
    assert_string_equal(schema_env_string(fixture->trace->schema, "hostname"), AWKWARD);
    assert_int_equal(tsdl_write(fixture->trace->schema, &again, &error), 0);
    assert_string_equal(text_string(&again), text_string(&fixture->metadata));
    text_free(&again);
}

TEST(times_count_from_the_clocks_origin_and_wrap)
{
    assert_int_equal(events_of(state)[0].time, -1500000000 + 0xf0);
    assert_int_equal(events_of(state)[1].time, -1500000000 + 0x110);
    assert_int_equal(events_of(state)->class->clock_offset, -1500000000);
}

TEST(a_field_is_sought_in_the_payload_then_the_contexts_then_the_packet)
{
    const struct event *event = events_of(state);
    assert_int_equal(read_field(event, "where", IN_USUAL_SCOPES).unsigned_integer, 9);
    assert_int_equal(read_field(event, "where", IN_CONTEXTS).unsigned_integer, 8);
    assert_int_equal(read_field(event, "cpu_id", IN_USUAL_SCOPES).unsigned_integer, 5);
    assert_int_equal(read_field(event, "timestamp", IN_EVENT_HEADER).unsigned_integer, 0xf0);
    assert_text(read_field(event, "hostname", IN_CONTEXTS), AWKWARD);
    assert_text(read_field(&event[1], "struct", IN_PAYLOAD), "hi");
}

TEST(a_path_goes_through_arrays_and_variants)
{
    const struct event *event = events_of(state);
    assert_text(read_field(event, "levels[1].venue", IN_PAYLOAD), "YZ");
    assert_int_equal(read_field(event, "levels[1].sizes[0]", IN_PAYLOAD).unsigned_integer, 3);
    assert_int_equal(read_field(event, "levels[0].sizes[1]", IN_PAYLOAD).unsigned_integer, 2);
    assert_int_equal(read_field(event, "detail.sell", IN_PAYLOAD).unsigned_integer, 42);
    assert_text(read_field(&event[1], "detail", IN_PAYLOAD), "why");
}

TEST(what_an_event_does_not_hold_is_absent)
{
    static const char *const absent[] = {"levels[2].venue", "levels[0].sizes[2]", "detail.buy",
                                         "levels"};
    static const char *const unknown[] = {"nothing", "levels.venue", "side[0]",
                                          "levels[", "levels[0]x",   ""};
    const struct event *event = events_of(state);
    struct field field;
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_int_equal(read_field(event, absent[i], IN_PAYLOAD).kind, VALUE_ABSENT);
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_false(field_find(&field, event->class, unknown[i], IN_ALL_SCOPES));
}

TEST(an_enumeration_is_an_integer_with_a_label)
{
    struct field field;
    struct value value = read_field(events_of(state), "side", IN_PAYLOAD);
    assert_true(field_find(&field, events_of(state)->class, "side", IN_PAYLOAD));
    assert_int_equal(value.kind, VALUE_SIGNED);
    assert_int_equal(value.signed_integer, -1);
    assert_string_equal(field_label(&field, &value), "sell");
}

TEST(field_names_are_listed_in_the_order_of_the_search)
{
    struct text names = {0};
    const char *name;
    for (size_t i = 0; (name = field_name_at(events_of(state)->class, IN_USUAL_SCOPES, i)); i++)
        text_format(&names, "%s ", name);
    assert_string_equal(text_string(&names),
                        "side detail _levels_length levels struct where where hostname cpu_id ");
    text_free(&names);
}

TEST(a_copy_outlives_the_bytes_and_the_decoder)
{
    struct fixture *fixture = *state;
    const struct event *event = &events_of(state)[1];
    struct event *copy = event_copy(malloc(event_copy_size(event)), event);
    struct text text = {0};
    decoder_free(&fixture->decoder);
    fixture->decoder = (struct decoder){0};
    memset(fixture->bytes, 0xff, sizeof(fixture->bytes));

    event_text_scopes(&text, copy, false);
    assert_string_equal(text_string(&text),
                        "{ cpu_id = 5 }, { where = 8 }, { side = ( \"buy\" : container = 1 ), "
                        "detail = { \"why\" }, _levels_length = 0, levels = [ ], struct = \"hi\", "
                        "where = 10 }");
    text_free(&text);
    event_release(copy);
    free(copy);
}

TEST(an_event_that_is_cut_short_can_be_tried_again)
{
    struct fixture *fixture = *state;
    struct decoder *decoder = &fixture->decoder;
    size_t whole = 1 + decoder->events[0].record.end / 8;
    decoder->position = 8;
    for (size_t size = 1; size < whole; size++) {
        decoder_supply(decoder, fixture->bytes, 0, size);
        assert_int_equal(decoder_next(decoder, UINT64_MAX), RECORD_SHORT);
    }
    decoder_supply(decoder, fixture->bytes, 0, whole);
    assert_int_equal(decoder_next(decoder, UINT64_MAX), RECORD_WHOLE);
    assert_int_equal(decoder->position, 8 * whole);
}

TEST(a_name_that_ctf_1_cannot_hold_is_refused)
{
    struct schema *schema = schema_create();
    struct text out = {0};
    struct error error;
    schema_add_event(schema, schema_add_stream(schema, 0), 0, "e", one_byte(schema, "a b"));
    assert_int_equal(tsdl_write(schema, &out, &error), -1);
    assert_non_null(strstr(error.message, "\"a b\""));
    text_free(&out);
    schema_destroy(schema);
}

#define WITH_EVENTS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_EVENTS(written_metadata_reads_back_the_same),
        WITH_EVENTS(times_count_from_the_clocks_origin_and_wrap),
        WITH_EVENTS(a_field_is_sought_in_the_payload_then_the_contexts_then_the_packet),
        WITH_EVENTS(a_path_goes_through_arrays_and_variants),
        WITH_EVENTS(what_an_event_does_not_hold_is_absent),
        WITH_EVENTS(an_enumeration_is_an_integer_with_a_label),
        WITH_EVENTS(field_names_are_listed_in_the_order_of_the_search),
        WITH_EVENTS(a_copy_outlives_the_bytes_and_the_decoder),
        WITH_EVENTS(an_event_that_is_cut_short_can_be_tried_again),
        cmocka_unit_test(a_name_that_ctf_1_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
