#include "analysis/proposals.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/flow.h"
#include "analysis/link_evidence.h"
#include "base/text.h"

enum {
    MOST_TRIALS = 48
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

static int try_proposal(struct proposal *proposal, const struct sample *sample,
                        struct flow_limits limits, size_t *dry_hop, struct error *error)
{
    struct flow *flow;
    if (!(proposal->definition = write_definition(&proposal->route)))
        return error_no_memory(error);
    if (flow_create(&flow, proposal->definition, &(struct flow_options){limits}, error) < 0)
        return -1;
    int result = 0;
    for (size_t i = 0; result == 0 && i < sample->events.count; i++)
        result = flow_offer(flow, &(struct item){sample->events.items[i]}, error);
    flow_advance(flow, INT64_MAX);

    const struct flow_results *results = flow_results(flow);
    *dry_hop = find_dry_hop(&proposal->route, results->stages);
    proposal->started = results->stages[0].reached;
    proposal->complete = results->figures.total.count;
    if (proposal->complete)
        proposal->median = figures_percentile(&results->figures.total, 500);
    flow_free(flow);
    return result;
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
    for (size_t trial = 0; result == 0 && trial < MOST_TRIALS; trial++) {
        struct proposal proposal = {0};
        size_t dry_hop = 0;
        if (proposals->count == MOST_PROPOSALS || !routes_next(routes, &proposal.route))
            break;
        result = try_proposal(&proposal, sample, limits, &dry_hop, error);
        bool works = result == 0 && dry_hop == proposal.route.count;
        if (works)
            routes_cover(routes, &proposal.route);
        else if (result == 0)
            routes_reject(routes, &proposal.route, dry_hop);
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
