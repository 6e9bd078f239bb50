/*
 * Strings links together into long chains, one at a time, each through as many kinds of event as
 * possible that no chain before it has shown.
 */
#pragma once

#include "analysis/propose/links.h"

enum {
    MOST_ROUTE_HOPS = 31
};

struct route {
    const struct link *hops[MOST_ROUTE_HOPS];
    size_t count;
    double worth;
};

struct routes;

/* It borrows the links. Returns NULL when memory is short. */
struct routes *routes_create(const struct links *links, size_t kind_count);
void routes_free(struct routes *routes);

/* False when no route is left that shows anything new. */
bool routes_next(struct routes *routes, struct route *route);

/* After routes_next(), call one of these: the route's kinds are no longer new; or a hop is dry. */
void routes_cover(struct routes *routes, const struct route *route);
void routes_reject(struct routes *routes, const struct route *route, size_t dry_hop);

bool route_visits(const struct route *route, const struct kind *kind);
