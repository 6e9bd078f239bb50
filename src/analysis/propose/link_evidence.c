#include "analysis/propose/link_evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/flow/chain.h"

enum {
    LARGEST_ENUMERATION = 24,
    FEWEST_RECURRING_MATCHES = 12,
    FEWEST_FOR_QUEUE = 40,
    FEWEST_VALUES_FOR_ORDER = 8,
    DECOYS = 4,    /* other values that each match is held against */
    STRETCHES = 8, /* of the sample, in each of which the least lag is taken */
    SPARSENESS = 1000
};

static bool is_most(size_t part, size_t whole, double share)
{
    return (double)part >= share * (double)whole;
}

bool index_is_unique(const struct value_index *index)
{
    return is_most(index->distinct, index->count, 0.9);
}

static bool holds_addresses(const struct value_index *index)
{
    const struct column *column = index->first;
    return !column->is_text && column->greatest >= (column->is_hex ? 0x1p20 : 0x1p40);
}

/* Values so far apart are not shared by accident. */
static bool is_sparse(const struct value_index *index)
{
    const struct column *column = index->first;
    return column->is_text || column->greatest - column->least > SPARSENESS * (double)index->count;
}

bool index_may_identify(const struct value_index *index)
{
    const struct column *column = index->first;
    if (column->is_label || column->is_place || is_most(column->own_thread, index->count, 0.9))
        return false;
    if (holds_addresses(index))
        return index->distinct > 1;
    return index->distinct >= FEWEST_MATCHES &&
           (index->distinct > 4 || is_most(index->distinct, index->count, 0.5));
}

static double lag_between(const struct sample *sample, uint32_t earlier, uint32_t later)
{
    return (double)time_between(sample->events.items[earlier]->time,
                                sample->events.items[later]->time);
}

static void probe(struct evidence *evidence, uint32_t row)
{
    uint64_t value = value_index_at(evidence->to, row);
    uint32_t place = evidence->to->first->kind->rows.items[row];
    struct neighbours found = value_index_around(evidence->from, value, place);
    evidence->probes++;
    if (!found.before) {
        evidence->ahead += found.after != NULL;
        return;
    }
    double lag = lag_between(evidence->sample, found.before->place, place);
    const struct occurrence *sibling = value_index_around(evidence->to, value, place).before;
    evidence->matches[evidence->count++] = (struct match){row, found.before->owner, lag};
    evidence->fresh += !sibling || sibling->place < found.before->place;
    evidence->ahead +=
        found.after && lag_between(evidence->sample, place, found.after->place) < lag;
}

void evidence_gather(struct evidence *evidence, const struct sample *sample,
                     const struct value_index *from, const struct value_index *to)
{
    evidence->sample = sample;
    evidence->from = from;
    evidence->to = to;
    evidence->probes = evidence->count = evidence->fresh = evidence->ahead = 0;

    /* Probes come in neighbouring pairs, at uneven steps so as not to beat with the program's. */
    size_t rows = to->first->kind->rows.count, pairs = MOST_PROBES / 2, step = rows / pairs;
    for (size_t i = 0; i < rows && i < MOST_PROBES; i++) {
        size_t row = i;
        if (rows > MOST_PROBES)
            row = i / 2 * rows / pairs + (cell_scramble(i / 2) >> 8) % (step - 1) + i % 2;
        probe(evidence, (uint32_t)row);
    }
}

static int least_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double rank_among(double *numbers, size_t count, double share)
{
    qsort(numbers, count, sizeof(*numbers), least_first);
    return count ? numbers[(size_t)(share * (double)(count - 1))] : 0;
}

double evidence_median_lag(const struct evidence *evidence)
{
    double lags[MOST_PROBES];
    for (size_t i = 0; i < evidence->count; i++)
        lags[i] = evidence->matches[i].lag;
    return rank_among(lags, evidence->count, 0.5);
}

