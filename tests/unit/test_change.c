/* Seeded pairs of runs, fed straight to the comparison. CHANGE_PAIRS=2000 measures the rates. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/diff/change.h"
#include "analysis/diff/student.h"
#include "unit.h"

enum {
    HOPS = 3,
    SLOWED_HOP = 1,
    USUAL_PAIRS = 60
};

struct source {
    uint64_t seed;
    double memory[HOPS];
};

/* Returns the next duration of a hop, in units of 10 us. `memory` is the hop's own. */
typedef double shape(struct source *source, double *memory);

static double uniform(struct source *source)
{
    source->seed = source->seed * UINT64_C(6364136223846793005) + 1;
    return ((double)(source->seed >> 11) + 0.5) / 0x1p53;
}

static double normal(struct source *source)
{
    double radius = sqrt(-2 * log(uniform(source)));
    return radius * cos(2 * M_PI * uniform(source));
}

#define SHAPE(name) \
    static double name(struct source *source, __attribute__((unused)) double *memory)

SHAPE(skewed)
{
    return exp(0.4 * normal(source));
}

SHAPE(heavy_tailed)
{
    return pow(uniform(source), -1 / 1.3);
}

/* The median falls in the gap between the two modes. */
SHAPE(bimodal)
{
    double mode = uniform(source) < 0.5 ? 1 : 8;
    return mode * exp(0.1 * normal(source));
}

/* The median falls on the edge between two ticks. */
SHAPE(quantised)
{
    return floor(4 * exp(0.4 * normal(source))) / 4;
}

SHAPE(wandering)
{
    *memory = 0.9 * *memory + sqrt(1 - 0.9 * 0.9) * normal(source);
    return exp(0.4 * *memory);
}

/* A server that is busy 80% of the time. */
SHAPE(queued)
{
    *memory = fmax(*memory + log(uniform(source)) / 0.8, 0);
    return *memory -= log(uniform(source));
}

/* One flow in 500 stalls, and some 40 wait behind it. */
SHAPE(stalling)
{
    *memory = fmax(*memory - 2, 0) + (uniform(source) < 0.002 ? 80 : 0);
    return *memory + exp(0.2 * normal(source));
}

static const struct {
    const char *name;
    shape *draw;
} shapes[] = {
    {"skewed", skewed},       {"heavy-tailed", heavy_tailed}, {"bimodal", bimodal},
    {"quantised", quantised}, {"wandering", wandering},       {"queued", queued},
    {"stalling", stalling},
};

struct run {
    struct blocks blocks;
    struct distribution series[HOPS + 1];
};

struct recipe {
    shape *draw;
    size_t flows;  /* that arrive, at random, in the run's time */
    double slowed; /* SLOWED_HOP takes this much longer */
    double lost;   /* this part of the flows is never completed */
};

static void make_run(struct run *run, struct source *source, struct recipe recipe)
{
    assert_true(blocks_start(&run->blocks, HOPS));
    uint64_t started = 0;
    for (double now = 0; (now -= log(uniform(source))) < (double)recipe.flows;) {
        int64_t times[HOPS + 1] = {llround(now * 1e6)};
        for (size_t i = 0; i < HOPS; i++)
            times[i + 1] = times[i] + llround(1e4 * recipe.draw(source, &source->memory[i]) *
                                              (i == SLOWED_HOP ? 1 + recipe.slowed : 1));
        started++;
        if (uniform(source) >= recipe.lost)
            assert_true(blocks_add(&run->blocks, times, started));
    }
    for (size_t i = 0; i <= HOPS; i++)
        assert_true(distribution_start(&run->series[i], &run->blocks, i));
}

static void free_run(struct run *run)
{
    for (size_t i = 0; i <= HOPS; i++)
        distribution_free(&run->series[i]);
    blocks_free(&run->blocks);
}

/* The parts of the pairs in which each thing happened. */
struct rates {
    double any_change;                           /* in the whole report */
    double found;                                /* the report calls SLOWED_HOP slower */
    double rose[ALL_FIGURES], fell[ALL_FIGURES]; /* the total's, as a lone threshold sees it */
};

