/*
 * Trying every column against every other would not do for hundreds of kinds. Instead all values go
 * in one sorted list, where each occurrence votes for the columns that had the value just before
 * it. Only a column's few favourites are then weighed.
 */
#include "analysis/propose/links.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/propose/link_evidence.h"

enum {
    MOST_VOTERS = 128,     /* of one column */
    MOST_LOOKED_BACK = 32, /* occurrences, by one voter */
    MOST_FAVOURITES = 8,
    MOST_PARTNERS = 3,
    /* These keep a trace of hundreds of wide events from taking minutes. */
    MOST_WEIGHINGS = 24000,
    MOST_PAIRED_ROWS = 4000000,
    MOST_COMPARED_CELLS = 200000000
};

struct ballot {
    uint32_t votes, last_voter;
};

struct search {
    const struct sample *sample;
    struct links *links;
    size_t first_of_kind;              /* the links from here on lead to the kind in hand */
    ARRAY(struct value_index) columns; /* those that may identify, in the order of their kinds */
    struct value_index all;            /* of all of them */
    struct ballot *ballots;            /* one for each of them */
    size_t paired_rows, compared_cells;
};

/* Another pair of columns, which may complete a key. */
struct partner {
    const struct column *earlier, *own;
    double promise;
};

struct partners {
    struct partner best[MOST_PARTNERS];
    bool corroborate;
};

static bool index_columns(struct search *search)
{
    for (size_t i = 0; i < search->sample->kinds.count; i++) {
        const struct kind *kind = search->sample->kinds.items[i];
        for (size_t j = 0; j < kind->columns.count; j++) {
            struct value_index index;
            if (!array_reserve(&search->columns, search->columns.count + 1) ||
                !value_index_build(&index, kind->columns.items[j], NULL))
                return false;
            if (index_may_identify(&index))
                search->columns.items[search->columns.count++] = index;
            else
                free(index.list);
        }
    }
    return true;
}

static bool index_all(struct search *search)
{
    struct value_index *all = &search->all;
    all->list = calloc(search->sample->cells + 1, sizeof(*all->list));
    search->ballots = calloc(search->columns.count + 1, sizeof(*search->ballots));
    if (!all->list || !search->ballots)
        return false;
    for (uint32_t i = 0; i < search->columns.count; i++) {
        for (size_t j = 0; j < search->columns.items[i].count; j++) {
            all->list[all->count] = search->columns.items[i].list[j];
            all->list[all->count++].owner = i;
        }
    }
    occurrences_sort(all->list, all->count);
    return true;
}

/* A nearer occurrence gets more votes, so that the stage just before wins among many. */
static void vote(struct search *search, const struct value_index *to)
{
    size_t voters = to->count < MOST_VOTERS ? to->count : MOST_VOTERS;
    memset(search->ballots, 0, search->columns.count * sizeof(*search->ballots));
    for (uint32_t voter = 1; voter <= voters; voter++) {
        const struct occurrence *own = &to->list[(voter - 1) * to->count / voters];
        const struct occurrence *at =
            value_index_around(&search->all, own->value, own->place).before;
        for (uint32_t votes = 2 * MOST_LOOKED_BACK; at && votes > MOST_LOOKED_BACK; votes--) {
            struct ballot *ballot = &search->ballots[at->owner];
            if (ballot->last_voter != voter &&
                search->columns.items[at->owner].first->kind != to->first->kind)
                *ballot = (struct ballot){ballot->votes + votes, voter};
            at = at > search->all.list && at[-1].value == own->value ? at - 1 : NULL;
        }
    }
}

/* Lists the columns with the most votes, best first, and returns their number. */
static size_t count_votes(const struct search *search, size_t *favourites)
{
    size_t most = MOST_WEIGHINGS / search->columns.count, count = 0;
    most = most < 1 ? 1 : most < MOST_FAVOURITES ? most : MOST_FAVOURITES;
    const struct ballot *ballots = search->ballots;
    for (size_t i = 0; i < search->columns.count; i++) {
        if (ballots[i].votes <= (count == most ? ballots[favourites[most - 1]].votes : 0))
            continue;
        size_t at = count < most ? count++ : most - 1;
        for (; at > 0 && ballots[favourites[at - 1]].votes < ballots[i].votes; at--)
            favourites[at] = favourites[at - 1];
        favourites[at] = i;
    }
    return count;
}

static bool have_one_name(const struct column *one, const struct column *other)
{
    return strcmp(one->name, other->name) == 0;
}

static void consider_partner(struct partners *partners, const struct evidence *evidence,
                             struct partner partner)
{
    double agreement = evidence_agreement(evidence, partner.earlier, partner.own, 0);
    if (agreement == 0)
        return;
    double by_chance = evidence_agreement(evidence, partner.earlier, partner.own, 1);
    bool one_name = have_one_name(partner.earlier, partner.own);
    partners->corroborate |=
        one_name && evidence->count >= 16 && agreement >= 0.99 && by_chance > 0 && by_chance < 0.5;
    if (agreement == 1) /* then it would change no match */
        return;

