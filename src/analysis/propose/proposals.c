#include "analysis/propose/proposals.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/flow/flow.h"
#include "analysis/propose/link_evidence.h"
#include "base/text.h"

enum {
    MOST_TRIALS = 64, /* of which sequels may use up only the first half */
    MOST_MISSED_SEQUELS = 4
};

struct trials {
    const struct sample *sample;
    struct flow_limits limits;
    size_t count;
};

/* A hop is dry if it passes on less than this part of what its link would by itself. */
static const double least_yield = 0.2;

const struct kind *proposal_stage(const struct proposal *proposal, size_t stage)
{
    return stage ? proposal->route.hops[stage - 1]->to : proposal->route.hops[0]->from;
}

/* A control character becomes a wildcard, so that a terminal can be shown the definition. */
static void add_event_name(struct text *out, const char *name)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:./";
    if (*name && !name[strspn(name, plain)]) {
        text_add(out, name);
        return;
    }
    text_add_char(out, '"');
    for (; *name; name++) {
        if (strchr("\"\\*", *name))
            text_add_char(out, '\\');
        text_add_bytes(out, (unsigned char)*name < ' ' || *name == 0x7f ? "*" : name, 1);
    }
    text_add_char(out, '"');
}

static void add_stage(struct text *out, const struct link *link)
{
    text_add(out, " -> ");
    add_event_name(out, link->to->name);
    for (size_t i = 0; i < MOST_LINK_KEYS && link->keys[i].own; i++) {
        const char *own = link->keys[i].own->name, *earlier = link->keys[i].earlier->name;
        text_format(out, "%s%s", i ? ", " : "(", own);
        if (strcmp(own, earlier) != 0)
            text_format(out, " = %s", earlier);
    }
    text_add(out, link->once ? ") once" : ")");
}

static char *write_definition(const struct route *route)
{
    struct text out = {0};
    add_event_name(&out, route->hops[0]->from->name);
    for (size_t i = 0; i < route->count; i++)
        add_stage(&out, route->hops[i]);
    char *definition = out.failed ? NULL : strdup(text_string(&out));
    text_free(&out);
    return definition;
}

/* Links that hold one by one may still carry different work. Returns route->count if none is dry.
 */
static size_t find_dry_hop(const struct route *route, const struct stage_counts *stages)
{
    for (size_t i = 0; i < route->count; i++) {
        const struct link *link = route->hops[i];
        double expected = (double)stages[i].reached / (double)link->from->rows.count *
                          (double)link->to->rows.count * link->coverage;
        if (stages[i + 1].reached < FEWEST_MATCHES ||
            (double)stages[i + 1].reached < least_yield * expected)
            return i;
    }
    return route->count;
}

static int try_proposal(struct trials *trials, struct proposal *proposal, size_t *dry_hop,
                        struct error *error)
{
    const struct sample *sample = trials->sample;
    struct flow *flow;
    trials->count++;
    if (!(proposal->definition = write_definition(&proposal->route)))
        return error_no_memory(error);
    if (flow_create(&flow, proposal->definition, &(struct flow_options){trials->limits}, error) < 0)
        return -1;
    int result = 0;
    for (size_t i = 0; result == 0 && i < sample->events.count; i++)
        result = flow_offer(flow, &(struct item){sample->events.items[i]}, error);
    flow_advance(flow, INT64_MAX);

    const struct flow_results *results = flow_results(flow);
    *dry_hop = find_dry_hop(&proposal->route, results->stages);
    proposal->started = results->stages[0].reached;
    proposal->complete = results->figures.total.count;
    proposal->skewed = results->skewed;
    if (proposal->complete)
        proposal->median = figures_percentile(&results->figures.total, 500);
    flow_free(flow);
    return result;
}

/* Returns the nearest link after `passed` from a stage of the proposal to a kind that it lacks. */
static const struct link *next_sequel(const struct links *links, const struct proposal *proposal,
                                      const struct link *passed)
{
    const struct link *nearest = NULL;
    for (const struct link *link = links->items; link < links->items + links->count; link++)
        if (link->unique && link->coverage >= 0.9 && (!passed || link->lag > passed->lag) &&
            (!nearest || link->lag < nearest->lag) &&
            link->to->rows.count <= 2 * proposal->complete &&
            2 * link->to->rows.count >= proposal->complete &&
            route_visits(&proposal->route, link->from) && !route_visits(&proposal->route, link->to))
            nearest = link;
    return nearest;
}