static void tally(struct rates *rates, const struct run *old, const struct run *new, double weight)
{
    bool any_change = false, found = false;
    for (size_t i = 0; i <= HOPS; i++) {
        for (enum figure figure = 0; figure < REPORTED_FIGURES; figure++) {
            double chance = FALSE_ALARM_CHANCE / (REPORTED_FIGURES * (HOPS + 1));
            struct change change =
                change_estimate(&old->series[i], &new->series[i], figure, chance);
            any_change |= change.verdict == VERDICT_HIGHER || change.verdict == VERDICT_LOWER;
            found |= i == SLOWED_HOP && change.verdict == VERDICT_HIGHER;
        }
    }
    rates->any_change += weight * any_change;
    rates->found += weight * found;
    for (enum figure figure = 0; figure < ALL_FIGURES; figure++) {
        struct change change =
            change_estimate(&old->series[HOPS], &new->series[HOPS], figure, THRESHOLD_ALARM_CHANCE);
        rates->rose[figure] += weight * (change.verdict == VERDICT_HIGHER);
        rates->fell[figure] += weight * (change.verdict == VERDICT_LOWER);
    }
}

static struct rates measure(struct recipe old, struct recipe new, size_t fewer_pairs_by)
{
    const char *asked = getenv("CHANGE_PAIRS");
    size_t pairs = (asked ? strtoul(asked, NULL, 10) : USUAL_PAIRS) / fewer_pairs_by;
    struct source source = {.seed = old.flows + 7 * new.flows};
    struct rates rates = {0};
    for (size_t pair = 0; pair < pairs; pair++) {
        struct run runs[2];
        make_run(&runs[0], &source, old);
        make_run(&runs[1], &source, new);
        tally(&rates, &runs[0], &runs[1], 1 / (double)pairs);
        free_run(&runs[0]);
        free_run(&runs[1]);
    }
    return rates;
}

static double worst_threshold(const struct rates *rates, bool with_count)
{
    double worst = 0;
    for (enum figure figure = 0; figure < ALL_FIGURES; figure++)
        if (figure != FIGURE_COUNT || with_count)
            worst = fmax(worst, fmax(rates->rose[figure], rates->fell[figure]));
    return worst;
}

TEST(equal_runs_raise_at_most_5_percent_false_alarms)
{
    static const size_t sizes[][2] = {{200, 200}, {1500, 1500}, {300, 3000}};
    const size_t size_count = COUNT_OF(sizes);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct rates all = {0};
        for (size_t j = 0; j < size_count; j++) {
            struct rates rates = measure((struct recipe){shapes[i].draw, sizes[j][0]},
                                         (struct recipe){shapes[i].draw, sizes[j][1]}, 1);
            bool equally_long = sizes[j][0] == sizes[j][1];
            print_message("%-12s %4zu and %4zu flows: report %.1f%%, worst threshold %.1f%%\n",
                          shapes[i].name, sizes[j][0], sizes[j][1], 100 * rates.any_change,
                          100 * worst_threshold(&rates, equally_long));
            all.any_change += rates.any_change / (double)size_count;
            for (enum figure figure = 0; figure < ALL_FIGURES; figure++) {
                bool counts = figure != FIGURE_COUNT || equally_long;
                all.rose[figure] += counts * rates.rose[figure] / (double)size_count;
                all.fell[figure] += counts * rates.fell[figure] / (double)size_count;
            }
        }
        assert_true(all.any_change <= FALSE_ALARM_CHANCE);
        assert_true(worst_threshold(&all, true) <= FALSE_ALARM_CHANCE);
    }
}

TEST(long_equal_runs_raise_few_false_alarms_too)
{
    double alarms = 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct recipe recipe = {shapes[i].draw, 100000};
        double rate = measure(recipe, recipe, USUAL_PAIRS).any_change;
        print_message("%-12s 100000 flows: report %.1f%%\n", shapes[i].name, 100 * rate);
        alarms += rate;
    }
    assert_true(alarms <= 1);
}