/* An event is nearer to its cause than to the latest with some other event's value. */
static bool beats_other_values(const struct evidence *evidence)
{
    const struct kind *from = evidence->from->first->kind, *to = evidence->to->first->kind;
    size_t trials = 0, wins = 0;
    for (size_t i = 0; i < DECOYS * evidence->count; i++) {
        const struct match *match = &evidence->matches[i / DECOYS];
        const struct match *other = &evidence->matches[(cell_scramble(i) >> 8) % evidence->count];
        uint64_t value = value_index_at(evidence->to, other->row);
        const struct occurrence *found =
            value_index_around(evidence->from, value, to->rows.items[match->row]).before;
        if (!found || value == value_index_at(evidence->to, match->row))
            continue;
        trials++;
        wins += found->place < from->rows.items[match->earlier_row];
    }
    return trials >= evidence->count / 4 && is_most(wins, trials, 0.85);
}

static double span_of(const struct sample *sample, const struct kind *kind)
{
    return lag_between(sample, kind->rows.items[0], kind->rows.items[kind->rows.count - 1]);
}

/* Takes the least number of each stretch, and returns how far apart this share of those lie. */
static double spread_of_floors(const double *numbers, size_t count, double share)
{
    size_t stretches = count < STRETCHES ? count : STRETCHES;
    double floors[STRETCHES];
    for (size_t i = 0; i < stretches; i++)
        floors[i] = INFINITY;
    for (size_t i = 0; i < count; i++)
        floors[i * stretches / count] = fmin(floors[i * stretches / count], numbers[i]);
    return rank_among(floors, stretches, share) - rank_among(floors, stretches, 0);
}

/* The lag keeps coming back to its floor, or varies as much between neighbours as it ever does. */
static bool has_steady_lag(const struct evidence *evidence)
{
    const struct match *matches = evidence->matches;
    const struct column *from = evidence->from->first;
    double lags[MOST_PROBES], jitter[MOST_PROBES];
    size_t steps = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        lags[i] = matches[i].lag;
        if (i > 0 && matches[i].row == matches[i - 1].row + 1)
            jitter[steps++] = fabs(matches[i].lag - matches[i - 1].lag);
    }
    double gap = span_of(evidence->sample, from->kind) / (double)from->kind->rows.count;
    bool is_likely = !evidence->ahead && evidence->count >= FEWEST_FOR_QUEUE &&
                     strcmp(from->name, evidence->to->first->name) == 0;
    return spread_of_floors(lags, evidence->count, 0.75) <=
               fmax(gap, rank_among(jitter, steps, 0.5)) ||
           (is_likely && spread_of_floors(lags, evidence->count, 0.3) <= gap / 8);
}

/* Behind a full queue the lag may wander, but the number of items waiting keeps to a ceiling. */
static bool has_steady_backlog(const struct evidence *evidence)
{
    const struct kind *from = evidence->from->first->kind, *to = evidence->to->first->kind;
    double room[MOST_PROBES];
    size_t emitted = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct match *match = &evidence->matches[i];
        while (emitted < from->rows.count && from->rows.items[emitted] < to->rows.items[match->row])
            emitted++;
        room[i] = (double)match->earlier_row - (double)emitted;
    }
    return evidence->count >= FEWEST_FOR_QUEUE && !evidence->ahead &&
           spread_of_floors(room, evidence->count, 0.75) <= (to->rows.count > MOST_PROBES ? 2 : 0);
}

static bool is_prompt(const struct evidence *evidence)
{
    const struct sample *sample = evidence->sample;
    return 20 * evidence_median_lag(evidence) <=
           lag_between(sample, 0, (uint32_t)sample->events.count - 1);
}

/*
 * Two unrelated counters reach the same values too, but they drift apart or wander. One that skips
 * values and still keeps up with the other is no counter of its own.
 */
