#include "analysis/propose/routes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_DEAD_ENDS = 4
};

/* What a stage adds to a route's worth. The lesser ones only settle ties among the greater. */
static const double new_kind_worth = 100, rare_end_worth = 50, stage_worth = 1,
                    coverage_worth = 0.01;

/* Values that recur are weaker evidence than ids. */
static const double recurring_part = 0.6;

struct link_state {
    bool is_detour;
    /* Routes through these kinds bring no work that goes on by this link. */
    const struct kind *dead_ends[MOST_DEAD_ENDS];
    size_t rejections;
    bool is_useless;
};

struct kind_state {
    bool is_covered;
    struct route best; /* of those that end here */
};

struct routes {
    const struct links *links;
    struct link_state *link_states;
    struct kind_state *kinds;
    size_t kind_count;
};

bool route_visits(const struct route *route, const struct kind *kind)
{
    for (size_t i = 0; i < route->count; i++)
        if (route->hops[i]->from == kind || route->hops[i]->to == kind)
            return true;
    return false;
}

/*
 * A stage that only some of the work passes on its way, such as a cache miss, would leave the rest
 * out of every later stage. The links that lead to one kind are next to each other.
 */
static void mark_detours(struct routes *routes)
{
    const struct link *links = routes->links->items;
    for (size_t first = 0, end = 0; first < routes->links->count; first = end) {
        double fullest = 0;
        for (; end < routes->links->count && links[end].to == links[first].to; end++)
            fullest = links[end].coverage > fullest ? links[end].coverage : fullest;
        for (size_t i = first; i < end; i++)
            routes->link_states[i].is_detour = links[i].coverage < 0.8 * fullest;
    }
}

struct routes *routes_create(const struct links *links, size_t kind_count)
{
    struct routes *routes = calloc(1, sizeof(*routes));
    if (!routes)
        return NULL;
    *routes = (struct routes){links, calloc(links->count + 1, sizeof(*routes->link_states)),
                              calloc(kind_count + 1, sizeof(*routes->kinds)), kind_count};
    if (!routes->link_states || !routes->kinds) {
        routes_free(routes);
        return NULL;
    }
    mark_detours(routes);
    return routes;
}

void routes_free(struct routes *routes)
{
    if (!routes)
        return;
    free(routes->link_states);
    free(routes->kinds);
    free(routes);
}

static double worth_of_kind(const struct routes *routes, const struct kind *kind)
{
    return stage_worth + (routes->kinds[kind->number].is_covered ? 0 : new_kind_worth);
}

static double worth_of_link(const struct routes *routes, const struct link *link,
                            const struct link_state *state)
{
    if (state->is_detour)
        return -stage_worth / 4;
    return worth_of_kind(routes, link->to) * (link->unique ? 1 : recurring_part) +
           coverage_worth * link->coverage;
}

static bool may_extend(const struct route *route, const struct link *link,
                       const struct link_state *state)
{
    if (!route->count || route->count == MOST_ROUTE_HOPS || state->rejections > MOST_DEAD_ENDS ||
        route_visits(route, link->to))
        return false;
    for (size_t i = 0; i < state->rejections; i++)
        if (route_visits(route, state->dead_ends[i]))
            return false;
    return true;
}

/* Tells whether the link gives a better route to its kind than the best so far. */
static bool follow_link(struct routes *routes, size_t index)
{
    const struct link *link = &routes->links->items[index];
    const struct link_state *state = &routes->link_states[index];
    const struct route *before = &routes->kinds[link->from->number].best;
    struct route *best = &routes->kinds[link->to->number].best;
    bool extends = may_extend(before, link, state);
    double worth = (extends ? before->worth : worth_of_kind(routes, link->from)) +
                   worth_of_link(routes, link, state);
    if (state->is_useless || worth <= best->worth)
        return false;

    *best = extends ? *before : (struct route){0};
    best->hops[best->count++] = link;
    best->worth = worth;
    return true;
}

static size_t new_kinds_in(const struct routes *routes, const struct route *route)
{
    size_t count = !routes->kinds[route->hops[0]->from->number].is_covered;
    for (size_t i = 0; i < route->count; i++)
        count += !routes->kinds[route->hops[i]->to->number].is_covered;
    return count;
}

/*
 * A route that much work enters matters more than one of a program's start-up. And what little of
 * that work leads to, such as an order, is often what the program is for.
 */
static double worth_as_whole(const struct route *route)
{
    size_t entering = route->hops[0]->from->rows.count;
    bool ends_rarely = 2 * route->hops[route->count - 1]->to->rows.count < entering;
    return (route->worth + (ends_rarely ? rare_end_worth : 0)) * log((double)entering);
}

bool routes_next(struct routes *routes, struct route *route)
{
    for (size_t i = 0; i < routes->kind_count; i++)
        routes->kinds[i].best = (struct route){0};
    bool improved = true;
    for (size_t round = 0; improved && round < MOST_ROUTE_HOPS; round++) {
        improved = false;
        for (size_t i = 0; i < routes->links->count; i++)
            improved |= follow_link(routes, i);
    }

    route->count = 0;
    for (size_t i = 0; i < routes->kind_count; i++) {
        const struct route *best = &routes->kinds[i].best;
        if (best->count && new_kinds_in(routes, best) &&
            (!route->count || worth_as_whole(best) > worth_as_whole(route)))
            *route = *best;
    }
    return route->count > 0;
}

void routes_cover(struct routes *routes, const struct route *route)
{
    for (size_t i = 0; i < route->count; i++) {
        routes->kinds[route->hops[i]->from->number].is_covered = true;
        routes->kinds[route->hops[i]->to->number].is_covered = true;
    }
}

void routes_reject(struct routes *routes, const struct route *route, size_t dry_hop)
{
    struct link_state *state = &routes->link_states[route->hops[dry_hop] - routes->links->items];
    state->is_useless |= dry_hop == 0;
    if (state->rejections < MOST_DEAD_ENDS)
        state->dead_ends[state->rejections] = route->hops[0]->from;
    state->rejections++;
}
