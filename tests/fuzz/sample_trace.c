#include "sample_trace.h"

#include <math.h>

#include "fuzz.h"

enum {
    PACKETS = 3,
    EVENTS_IN_PACKET = 16
};

static const char metadata[] =
    "/* CTF 1.8 */ trace { byte_order = le; }; env { hostname = box; }; clock { name = c; };"
    "typealias integer { size = 8; } := u8; typealias integer { size = 64; align = 8; } := u64;"
    "typealias integer { size = 64; align = 8; signed = true; } := s64;"
    "typealias integer { size = 64; align = 8; map = clock.c.value; } := time;"
    "struct all { u8 id; s64 qty; u64 big; floating_point { exp_dig = 11; mant_dig = 53; } px;"
    "    enum : u8 { buy, sell } side; variant <side> { u8 buy; string sell; } detail;"
    "    struct { u8 n; u8 parts[n]; } head; string sym; };"
    "stream { packet.context := struct { time timestamp_begin, timestamp_end;"
    "        u64 packet_size, events_discarded; u8 cpu_id; };"
    "    event.header := struct { u8 id; time timestamp; }; event.context := struct { u8 vtid; }; "
    "};"
    "event { name = \"a:x\"; id = 0; fields := struct all; };"
    "event { name = \"a:y\"; id = 1; fields := struct all; };"
    "event { name = \"b:z\"; id = 2; fields := struct all; };"
    "event { name = \"b:z\"; id = 3; fields := struct { string id; }; };";

static void add_number(struct text *out, uint64_t number, size_t size)
{
    number = htole64(number);
    text_add_bytes(out, &number, size);
}

static void add_event(struct text *out, unsigned number)
{
    static const uint64_t integers[] = {0, 1, 7, 5000, UINT64_MAX, INT64_MAX, 1ULL << 63};
    static const double reals[] = {0, -1.5, 1e300, NAN, INFINITY};
    static const char *const strings[] = {"", "EUR/USD", "E*", "\xff\x1b", "\xc3\xa9"};
    const char *string = strings[number % COUNT_OF(strings)];
    uint64_t real;
    memcpy(&real, &reals[number % COUNT_OF(reals)], sizeof(real));

    add_number(out, number % 4, 1);
    add_number(out, number * 600, 8);
    add_number(out, 10 + number % 3 / 2, 1);
    if (number % 4 != 3) {
        add_number(out, number / 5, 1);
        add_number(out, integers[number % COUNT_OF(integers)], 8);
        add_number(out, integers[number / 3 % COUNT_OF(integers)], 8);
        add_number(out, real, 8);
        add_number(out, number / 4 % 2, 2);
        add_number(out, number % 3, 1);
        add_number(out, number, number % 3);
    }
    text_add_bytes(out, string, strlen(string) + 1);
}

static void write_stream(void)
{
    struct text stream = {0};
    for (unsigned packet = 0, number = 0; packet < PACKETS; packet++) {
        struct text events = {0};
        add_number(&stream, number * 600, 8);
        for (unsigned i = 0; i < EVENTS_IN_PACKET; i++)
            add_event(&events, number++);
        add_number(&stream, number * 600, 8);
        add_number(&stream, 8 * (33 + events.length), 8);
        add_number(&stream, packet / 2, 8);
        add_number(&stream, packet, 1);
        text_add_bytes(&stream, events.data, events.length);
        text_free(&events);
    }
    scratch_write("stream", stream.data, stream.length);
    text_free(&stream);
}

static struct item copy_of(struct item item)
{
    void *memory = malloc(item.event ? event_copy_size(item.event) : sizeof(*item.notice));
    require(memory, "out of memory");
    if (item.event)
        return (struct item){.event = event_copy(memory, item.event)};
    require(!item.notice->message, item.notice->message);
    return (struct item){.notice = memcpy(memory, item.notice, sizeof(*item.notice))};
}

const struct sample_trace *sample_trace(void)
{
    static struct sample_trace sample;
    if (sample.cursor)
        return &sample;

    const char *folder = scratch_folder();
    struct error error;
    struct item item;
    scratch_write("metadata", metadata, strlen(metadata));
    write_stream();
    require_success(cursor_open(&sample.cursor, &folder, 1, &error), &error);
    require_success(class_list_add_cursor(&sample.classes, sample.cursor, &error), &error);
    while (cursor_next(sample.cursor, &item, &error) > 0)
        require(array_push(&sample.items, copy_of(item)), "out of memory");
    require(sample.items.count == PACKETS * EVENTS_IN_PACKET + 1, "the sample is misread");
    return &sample;
}
