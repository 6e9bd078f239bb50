#include "analysis/period/period_definition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_PERIOD = 64
};

static int blame(const struct period *period, struct error *error)
{
    return period->name ? error_prefix(error, "period %s: ", period->name)
                        : error_prefix(error, "--period: ");
}

bool scanner_take_period_name(struct scanner *scanner, struct span *name)
{
    bool taken;
    while ((taken = scanner_take_name(scanner, name)) && scanner_take(scanner, "/"))
        continue;
    return taken;
}

static const char *keep_span(struct period_set *set, const char *source, struct span span)
{
    return arena_string_bytes(&set->arena, source + span.begin, span.end - span.begin);
}

static int scan_heading(struct period_set *set, struct period *period, struct scanner *scanner)
{
    if (scanner_take(scanner, ":"))
        return 0;
    if (!scanner_take_period_name(scanner, &period->name_span))
        return scanner_expected(scanner, "a name and a colon, as in NAME : BEGIN : END");
    period->name = keep_span(set, period->source, period->name_span);

    if (scanner_take(scanner, "(")) {
        if (!scanner_take_period_name(scanner, &period->parent_span))
            return scanner_expected(scanner, "the name of the parent period");
        period->parent_name = keep_span(set, period->source, period->parent_span);
        if (!scanner_take(scanner, ")"))
            return scanner_expected(scanner, "\")\" after the parent's name");
    }
    if (set->arena.failed)
        return error_no_memory(scanner->error);
    return scanner_take(scanner, ":") ? 0 : scanner_expected(scanner, "\":\" after the name");
}

static int scan_conditions(struct period *period, struct scanner *scanner)
{
    if (expression_scan_dialect(&period->begin, DIALECT_PERIOD, scanner) < 0)
        return -1;
    period->end = period->begin;
    if (scanner_take(scanner, ":") &&
        expression_scan_dialect(&period->end, DIALECT_PERIOD, scanner) < 0)
        return -1;
    if (!*scanner_rest(scanner))
        return 0;
    return scanner_expected(scanner, period->end == period->begin
                                         ? "an operator, or \":\" and the end's condition"
                                         : "an operator");
}

static struct period *find_named(const struct period_set *set, const char *name, size_t length)
{
    for (size_t i = 0; i < set->periods.count; i++) {
        const char *own = set->periods.items[i]->name;
        if (own && strlen(own) == length && memcmp(own, name, length) == 0)
            return set->periods.items[i];
    }
    return NULL;
}

int period_set_add(struct period_set *set, const char *definition, struct error *error)
{
    struct period *period = arena_allocate(&set->arena, sizeof(*period));
    if (!period || !(period->source = arena_string(&set->arena, definition)) ||
        !array_push(&set->periods, period))
        return error_no_memory(error);

    struct scanner scanner = {.source = period->source, .error = error};
    if (scan_heading(set, period, &scanner) < 0 || scan_conditions(period, &scanner) < 0)
        return blame(period, error);
    if (period->name && find_named(set, period->name, strlen(period->name)) != period)
        return error_at(error, period->source, period->name_span,
                        "there are two periods called %s; give this one another name",
                        period->name);
    return 0;
}

struct period *period_set_find(const struct period_set *set, const char *source, struct span span,
                               struct error *error)
{
    int length = (int)(span.end - span.begin);
    struct period *found = find_named(set, source + span.begin, (size_t)length);
    if (found)
        return found;

    char name[128];
    snprintf(name, sizeof(name), "%.*s", length, source + span.begin);
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < set->periods.count; i++)
        suggestion_offer(&known, set->periods.items[i]->name);
    (void)error_at(error, source, span, "there is no period \"%s\"", name);
    error_add_suggestion(error, &known, "The periods are");
    return NULL;
}

static bool name_the_unnamed(struct period_set *set)
{
    char name[32] = "period";
    for (size_t i = 0, number = 1; i < set->periods.count; i++) {
        struct period *period = set->periods.items[i];
        while (!period->name && find_named(set, name, strlen(name)))
            snprintf(name, sizeof(name), "period_%zu", ++number);
        if (!period->name && !(period->name = arena_string(&set->arena, name)))
            return false;
    }
    return true;
}

static int find_parent(const struct period_set *set, struct period *period, struct error *error)
{
    if (!period->parent_name)
        return 0;
    period->parent = period_set_find(set, period->source, period->parent_span, error);
    return period->parent ? 0 : -1;
}