    partner.promise = agreement - by_chance + (one_name ? 0.5 : -0.05);
    for (struct partner *slot = partners->best; slot < partners->best + MOST_PARTNERS; slot++) {
        if (partner.promise > slot->promise) {
            struct partner displaced = *slot;
            *slot = partner;
            partner = displaced;
        }
    }
}

static struct partners find_partners(struct search *search, const struct evidence *evidence)
{
    const struct column *from = evidence->from->first, *to = evidence->to->first;
    struct partners partners = {0};
    for (size_t i = 0; i < from->kind->columns.count; i++) {
        for (size_t j = 0; j < to->kind->columns.count; j++) {
            struct partner partner = {from->kind->columns.items[i], to->kind->columns.items[j]};
            bool may_be_renamed = !index_is_unique(evidence->from) && !partner.own->is_place &&
                                  search->compared_cells < MOST_COMPARED_CELLS;
            if (partner.earlier == from || partner.own == to ||
                !(may_be_renamed || have_one_name(partner.earlier, partner.own)))
                continue;
            search->compared_cells += evidence->count;
            consider_partner(&partners, evidence, partner);
        }
    }
    return partners;
}

static struct link link_of(const struct evidence *evidence)
{
    const struct value_index *from = evidence->from, *to = evidence->to;
    return (struct link){
        .from = from->first->kind,
        .to = to->first->kind,
        .keys = {{from->first, to->first}, {from->second, to->second}},
        .once = evidence_is_reuse(evidence),
        .unique = index_is_unique(from),
        .coverage = (double)evidence->count / (double)evidence->probes,
        .variety = (double)from->distinct,
        .lag = evidence_median_lag(evidence),
    };
}

static bool is_better(const struct link *link, const struct link *other)
{
    if (link->coverage < 0.9 * other->coverage || other->coverage < 0.9 * link->coverage)
        return link->coverage > other->coverage;
    if (link->variety != other->variety)
        return link->variety > other->variety;
    if (!link->keys[1].own != !other->keys[1].own)
        return !link->keys[1].own;
    return have_one_name(link->keys[0].earlier, link->keys[0].own) &&
           !have_one_name(other->keys[0].earlier, other->keys[0].own);
}

static bool keep_link(struct search *search, const struct evidence *evidence)
{
    struct link link = link_of(evidence);
    for (size_t i = search->first_of_kind; i < search->links->count; i++) {
        struct link *rival = &search->links->items[i];
        if (rival->from != link.from)
            continue;
        if (is_better(&link, rival))
            *rival = link;
        return true;
    }
    return array_push(search->links, link);
}

/* The pair must still find a match where the lone field did, or it is no part of the key. */
static bool try_pair(struct search *search, const struct evidence *lone, bool lone_convinces,
                     const struct partner *partner)
{
    struct value_index from = {0}, to = {0};
    bool done = value_index_build(&from, lone->from->first, partner->earlier) &&
                value_index_build(&to, lone->to->first, partner->own);
    search->paired_rows += from.count + to.count;
    if (done) {
        struct evidence pair;
        evidence_gather(&pair, search->sample, &from, &to);
        bool keeps_matches =
            (double)pair.count >= (lone_convinces ? 0.98 : 0.8) * (double)lone->count;
        if (keeps_matches && evidence_convinces(&pair, false))
            done = keep_link(search, &pair);
    }
    free(from.list);
    free(to.list);
    return done;
}

static bool try_columns(struct search *search, const struct value_index *from,
                        const struct value_index *to)
{
    struct evidence evidence;
    evidence_gather(&evidence, search->sample, from, to);
    if (evidence.count < FEWEST_MATCHES)
        return true;
    struct partners partners = find_partners(search, &evidence);
    bool convinces = evidence_convinces(&evidence, partners.corroborate);
    if (convinces && !keep_link(search, &evidence))
        return false;

    for (size_t i = 0; i < MOST_PARTNERS && partners.best[i].own; i++)
        if (from->distinct < from->count && search->paired_rows < MOST_PAIRED_ROWS &&
            !try_pair(search, &evidence, convinces, &partners.best[i]))
            return false;
    return true;
}

static bool search_links(struct search *search)
{
    for (size_t i = 0; i < search->columns.count; i++) {
        const struct value_index *to = &search->columns.items[i];
        if (i > 0 && to[-1].first->kind != to->first->kind)
            search->first_of_kind = search->links->count;
        vote(search, to);
        size_t favourites[MOST_FAVOURITES], count = count_votes(search, favourites);
        for (size_t j = 0; j < count; j++)
            if (!try_columns(search, &search->columns.items[favourites[j]], to))
                return false;
    }
    return true;
}

bool links_find(struct links *links, const struct sample *sample)
{
    struct search search = {sample, links};
    bool done = index_columns(&search) && index_all(&search) && search_links(&search);
    for (size_t i = 0; i < search.columns.count; i++)
        free(search.columns.items[i].list);
    free(search.columns.items);
    free(search.all.list);
    free(search.ballots);
    return done;
}
