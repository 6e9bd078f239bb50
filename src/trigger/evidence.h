/* Makes firings of what a watcher has found, on its thread. They keep nothing of its events. */
#pragma once

#include "analysis/rule/rule_engine.h"
#include "collector/channel.h"
#include "query/field_reader.h"
#include "trigger/firing.h"

struct capture {
    const char *source;
    struct reference reference;
    struct field_reader reader;
};

/* A zeroed one is empty. */
struct captures {
    struct capture *items;
    size_t count;
};

/* It borrows the sources. Free the captures afterwards, even if this fails. */
int captures_parse(struct captures *captures, const string_list *sources, struct error *error);
void captures_free(struct captures *captures);

/* Adds an event rule in words: `app:* except app:tick [qty > 100]`. */
void event_rule_words(struct text *out, const struct event_rule *rule);

/* These return NULL if memory is short. */
struct firing *firing_of_violation(const struct rule_set *set, const struct violation *violation);
struct firing *firing_of_match(const struct event_rule *rule, struct captures *captures,
                               const struct event *event);