TEST(a_hop_made_20_percent_slower_is_found)
{
    /* Where neighbouring flows are alike, it takes more of them. */
    static const size_t needed[COUNT_OF(shapes)] = {500, 2000, 300, 1000, 8000, 200000, 3000};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct rates rates = measure((struct recipe){shapes[i].draw, needed[i]},
                                     (struct recipe){shapes[i].draw, needed[i], .slowed = 0.2},
                                     1 + needed[i] / 8000);
        print_message("%-12s %5zu flows: found %.1f%%\n", shapes[i].name, needed[i],
                      100 * rates.found);
        assert_true(rates.found >= 0.9);
    }
}

TEST(a_tail_that_has_plainly_moved_is_found_in_runs_too_short_to_bound_it)
{
    struct rates rates =
        measure((struct recipe){skewed, 150}, (struct recipe){skewed, 150, .slowed = 9}, 2);
    assert_true(rates.rose[FIGURE_P99_9] > 0.9);
    assert_true(rates.rose[FIGURE_MAX] > 0.9);
    assert_true(rates.rose[FIGURE_MIN] > 0.9);
    assert_true(rates.rose[FIGURE_STDEV] > 0.9);
}

TEST(a_tail_that_has_plainly_moved_is_found_despite_a_few_long_stalls)
{
    struct rates rates =
        measure((struct recipe){stalling, 3000}, (struct recipe){stalling, 3000, .slowed = 199}, 2);
    assert_true(rates.rose[FIGURE_P99] > 0.9);
}

TEST(flows_that_stop_on_the_way_are_told_from_chance_arrivals)
{
    struct rates rates =
        measure((struct recipe){skewed, 1000}, (struct recipe){skewed, 1000, .lost = 0.1}, 1);
    assert_true(rates.fell[FIGURE_COUNT] > 0.85);
}

TEST(blocks_add_up_to_the_figures_of_the_whole_run)
{
    struct source source = {.seed = 1};
    struct figures whole = {0};
    struct blocks blocks;
    assert_true(blocks_start(&blocks, 1));
    for (uint64_t i = 0; i < 40000; i++) {
        int64_t times[] = {0, llround(1e4 * normal(&source))};
        assert_true(figures_add(&whole, times[1]) && blocks_add(&blocks, times, i + 1));
    }
    struct distribution joined;
    assert_true(distribution_start(&joined, &blocks, 0));
    assert_in_range(blocks.count, MOST_BLOCKS / 2, MOST_BLOCKS);
    assert_true(fabs(figures_stdev(&joined.all) - figures_stdev(&whole)) < 1e-6);
    for (unsigned per_mille = 0; per_mille <= 1000; per_mille += 50)
        assert_true(figures_percentile(&joined.all, per_mille) ==
                    figures_percentile(&whole, per_mille));
    distribution_free(&joined);
    blocks_free(&blocks);
    figures_free(&whole);
}

TEST(student_limits_are_those_of_the_tables)
{
    assert_true(fabs(student_limit(0.05, 1) - 12.706) < 1e-3);
    assert_true(fabs(student_limit(0.05, 15) - 2.131) < 1e-3);
    assert_true(fabs(student_limit(0.001, 30) - 3.646) < 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_runs_raise_at_most_5_percent_false_alarms),
        cmocka_unit_test(long_equal_runs_raise_few_false_alarms_too),
        cmocka_unit_test(a_hop_made_20_percent_slower_is_found),
        cmocka_unit_test(a_tail_that_has_plainly_moved_is_found_in_runs_too_short_to_bound_it),
        cmocka_unit_test(a_tail_that_has_plainly_moved_is_found_despite_a_few_long_stalls),
        cmocka_unit_test(flows_that_stop_on_the_way_are_told_from_chance_arrivals),
        cmocka_unit_test(blocks_add_up_to_the_figures_of_the_whole_run),
        cmocka_unit_test(student_limits_are_those_of_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
