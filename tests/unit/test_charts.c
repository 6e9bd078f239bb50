#include "unit.h"

#include <stdlib.h>

#include "render/chart_json.h"

enum {
    SAMPLES = 20000
};

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void assert_near(int64_t found, int64_t wanted)
{
    assert_true(llabs(found - wanted) <= wanted / 31);
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 24;
}

TEST(each_slice_has_the_figures_of_its_own_times_in_whatever_order_they_came)
{
    static int64_t times[SAMPLES], durations[SAMPLES], inside[SAMPLES];
    struct timeline timeline = {0};
    uint64_t seed = 1;
    for (int64_t i = 0; i < SAMPLES; i++) {
        /* The span grows at both ends, and on both sides of 0. */
        times[i] = (int64_t)(next_random(&seed) % (uint64_t)(1 + i * i)) - i * i / 3;
        durations[i] = (int64_t)(next_random(&seed) >> i % 40);
        assert_true(timeline_add(&timeline, times[i], durations[i]));
    }
    size_t length = timeline_length(&timeline), counted = 0;
    assert_true(length > TIMELINE_SLICES / 2 && length <= TIMELINE_SLICES);

    for (size_t index = 0; index < length; index++) {
        size_t count = 0;
        for (size_t i = 0; i < SAMPLES; i++)
            if ((size_t)((times[i] - timeline_begin(&timeline)) >> timeline.shift) == index)
                inside[count++] = durations[i];
        struct timeline_slice slice = timeline_slice(&timeline, index);
        assert_int_equal(slice.count, count);
        counted += count;
        if (!count)
            continue;
        qsort(inside, count, sizeof(*inside), compare_durations);
        assert_true(slice.max == inside[count - 1]);
        assert_near(slice.p50, inside[(count + 1) / 2 - 1]);
        assert_near(slice.p99, inside[(count * 99 + 99) / 100 - 1]);
    }
    assert_int_equal(counted, SAMPLES);
    timeline_free(&timeline);
}

TEST(a_timeline_spans_the_least_and_greatest_of_times_and_durations)
{
    struct timeline timeline = {0};
    assert_true(timeline_add(&timeline, INT64_MAX, INT64_MAX));
    assert_true(timeline_add(&timeline, INT64_MIN, INT64_MIN));
    assert_int_equal(timeline_length(&timeline), TIMELINE_SLICES);
    assert_true(timeline_begin(&timeline) == INT64_MIN);
    assert_true(timeline_slice(&timeline, 0).p50 == INT64_MIN);
    assert_true(timeline_slice(&timeline, TIMELINE_SLICES - 1).p50 == INT64_MAX);
    timeline_free(&timeline);
}

TEST(a_slice_in_which_nothing_happened_is_null)
{
    struct timeline timeline = {0};
    struct text text = {0};
    chart_json_timeline(&(struct json){.out = &text}, &timeline);
    assert_string_equal(text_string(&text), "\"timeline\": null");

    text.length = 0;
    assert_true(timeline_add(&timeline, 12, 900) && timeline_add(&timeline, 10, 7));
    chart_json_timeline(&(struct json){.out = &text}, &timeline);
    assert_string_equal(text_string(&text),
                        "\"timeline\": {\"begin\": 10, \"width\": 1, "
                        "\"slices\": [[1, 7, 7, 7], null, [1, 900, 900, 900]]}");
    timeline_free(&timeline);
    text_free(&text);
}

TEST(a_curve_passes_through_the_figures_of_the_tables)
{
    static const struct {
        const char *one_in;
        unsigned per_mille;
    } points[] = {{"1", 0}, {"2", 500}, {"10", 900}, {"100", 990}, {"1000", 999}};
    struct figures figures = {0};
    uint64_t seed = 2;
    for (int i = 0; i < SAMPLES; i++)
        assert_true(figures_add(&figures, (int64_t)(next_random(&seed) >> i % 20) - 5000));
    struct text curve = {0}, wanted = {0};
    chart_json_curve(&(struct json){.out = &curve}, &figures);

    for (size_t i = 0; i < COUNT_OF(points); i++) {
        wanted.length = 0;
        text_format(&wanted, "[%s, %lld]", points[i].one_in,
                    (long long)figures_percentile(&figures, points[i].per_mille));
        assert_non_null(strstr(text_string(&curve), text_string(&wanted)));
    }
    wanted.length = 0;
    text_format(&wanted, "[22500, %lld]]", (long long)figures.max);
    assert_non_null(strstr(text_string(&curve), text_string(&wanted)));
    figures_free(&figures);
    text_free(&curve);
    text_free(&wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_slice_has_the_figures_of_its_own_times_in_whatever_order_they_came),
        cmocka_unit_test(a_timeline_spans_the_least_and_greatest_of_times_and_durations),
        cmocka_unit_test(a_slice_in_which_nothing_happened_is_null),
        cmocka_unit_test(a_curve_passes_through_the_figures_of_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
