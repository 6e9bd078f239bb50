#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/record.h"
#include "collector/collector.h"
#include "collector/field_names.h"
#include "output/framer.h"

TEST(a_field_is_named_after_its_last_identifier)
{
    static const char *const cases[][2] = {
        {"msg->book.px[i][j]", "px"},
        {"(total, a + b)", "total"},
        {"(a + b) * 2", "b"},
        {"*(unsigned *)(base + offset)", "offset"},
        {"(uint64_t)5", ""},
        {"queue.size()", "size"},
        {"(*handler)(request)", "handler"},
        {"std::get<0>(pair)", "get"},
        {"a < b", "b"},
        {"static_cast<long>(order.id)", "id"},
        {"eosin_text(order->symbol, length)", "symbol"},
        {"eosin_enum(side, f(x, y))", "f"},
        {"1'000 + 0x1fU + 1.5e3f", ""},
        {"L\"wide\" \"text)\"", ""},
        {"nullptr", ""},
        {"gr\xc3\xb6\xc3\x9f", "gr____"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[FIELD_NAME_SIZE];
        field_name_of(name, (struct piece){cases[i][0], strchr(cases[i][0], '\0')});
        assert_string_equal(name, cases[i][1]);
    }
}

/* Two cycles to a nanosecond, with the rate changed by up to 500 ppm every second, as NTP may. */
static uint64_t slewed_ns(uint64_t cycles)
{
    uint64_t second = cycles / 2000000000, within = cycles % 2000000000 / 2;
    return 5000 + cycles / 2 + (second % 2 ? 1000000000 - within : within) / 2000;
}

TEST(the_clock_map_follows_a_slewed_clock_and_never_goes_back)
{
    static struct clock_map map;
    const uint64_t end = 20000000000;
    for (uint64_t cycles = 0; cycles <= end; cycles += 4000000)
        clock_map_add(&map, (struct clock_sample){cycles, slewed_ns(cycles)});

    struct clock_line line = {0};
    for (uint64_t cycles = 0, last = 0; cycles < end; cycles += 99991) {
        uint64_t ns = clock_map_ns(&map, &line, cycles);
        assert_in_range(ns, slewed_ns(cycles) - 2, slewed_ns(cycles) + 2);
        assert_true(ns >= last);
        last = ns;
    }
    assert_int_equal(clock_map_ns(&map, &line, end + 2000), slewed_ns(end) + 1000);
}

/* A sink that keeps only where each packet went. */
struct tally {
    struct sink sink;
    bool refuses;
    uint64_t ends[STREAM_COUNT]; /* each stream's latest time */
};

static int keep_no_metadata(struct sink *sink, __attribute__((unused)) const char *text,
                            __attribute__((unused)) size_t size, struct error *error)
{
    return ((struct tally *)sink)->refuses ? error_fail(error, "refused") : 0;
}

static int tally_packet(struct sink *sink, unsigned stream, const char *name,
                        const struct iovec *parts, int count, struct error *error)
{
    struct tally *tally = (struct tally *)sink;
    if (tally->refuses)
        return error_fail(error, "%s refused %d parts", name, count);
    const char *times = (const char *)parts[0].iov_base + 32;
    assert_true(load_u64(times) >= tally->ends[stream]);
    tally->ends[stream] = load_u64(times + 8);
    return 0;
}

static void do_nothing(__attribute__((unused)) struct sink *sink)
{
}

static void ignore(__attribute__((unused)) void *context, __attribute__((unused)) const char *note)
{
}

static const struct sink tally_sink = {keep_no_metadata, tally_packet, do_nothing, do_nothing};
static const struct notes no_notes = {ignore};

TEST(a_late_event_keeps_its_time_in_another_stream_while_there_is_one)
{
    struct tally tally = {tally_sink};
    struct framer *framer = framer_create(&tally.sink, &no_notes);
    struct trace_writer writer = {metadata_create(1, 0, NULL, 0), &framer->outlet,
                                  .packet_size = PACKET_SIZE};
    struct error error;
    assert_int_equal(trace_writer_begin(&writer, &error), 0);

    const struct identity process = {.pid = 1};
    const struct thread thread = {&process, .tid = 1};
    const struct kind kind = {.name = "a:b"};
    struct raw_event record = {.kind = &kind, .thread = &thread, .fields = ""};
    uint32_t id = metadata_add_event(writer.schema, &kind, false);
    for (record.time = 1000; record.time > 1000 - EVENT_STREAMS - 2; record.time--) {
        trace_writer_add(&writer, &record, id);
        trace_writer_flush(&writer, 0);
    }
    for (int i = 0; i < EVENT_STREAMS; i++)
        assert_int_equal(tally.ends[i], 1000 - i);
    assert_int_equal(writer.counts.events, EVENT_STREAMS + 2);
    assert_int_equal(writer.counts.late, EVENT_STREAMS + 1);
    assert_int_equal(writer.counts.moved, 2);
    trace_writer_free(&writer);
    framer_free(framer);
}

static void collect_puppet(struct collector *collector, const char *order)
{
    struct error error;
    assert_int_equal(collector_switch(collector, NULL, 0, collector->channels.items,
                                      collector->channels.count, &error),
                     0);
    pid_t child = fork();
    if (child == 0) {
        setenv(RUNTIME_VARIABLE, collector->runtime->path, 1);
        execl(PUPPET, PUPPET, order, NULL);
        _exit(1);
    }
    int status;
    for (; waitpid(child, &status, WNOHANG) == 0; usleep(1000))
        assert_true(collector_pass(collector, &error) > 0);
    assert_int_equal(status, 0);
    assert_int_equal(collector_stop(collector, &error), 0);
}

TEST(channels_share_a_program_and_do_not_hurt_each_other)
{
    char folder[] = "/dev/shm/eosin-test-XXXXXX";
    struct runtime runtime;
    struct collector *collector;
    struct error error;
    setenv(RUNTIME_VARIABLE, mkdtemp(folder), 1);
    assert_int_equal(runtime_create_private(&runtime, &no_notes, &error), 0);
    assert_int_equal(collector_create(&collector, &runtime, &no_notes, &error), 0);

    const char *shop[] = {"shop:*"}, *contexts[] = {"cpu_id"};
    const struct channel_config configs[] = {
        {.is_stored = true}, {.contexts = {contexts, 1}}, {.is_stored = true}};
    const struct event_rule rules[] = {
        {.patterns = {shop, 1}, .least_severe = LEVEL_MAX},
        {.filter = "code < -89", .least_severe = LEVEL_MAX},
        {.least_severe = LEVEL_MAX},
    };
    struct framer *framers[COUNT_OF(configs)];
    struct tally tallies[COUNT_OF(configs)] = {{tally_sink}, {tally_sink}, {tally_sink}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        struct channel *channel;
        framers[i] = framer_create(&tallies[i].sink, &no_notes);
        assert_int_equal(collector_add_channel(collector, &configs[i], &channel, &error), 0);
        assert_int_equal(channel_add_rule(channel, &rules[i], &error), 0);
        assert_int_equal(channel_begin(channel, &framers[i]->outlet, &error), 0);
    }
    tallies[2].refuses = true;
    collect_puppet(collector, "mixed 100");
    collector_free(collector);

    static const uint64_t events[] = {200, 10, 0}, lost[] = {0, 0, 300};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        assert_int_equal(framer_counts(framers[i]).events, events[i]);
        assert_int_equal(framer_counts(framers[i]).unwritten, lost[i]);
        framer_free(framers[i]);
    }
    runtime_close(&runtime);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_is_named_after_its_last_identifier),
        cmocka_unit_test(the_clock_map_follows_a_slewed_clock_and_never_goes_back),
        cmocka_unit_test(a_late_event_keeps_its_time_in_another_stream_while_there_is_one),
        cmocka_unit_test(channels_share_a_program_and_do_not_hurt_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
