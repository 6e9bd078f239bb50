#include "unit.h"

#include <math.h>
#include <string.h>

#include "analysis/figures.h"
#include "analysis/key_table.h"
#include "base/pool.h"

static void fill(struct figures *figures, int64_t duration, unsigned times)
{
    while (times--)
        assert_true(figures_add(figures, duration));
}

TEST(a_percentile_is_within_a_thousandth_at_every_size_and_sign)
{
    for (unsigned shift = 0; shift < 62; shift++) {
        int64_t power = INT64_C(1) << shift;
        const int64_t durations[] = {power, power - 1, power + power / 512 - 1, -power, 1 - power};
        for (size_t i = 0; i < COUNT_OF(durations); i++) {
            struct figures figures = {0};
            fill(&figures, INT64_MIN, 300);
            fill(&figures, durations[i], 1);
            fill(&figures, INT64_MAX, 301);
            double off = (double)(figures_percentile(&figures, 500) - durations[i]);
            assert_true(fabs(off) <= fabs((double)durations[i]) / 1000);
            assert_true(figures_percentile(&figures, 0) == INT64_MIN);
            assert_true(figures_percentile(&figures, 1000) == INT64_MAX);
            figures_free(&figures);
        }
    }
}

TEST(a_small_spread_survives_a_large_mean)
{
    struct figures figures = {0};
    for (int i = 0; i < 1000; i++)
        fill(&figures, INT64_C(1000000000000) + (i % 2 ? 1 : -1), 1);
    assert_true(figures_mean(&figures) == 1e12);
    assert_true(fabs(figures_stdev(&figures) - sqrt(1000.0 / 999)) < 1e-9);
    figures_free(&figures);
}

struct numbered {
    struct key_entry entry;
    uint64_t word;
};

static const struct key *key_of(struct key *key, uint64_t number)
{
    key_clear(key);
    assert_true(key_add(key, &(struct value){VALUE_UNSIGNED, .unsigned_integer = number}));
    return key;
}

TEST(queues_keep_their_order_as_the_table_grows)
{
    enum {
        KEYS = 5000
    };
    static struct numbered items[3][KEYS];
    struct key_table table = {0};
    struct key key = {0};
    for (size_t age = 0; age < 3; age++) {
        for (uint64_t i = 0; i < KEYS; i++) {
            key_entry_set(&items[age][i].entry, key_of(&key, i << 30));
            assert_true(key_table_add(&table, &items[age][i].entry));
        }
    }
    for (size_t i = 0; i < KEYS; i++)
        key_table_remove(&table, &items[i % 3][i].entry);

    for (uint64_t i = 0; i < KEYS; i++) {
        const struct key_entry *newest = key_table_find(&table, key_of(&key, i << 30));
        assert_ptr_equal(newest, &items[i % 3 == 2 ? 1 : 2][i]);
        assert_ptr_equal(newest->next_equal, &items[i % 3 == 0 ? 1 : 0][i]);
    }
    assert_null(key_table_find(&table, key_of(&key, 1)));
    assert_ptr_equal(table.oldest, &items[0][1]);
    assert_int_equal(table.count, 2 * KEYS);
    key_table_free(&table);
    key_free(&key);
}

TEST(a_steady_load_takes_no_new_memory)
{
    struct pool pool = {0};
    size_t slabs = 0;
    for (int round = 0; round < 3; round++) {
        for (size_t size = 1; size < 5000000; size += size / 4 + 1) {
            uint8_t grade;
            void *block = pool_take(&pool, size, &grade);
            assert_non_null(block);
            memset(block, round, size);
            pool_give_back(&pool, block, grade);
        }
        slabs = round ? slabs : pool.slabs.count;
        assert_int_equal(pool.slabs.count, slabs);
    }
    pool_free(&pool, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_percentile_is_within_a_thousandth_at_every_size_and_sign),
        cmocka_unit_test(a_small_spread_survives_a_large_mean),
        cmocka_unit_test(queues_keep_their_order_as_the_table_grows),
        cmocka_unit_test(a_steady_load_takes_no_new_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
