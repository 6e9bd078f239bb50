/* Looks for names in a channel's rules that are likely to be misspelt. */
#include <stdlib.h>

#include "base/glob.h"
#include "collector/channel.h"

static void review_pattern(const char *pattern, const char *purpose, const struct kinds *kinds,
                           const struct notes *notes)
{
    struct suggestion known = {.nearest.wanted = pattern};
    for (size_t i = 0; i < kinds->all.count; i++) {
        const struct kind *kind = kinds->all.items[i];
        if (kind->is_only_name)
            continue;
        if (glob_match(pattern, kind->name))
            return;
        suggestion_offer(&known, kind->name);
    }
    if (!known.count)
        return;
    struct error error;
    error_fill(&error, ERROR_USAGE, 0, "no event is named \"%s\"%s", pattern, purpose);
    error_add_suggestion(&error, &known, "The events are");
    note(notes, "%s", error.message);
}

void channel_rule_review(const struct channel_rule *rule, const struct kinds *kinds,
                         const struct notes *notes)
{
    for (size_t i = 0; i < rule->given.patterns.count; i++)
        review_pattern(rule->given.patterns.items[i], "", kinds, notes);
    for (size_t i = 0; i < rule->given.exclusions.count; i++)
        review_pattern(rule->given.exclusions.items[i], ", which is to be left out", kinds, notes);

    ARRAY(const struct kind *) selected = {0};
    for (size_t i = 0; i < kinds->all.count; i++) {
        const struct kind *kind = kinds->all.items[i];
        if (!kind->is_only_name && event_rule_selects(&rule->given, kind) &&
            !array_push(&selected, kind))
            break;
    }
    struct error error;
    if (filter_review(&rule->filter, selected.items, selected.count, &error) < 0)
        note(notes, "filter: %s", error.message);
    free(selected.items);
}

void channel_review(const struct channel *channel, const struct kinds *kinds,
                    const struct notes *notes)
{
    for (size_t i = 0; i < channel->rules.count; i++)
        if (channel->rules.items[i]->is_enabled)
            channel_rule_review(channel->rules.items[i], kinds, notes);
}
