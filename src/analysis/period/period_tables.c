#include "analysis/period/period_tables.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_FOR_PAIR_STDEV = 3 /* as in lttng-analyses */
};

bool measure_add(struct measure *measure, int64_t value, uint64_t *room)
{
    if (*room) {
        --*room;
        if (!array_push(&measure->values, value))
            return false;
    }
    return figures_add(&measure->figures, value);
}

static void measure_free(struct measure *measure)
{
    figures_free(&measure->figures);
    free(measure->values.items);
}

static int64_t share_of(int64_t part, int64_t whole)
{
    double share =
        whole > 0 && part > 0 ? 100 * SHARE_PER_PERCENT * (double)part / (double)whole : 0;
    return share < 0x1p62 ? (int64_t)(share + 0.5) : INT64_C(1) << 62;
}

bool period_row_add_ancestor(struct period_row *row, const struct instance *ancestor,
                             uint64_t *room)
{
    size_t count = ancestor->period->descendant_count;
    if (!count)
        return true;
    if (!row->pairs && !(row->pairs = calloc(count, sizeof(*row->pairs))))
        return false;

    int64_t duration = instance_duration(ancestor);
    row->ancestor_count++;
    row->ancestor_time += (double)duration;
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &ancestor->tallies[i];
        struct measure *measures = row->pairs[i].measures;
        if (tally->count &&
            (!measure_add(&measures[MEASURE_TIME], tally->time, room) ||
             !measure_add(&measures[MEASURE_SHARE], share_of(tally->time, duration), room) ||
             !measure_add(&measures[MEASURE_COUNT], (int64_t)tally->count, room)))
            return false;
    }
    return true;
}

void period_rows_free(struct period_row *rows, const struct period_set *set)
{
    for (size_t i = 0; rows && i < set->periods.count; i++) {
        measure_free(&rows[i].durations);
        for (size_t j = 0; rows[i].pairs && j < set->periods.items[i]->descendant_count; j++)
            for (int kind = 0; kind < MEASURE_KINDS; kind++)
                measure_free(&rows[i].pairs[j].measures[kind]);
        free(rows[i].pairs);
    }
}

static void add_tally(struct tally *sum, struct tally more)
{
    sum->count += more.count;
    if (__builtin_add_overflow(sum->time, more.time, &sum->time))
        sum->time = more.time > 0 ? INT64_MAX : INT64_MIN;
}

void instance_tally_in_parent(const struct instance *child)
{
    const struct period *period = child->period;
    struct tally *tallies = &child->parent->tallies[period->index - period->parent->index - 1];
    add_tally(tallies, (struct tally){1, instance_duration(child)});
    for (size_t i = 0; i < period->descendant_count; i++)
        add_tally(&tallies[1 + i], child->tallies[i]);
}

struct sample sample_of_pair(const struct period_row *row, size_t descendant,
                             enum measure_kind kind, bool with_zeros)
{
    const struct measure *measure = &row->pairs[descendant].measures[kind];
    return (struct sample){measure, with_zeros ? row->ancestor_count - measure->figures.count : 0,
                           kind, true};
}

struct ranking {
    const struct figures *figures;
    uint64_t passed, ranks[DIGEST_MAX + 1];
    double *found;
};

static void pass_values(void *context, int64_t value, uint64_t count)
{
    struct ranking *ranking = context;
    value = value < ranking->figures->min ? ranking->figures->min : value;
    value = value > ranking->figures->max ? ranking->figures->max : value;
    for (size_t i = 0; i < COUNT_OF(ranking->ranks); i++)
        if (ranking->ranks[i] > ranking->passed)
            ranking->found[i] = (double)value;
    ranking->passed += count;
}

/* The zeros take the first ranks. */
static void find_ranks(struct digest *digest, const struct sample *sample)
{
    static const unsigned per_mille[DIGEST_MAX + 1] = {0, 500, 900, 990, 999, 1000};
    const struct figures *figures = &sample->measure->figures;
    struct ranking ranking = {figures, sample->zeros, .found = digest->figures};
    for (size_t i = 0; i < COUNT_OF(per_mille); i++)
        ranking.ranks[i] = i ? (digest->count * per_mille[i] + 999) / 1000 : 1;
    histogram_visit(&figures->histogram, pass_values, &ranking);
    for (size_t i = 0; figures->count && i < COUNT_OF(per_mille); i++) {
        if (ranking.ranks[i] == digest->count)
            digest->figures[i] = (double)figures->max;
        else if (ranking.ranks[i] == sample->zeros + 1)
            digest->figures[i] = (double)figures->min;
    }
}

struct digest sample_digest(const struct sample *sample)
{
    const struct figures *figures = &sample->measure->figures;
    struct digest digest = {figures->count + sample->zeros, figures->sum / sample_scale(sample)};
    find_ranks(&digest, sample);

    double count = (double)digest.count, squares = figures->squared_deviations;
    if (figures->count)
        squares += figures->sum * figures_mean(figures) * (double)sample->zeros / count;
    bool has_stdev = digest.count >= (sample->is_of_pair ? LEAST_FOR_PAIR_STDEV : 2);
    digest.figures[DIGEST_MEAN] = digest.count ? figures->sum / count : 0;
    digest.figures[DIGEST_STDEV] = has_stdev ? sqrt(squares / (count - 1)) : NAN;
    for (int i = 0; i < DIGEST_FIGURES; i++)
        digest.figures[i] = digest.count ? digest.figures[i] / sample_scale(sample) : NAN;
    return digest;
}