static bool keeps_step(const struct evidence *evidence)
{
    const struct value_index *from = evidence->from, *to = evidence->to;
    bool picks_some = index_is_unique(from) && evidence->count >= FEWEST_FOR_QUEUE &&
                      is_most(evidence->count, evidence->probes, 0.9) &&
                      to->first->greatest - to->first->least > 1.5 * (double)to->distinct;
    return (picks_some && !evidence->ahead && is_prompt(evidence)) || has_steady_lag(evidence) ||
           has_steady_backlog(evidence);
}

/* Returns the share of the common values that the earlier kind had first, or NaN if they are few.
 */
static double share_first_seen_earlier(const struct evidence *evidence)
{
    const struct value_index *to = evidence->to;
    size_t common = 0, earlier = 0;
    for (size_t i = 0; i < to->count && common < MOST_PROBES; i++) {
        if (i > 0 && to->list[i].value == to->list[i - 1].value)
            continue;
        struct neighbours found =
            value_index_around(evidence->from, to->list[i].value, to->list[i].place);
        common += found.before || found.after;
        earlier += found.before != NULL;
    }
    return common >= FEWEST_VALUES_FOR_ORDER ? (double)earlier / (double)common : NAN;
}

bool evidence_is_reuse(const struct evidence *evidence)
{
    return !index_is_unique(evidence->from) &&
           is_most(evidence->fresh, evidence->count, holds_addresses(evidence->from) ? 0.9 : 0.99);
}

static double share_of_earlier_followed(const struct evidence *evidence)
{
    double rows = (double)evidence->to->first->kind->rows.count;
    return (double)evidence->fresh / (double)evidence->probes * rows /
           (double)evidence->from->count;
}

/* Values that recur match by chance, so they must be many, or take turns as addresses do. */
static bool recurring_values_convince(const struct evidence *evidence, bool is_in_order)
{
    const struct value_index *from = evidence->from, *to = evidence->to;
    double first_seen = share_first_seen_earlier(evidence);
    if (evidence->count < FEWEST_RECURRING_MATCHES || first_seen < 0.7)
        return false;
    bool takes_turns = holds_addresses(from) && evidence_is_reuse(evidence) &&
                       share_of_earlier_followed(evidence) >= 0.5;
    /* An allocator hands an address out again at once, so nearness says nothing of direction. */
    if (takes_turns && first_seen >= 0.9 && is_most(evidence->fresh, evidence->count, 0.98) &&
        share_of_earlier_followed(evidence) >= 0.9)
        return true;
    bool are_many = from->distinct > LARGEST_ENUMERATION &&
                    (to->distinct > LARGEST_ENUMERATION || index_is_unique(to));
    return (takes_turns || are_many) && is_in_order && beats_other_values(evidence);
}

bool evidence_convinces(const struct evidence *evidence, bool corroborated)
{
    const struct value_index *from = evidence->from;
    bool is_in_order = !is_most(evidence->ahead, evidence->count, 0.1);
    bool is_common = is_most(evidence->count, evidence->probes, 0.5) ||
                     share_of_earlier_followed(evidence) >= 0.5;
    /* An object that is set up once and used ever after is no piece of work. */
    bool is_setting_up = !is_most(evidence->fresh, evidence->count, 0.25) && !is_prompt(evidence);
    if (evidence->count < FEWEST_MATCHES || !is_common || is_setting_up)
        return false;
    if (!index_is_unique(from))
        return recurring_values_convince(evidence, is_in_order) &&
               (is_sparse(from) || holds_addresses(from) || corroborated || keeps_step(evidence));
    return is_in_order && (is_sparse(from) || corroborated ||
                           (evidence->count > FEWEST_MATCHES && beats_other_values(evidence) &&
                            keeps_step(evidence)));
}

double evidence_agreement(const struct evidence *evidence, const struct column *from,
                          const struct column *to, size_t shift)
{
    size_t equal = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        uint64_t cell = to->cells.items[evidence->matches[i].row];
        size_t row = (evidence->matches[i].earlier_row + shift) % from->cells.count;
        equal += cell != CELL_ABSENT && cell == from->cells.items[row];
    }
    return evidence->count ? (double)equal / (double)evidence->count : 0;
}
