/* The rule engine as a live source uses it. The events are the sample trace's, at other times. */
#include <inttypes.h>
#include <stdlib.h>

#include "../fuzz/sample_trace.h"
#include "analysis/rule/rule_engine.h"
#include "analysis/rule/rule_file.h"
#include "base/text.h"
#include "unit.h"

enum {
    MOST_RULES = 16
};

/* Writes down, rule by rule, all that the observer is told. */
struct witness {
    struct rule_set set;
    struct rule_engine *engine;
    struct text told[MOST_RULES];
    struct error error;
};

static int write_down(struct witness *witness, const char *what, const struct violation *violation)
{
    struct text *out = &witness->told[violation->rule];
    text_format(out, "%s %" PRId64 "-%" PRId64 " = %g%s of", what, violation->begin, violation->end,
                violation->value, violation->uncertain ? "?" : "");
    size_t length = 0;
    for (const struct chain *chain = violation->chain; chain; chain = chain->previous, length++)
        text_format(out, " %" PRId64, chain_event(chain)->time);
    assert_int_equal(length, violation->length);
    text_add(out, ";");
    return 0;
}

static int on_certain(void *witness, const struct violation *violation,
                      __attribute__((unused)) struct error *error)
{
    return write_down(witness, "certain", violation);
}

static int on_concluded(void *witness, const struct violation *violation,
                        __attribute__((unused)) struct error *error)
{
    return write_down(witness, "concluded", violation);
}

static void begin(struct witness *witness, const char *rules, uint64_t max_open)
{
    *witness = (struct witness){0};
    struct rule_observer observer = {on_certain, on_concluded, witness};
    if (rule_file_parse(&witness->set, "rules", rules, strlen(rules), &witness->error) < 0 ||
        rule_set_resolve(&witness->set, &witness->error) < 0 ||
        rule_engine_create(&witness->engine, &witness->set, (struct flow_limits){5, max_open},
                           observer, &witness->error) < 0)
        fail_msg("%s", witness->error.message);
}

static void end(struct witness *witness)
{
    rule_engine_free(witness->engine);
    rule_set_free(&witness->set);
    for (size_t i = 0; i < MOST_RULES; i++)
        text_free(&witness->told[i]);
}

static void offer(struct witness *witness, struct item item)
{
    assert_int_equal(rule_engine_offer(witness->engine, &item, &witness->error), 0);
}

/* The sample's events are a:x, a:y, b:z and another b:z in turn. The first five share an id. */
static void offer_event(struct witness *witness, size_t number, int64_t time)
{
    struct event event = *sample_trace()->items.items[number].event;
    event.time = time;
    offer(witness, (struct item){.event = &event});
}

static void advance(struct witness *witness, int64_t time)
{
    assert_int_equal(rule_engine_advance(witness->engine, time, &witness->error), 0);
}

/* Checks what the first rule was told since the last call. */
static void assert_told(struct witness *witness, const char *expected)
{
    assert_string_equal(text_string(&witness->told[0]), expected);
    witness->told[0].length = 0;
}

TEST(a_deadline_is_reported_as_soon_as_time_passes_it)
{
    struct witness witness;
    begin(&witness, "flow f = a:x -> a:y(id) -> b:z(id)\nrule r: f unfinished after 50ns", 100);
    offer_event(&witness, 0, 100);
    offer_event(&witness, 1, 110);
    advance(&witness, 150);
    assert_told(&witness, "");
    advance(&witness, 151);
    assert_told(&witness, "certain 100-150 = 0 of 110 100;concluded 100-150 = 0 of 110 100;");
    end(&witness);
}

TEST(a_silence_is_certain_long_before_it_ends)
{
    struct witness witness;
    begin(&witness, "rule r: a:x silent for 50ns", 100);
    offer_event(&witness, 0, 100);
    advance(&witness, 150);
    assert_told(&witness, "");
    advance(&witness, 151);
    assert_told(&witness, "certain 100-151 = 51 of 100;");
    advance(&witness, 800);
    assert_told(&witness, "");
    offer_event(&witness, 0, 900);
    assert_told(&witness, "concluded 100-900 = 800 of 900 100;");
    end(&witness);
}

