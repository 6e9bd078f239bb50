/*
 * A trigger as the words of add-trigger give it. As in LTTng, an option or an operand belongs to
 * the
 * --condition or --action that it follows.
 */
#pragma once

#include "analysis/rule/rule_set.h"
#include "cli/client.h"

typedef ARRAY(const char *) word_list;

enum draft_section {
    IN_TRIGGER,
    IN_CONDITION,
    IN_ACTION
};

struct trigger_draft {
    struct client *client;
    struct eosin_ctl_trigger trigger;
    struct eosin_ctl_event event;
    word_list exclusions, captures, flows, rules;
    ARRAY(const struct eosin_ctl_action *) actions;
    struct eosin_ctl_action *action; /* the latest */
    enum draft_section section;
    bool has_condition, has_threshold;
    struct rule_set files;
    uint32_t owner_uid;
};

extern const struct option_spec trigger_condition_options[], trigger_action_options[];

/* These fail with the client's error. The lists live in its arena. */
int draft_add_word(struct trigger_draft *draft, word_list *list, const char *word);

/* Takes all the words whose place matters. */
int draft_take_words(struct trigger_draft *draft);