static int measure_depth(struct period *period, struct error *error)
{
    for (struct period *above = period->parent; above; above = above->parent) {
        if (above == period)
            return error_at(error, period->source, period->parent_span,
                            "it would be inside itself; one of its ancestors must have no parent");
        if (++period->depth > DEEPEST_PERIOD)
            return error_at(error, period->source, period->parent_span,
                            "its parents form a circle, or are nested more than %d deep",
                            DEEPEST_PERIOD);
        above->descendant_count++;
    }
    return 0;
}

/* Numbers the children of `parent`, each followed by its own, from `next` on. */
static bool number_children(struct period_set *set, const struct period *parent, size_t next)
{
    for (size_t i = 0; i < set->periods.count; i++) {
        struct period *period = set->periods.items[i];
        if (period->parent != parent)
            continue;
        size_t size = (parent ? strlen(parent->path) : 0) + strlen(period->name) + 2;
        char *path = arena_allocate(&set->arena, size);
        if (!path)
            return false;
        snprintf(path, size, "%s%s%s", parent ? parent->path : "", parent ? "/" : "", period->name);
        period->path = path;
        period->index = next;
        if (period->descendant_count && !number_children(set, period, next + 1))
            return false;
        next += 1 + period->descendant_count;
    }
    return true;
}

int period_keep_value(struct period *period, const struct reference *reference,
                      enum reference_event event, struct slot *slot, struct error *error)
{
    struct period *owner = event == OF_PARENT_EVENT ? period->parent : period;
    struct slot_list *fields = event == OF_THIS_EVENT ? &owner->end_fields : &owner->begin_fields;
    *slot = (struct slot){event};
    while (slot->index < fields->count &&
           !reference_same_field(fields->items[slot->index], reference))
        slot->index++;
    return slot->index < fields->count || array_push(fields, reference) ? 0
                                                                        : error_no_memory(error);
}

/* `kept` are the events that are past by the time that the condition is tried. */
static int assign_slots(struct period_set *set, struct period *period,
                        const struct expression *condition, unsigned kept, struct slot **slots,
                        struct error *error)
{
    *slots = arena_allocate(&set->arena, (condition->references.count + 1) * sizeof(**slots));
    if (!*slots)
        return error_no_memory(error);
    for (size_t i = 0; i < condition->references.count; i++) {
        const struct reference *reference = &condition->references.items[i];
        if (reference->event == OF_PARENT_EVENT && !period->parent)
            return error_at(error, period->source, reference->span,
                            "it has no parent; name one, as in %s(PARENT)", period->name);
        if (reference->event & kept &&
            period_keep_value(period, reference, reference->event, &(*slots)[i], error) < 0)
            return -1;
    }
    return 0;
}

static int by_index(const void *left, const void *right)
{
    size_t a = (*(struct period *const *)left)->index, b = (*(struct period *const *)right)->index;
    return (a > b) - (a < b);
}

int period_set_arrange(struct period_set *set, struct error *error)
{
    struct period **periods = set->periods.items;
    if (!name_the_unnamed(set))
        return error_no_memory(error);
    for (size_t i = 0; i < set->periods.count; i++)
        if (find_parent(set, periods[i], error) < 0)
            return blame(periods[i], error);

    for (size_t i = 0; i < set->periods.count; i++) {
        struct period *period = periods[i];
        if (measure_depth(period, error) < 0 ||
            assign_slots(set, period, period->begin, OF_PARENT_EVENT, &period->begin_slots, error) <
                0 ||
            assign_slots(set, period, period->end, OF_PARENT_EVENT | OF_BEGIN_EVENT,
                         &period->end_slots, error) < 0)
            return blame(period, error);
    }
    if (!number_children(set, NULL, 0))
        return error_no_memory(error);
    if (set->periods.count)
        qsort(periods, set->periods.count, sizeof(*periods), by_index);
    return 0;
}

void period_set_free(struct period_set *set)
{
    for (size_t i = 0; i < set->periods.count; i++) {
        struct period *period = set->periods.items[i];
        if (period->end != period->begin)
            expression_free(period->end);
        expression_free(period->begin);
        for (size_t j = 0; j < period->captures.count; j++)
            reference_free(&period->captures.items[j]->reference);
        free(period->captures.items);
        free(period->begin_fields.items);
        free(period->end_fields.items);
    }
    free(set->periods.items);
    arena_free(&set->arena);
    *set = (struct period_set){0};
}