TEST(a_window_is_judged_when_it_closes)
{
    struct witness witness;
    begin(&witness, "flow f = a:x -> a:y(id)\nrule r: f.mean > 5ns over 100ns", 100);
    offer_event(&witness, 0, 1000);
    offer_event(&witness, 1, 1010);
    advance(&witness, 1099);
    assert_told(&witness, "");
    advance(&witness, 1100);
    assert_told(&witness,
                "certain 1000-1100 = 10 of 1010 1000;concluded 1000-1100 = 10 of 1010 1000;");
    end(&witness);
}

TEST(a_maximum_is_certain_before_its_window_closes)
{
    struct witness witness;
    begin(&witness, "flow f = a:x -> a:y(id)\nrule r: f.max > 5ns over 100ns", 100);
    offer_event(&witness, 0, 1000);
    offer_event(&witness, 1, 1010);
    assert_told(&witness, "certain 1000-1010 = 10 of 1010 1000;");
    offer_event(&witness, 1, 1020);
    advance(&witness, 1100);
    assert_told(&witness, "concluded 1000-1100 = 20 of 1020 1000;");
    end(&witness);
}

enum pace {
    ONLY_AT_THE_END,
    AFTER_EVERY_EVENT,
    EVERY_NANOSECOND,
};

static void play(struct witness *witness, unsigned seed, enum pace pace)
{
    static const char rules[] = "flow f = a:x -> a:y(id) -> b:z(id) within 90ns\n"
                                "flow g = a:* at qty -> b:z fifo\n"
                                "rule a: f > 30ns\n"
                                "rule b: f.p50 >= 20ns over 70ns\n"
                                "rule c: f.count > 1 over 200ns\n"
                                "rule d: f.min < 40ns\n"
                                "rule e: f unfinished after 60ns\n"
                                "rule f: f unfinished after 15ns\n"
                                "rule g: g unfinished after 4us\n"
                                "rule h: b:z[qty > 1]\n"
                                "rule i: a:y silent for 25ns\n";
    begin(witness, rules, seed % 2 ? 3 : 100);
    int64_t now = 0;
    for (unsigned i = 0; i < 2000; i++) {
        int64_t next = now + rand_r(&seed) % 4 * (rand_r(&seed) % 8);
        while (pace == EVERY_NANOSECOND && now < next)
            advance(witness, ++now);
        now = next;
        if (rand_r(&seed) % 40 == 0) {
            struct notice loss = {.is_loss = true, .begin = now, .end = now + rand_r(&seed) % 30};
            offer(witness, (struct item){.notice = &loss});
            continue;
        }
        /* Classes appear one by one. */
        offer_event(witness, (size_t)rand_r(&seed) % (i < 120 ? 1 + i / 10 : 12), now);
        if (pace != ONLY_AT_THE_END)
            advance(witness, now);
    }
    advance(witness, now);
    assert_int_equal(rule_engine_finish(witness->engine, &witness->error), 0);
}

TEST(answers_do_not_depend_on_how_often_time_is_advanced)
{
    for (unsigned seed = 0; seed < 40; seed++) {
        struct witness afterwards, live;
        play(&afterwards, seed, ONLY_AT_THE_END);
        for (enum pace pace = AFTER_EVERY_EVENT; pace <= EVERY_NANOSECOND; pace++) {
            play(&live, seed, pace);
            for (size_t i = 0; i < live.set.rules.count; i++) {
                struct rule_counts one = rule_engine_counts(afterwards.engine, i),
                                   other = rule_engine_counts(live.engine, i);
                assert_true(one.violations > 0);
                assert_int_equal(one.judged, other.judged);
                assert_int_equal(one.unwatched, other.unwatched);
                assert_string_equal(text_string(&afterwards.told[i]), text_string(&live.told[i]));
            }
            end(&live);
        }
        end(&afterwards);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadline_is_reported_as_soon_as_time_passes_it),
        cmocka_unit_test(a_silence_is_certain_long_before_it_ends),
        cmocka_unit_test(a_window_is_judged_when_it_closes),
        cmocka_unit_test(a_maximum_is_certain_before_its_window_closes),
        cmocka_unit_test(answers_do_not_depend_on_how_often_time_is_advanced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