/*
 * A key may come from any earlier stage, as when a reply names its request after a query with an id
 * of its own. Only a run tells whether such an event always comes after the last stage so far.
 */
static int add_sequels(struct trials *trials, const struct links *links, struct proposal *proposal,
                       struct error *error)
{
    const struct link *link = NULL;
    for (size_t misses = 0; misses < MOST_MISSED_SEQUELS && trials->count < MOST_TRIALS / 2;) {
        if (proposal->route.count == MOST_ROUTE_HOPS ||
            !(link = next_sequel(links, proposal, link)))
            break;
        struct proposal longer = {.route = proposal->route};
        size_t dry_hop;
        longer.route.hops[longer.route.count++] = link;
        int result = try_proposal(trials, &longer, &dry_hop, error);
        bool follows = result == 0 && longer.skewed == proposal->skewed &&
                       (double)longer.complete >= 0.97 * (double)link->to->rows.count;
        free(follows ? proposal->definition : longer.definition);
        if (result < 0)
            return -1;
        misses += !follows;
        if (follows) {
            *proposal = longer;
            link = NULL;
        }
    }
    return 0;
}

/* Tells whether the route already says where nearly all the values of this field come from. */
static bool explains(const struct route *route, const struct column *field)
{
    for (size_t i = 0; i < route->count; i++)
        if (route->hops[i]->keys[0].own == field && route->hops[i]->coverage >= 0.9)
            return true;
    return false;
}

/* It only puts one more stage between those of an earlier one, or swaps the first for another. */
static bool is_near_duplicate(const struct proposals *proposals, const struct proposal *proposal)
{
    size_t hops = proposal->route.count;
    for (size_t i = 0; i < proposals->count; i++) {
        const struct route *earlier = &proposals->list[i].route;
        size_t shared = 0;
        for (size_t stage = 0; stage <= hops; stage++)
            shared += route_visits(earlier, proposal_stage(proposal, stage));
        if (shared >= hops && route_visits(earlier, proposal_stage(proposal, hops)) &&
            (route_visits(earlier, proposal_stage(proposal, 0)) ||
             explains(earlier, proposal->route.hops[0]->keys[0].own)))
            return true;
    }
    return false;
}

static void insert(struct proposals *proposals, const struct proposal *proposal)
{
    size_t at = proposals->count++;
    for (; at > 0 && proposals->list[at - 1].route.count < proposal->route.count; at--)
        proposals->list[at] = proposals->list[at - 1];
    proposals->list[at] = *proposal;
}

int proposals_find(struct proposals *proposals, const struct sample *sample,
                   struct flow_limits limits, struct error *error)
{
    struct routes *routes;
    if (!links_find(&proposals->links, sample) ||
        !(routes = routes_create(&proposals->links, sample->kinds.count)))
        return error_no_memory(error);

    int result = 0;
    for (struct trials trials = {sample, limits}; result == 0 && trials.count < MOST_TRIALS;) {
        struct proposal proposal = {0};
        size_t dry_hop = 0;
        if (proposals->count == MOST_PROPOSALS || !routes_next(routes, &proposal.route))
            break;
        result = try_proposal(&trials, &proposal, &dry_hop, error);
        bool works = result == 0 && dry_hop == proposal.route.count;
        if (works) {
            result = add_sequels(&trials, &proposals->links, &proposal, error);
            routes_cover(routes, &proposal.route);
        } else if (result == 0) {
            routes_reject(routes, &proposal.route, dry_hop);
        }
        if (works && !is_near_duplicate(proposals, &proposal))
            insert(proposals, &proposal);
        else
            free(proposal.definition);
    }
    routes_free(routes);
    return result;
}

void proposals_free(struct proposals *proposals)
{
    for (size_t i = 0; i < proposals->count; i++)
        free(proposals->list[i].definition);
    free(proposals->links.items);
}
